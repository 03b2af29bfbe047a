import type { CallRecord } from "../base/call-record.js";
import type { CheckRunner } from "./check-runner.js";
import type { BoardView } from "./views.js";

export interface Handoff {
  /** Gives an empty workspace the four artifacts and a repository. Any other workspace is left as it is. */
  prepareEmptyWorkspace(): Promise<void>;
  /** Renews the caller's leases. */
  noteCall(record: CallRecord): void;
  /** Without a runner, every check is recorded as unverified. */
  useCheckRunner(runner: CheckRunner): void;
  /** The whole board. It takes no lock, and parses a file only when that has changed. */
  board(): Promise<BoardView>;
  close(): Promise<void>;
}

export async function openHandoff(_parts: object): Promise<Handoff> {
  return {
    prepareEmptyWorkspace: async () => {},
    noteCall: () => {},
    useCheckRunner: () => {},
    board: () => Promise.reject(new Error("The handoff is not built yet")),
    close: async () => {},
  };
}
