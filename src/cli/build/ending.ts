import type { RunOutcome } from "../../project/runs/run-table.js";

/** What a run comes to unless it has handed its task on. */
export interface Ending {
  readonly outcome: RunOutcome;
  readonly reason: string;
  /** What stopped it, if that is not the task's fault and may well stop the next run too. */
  readonly obstacle?: "rate limit" | "signed out" | "no program" | "no server" | "no claim" | undefined;
}

export const stopped = (reason: string, obstacle?: Ending["obstacle"]): Ending => ({
  outcome: "stopped",
  reason,
  obstacle,
});
export const failed = (reason: string): Ending => ({ outcome: "failed", reason });
