import type { RunJob } from "../../base/caller.js";
import { isRunLabel } from "../../base/labels.js";
import type { Board, Task } from "../../project/board.js";
import type { Run } from "../../project/runs/run-table.js";

/** The attempt that a task's next run makes, given its earlier runs with the latest first. */
export function nextAttempt(earlier: readonly Run[], job: RunJob): number {
  const startsAnew = ({ job: former, outcome, wasLast }: Run): boolean =>
    wasLast ||
    outcome === "done" ||
    outcome === "blocked" ||
    (job === "review" && (former === "build" || outcome === "sent back"));
  const last = earlier.findIndex(startsAnew);
  const since = earlier.slice(0, last === -1 ? undefined : last);
  return 1 + since.filter((run) => (run.outcome === "failed" && run.job === job) || run.outcome === "sent back").length;
}

/** How many checkpoints and notes a task has, other than runs' own notes. */
export function entriesOf(board: Board, { id, notes }: Task): number {
  return board.checkpointsOf(id).length + notes.filter(({ author }) => !isRunLabel(author)).length;
}

/** Whether reviewers have given up on a task, and nobody has added a checkpoint or a note to it since. */
export function isLeftToOwner(board: Board, task: Task, [latest]: readonly Run[]): boolean {
  if (latest?.job !== "review" || latest.outcome !== "failed" || !latest.wasLast) return false;
  return entriesOf(board, task) === latest.entries;
}
