import { setImmediate } from "node:timers/promises";

const MOST_MEMBERS = 64;

/**
 * Lets the checks that are asked for in one turn of the event loop share a trip to the worker. Edits that queued together
 * land together, and for a small file the trip costs more than the check.
 */
export class CheckGroup<Source> {
  private open: { readonly sources: Source[]; readonly verdicts: Promise<readonly boolean[]> } | undefined;

  constructor(private readonly checkAll: (sources: readonly Source[]) => Promise<readonly boolean[]>) {}

  /** False also when the group failed, since that may be another member's doing. */
  passes(source: Source, signal?: AbortSignal): Promise<boolean> {
    signal?.throwIfAborted();
    if (this.open === undefined || this.open.sources.length === MOST_MEMBERS) {
      const sources: Source[] = [];
      this.open = { sources, verdicts: this.send(sources) };
    }
    const { sources, verdicts } = this.open;
    const index = sources.push(source) - 1;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(signal?.reason);
      signal?.addEventListener("abort", giveUp);
      void verdicts
        .then((all) => resolve(all[index] === true))
        .finally(() => signal?.removeEventListener("abort", giveUp));
    });
  }

  private async send(sources: readonly Source[]): Promise<readonly boolean[]> {
    await setImmediate();
    if (this.open?.sources === sources) this.open = undefined;
    return this.checkAll(sources).catch(() => []);
  }
}
