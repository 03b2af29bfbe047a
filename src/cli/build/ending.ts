import type { Run, RunOutcome, RunRefusal } from "../../project/runs/run-table.js";
import { oneLine } from "../../project/wording.js";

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

/** Goes before a failed run's reason. Only the first line, since a check's output must not reach a notification. */
export const causeOf = ({ message }: RunRefusal): string => `${oneLine(message.split("\n", 1)[0] ?? "", 200)} `;

/** A run's reason, with the whole of its last refusal in place of the first line. */
export function inFull({ reason = "", refusal }: Pick<Run, "reason" | "refusal">): string {
  if (refusal === undefined) return reason;
  return `${reason.replace(causeOf(refusal), "")}\nIts last try was refused: ${refusal.message}`;
}
