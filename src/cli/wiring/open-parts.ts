import type { Log } from "../../base/log.js";

export interface Closable {
  close(): Promise<void>;
}

/** What has been opened so far. The parts close in reverse order, and one that fails keeps no other open. */
export class OpenParts implements Closable {
  private readonly parts: Closable[] = [];

  constructor(private readonly log: Log) {}

  readonly keep = <Part extends Closable>(part: Part): Part => {
    this.parts.unshift(part);
    return part;
  };

  readonly close = async (): Promise<void> => {
    for (const part of this.parts.splice(0)) {
      await part.close().catch((error: unknown) => this.log.error({ err: error }, "A part did not close cleanly"));
    }
  };
}
