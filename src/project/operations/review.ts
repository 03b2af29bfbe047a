// Who may accept a task, and what the record says of it.

import { type Caller, signatureOf } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { foldName } from "../../base/identity.js";
import type { Board } from "../board.js";
import { namesOf } from "../news/audience.js";
import type { WrittenTask } from "../record/plan-writing.js";
import type { TaskProperties } from "../record/task-item.js";

/** The note that names who submitted a task where no checkpoint does. */
export const SUBMITTED = "Submitted for review.";
/** The note that names who took the rule away. For that agent it still holds. */
export const WAIVED = "Waived the review.";

const wasInReview = ({ item }: WrittenTask): boolean => item?.properties.status === "review";

/** Whether a caller did some of a task's work or submitted it. One without a label may be any agent of its principal. */
export function hasWorkedOn(board: Board, { id, notes }: WrittenTask, caller: Caller): boolean {
  const signers = [
    ...board.checkpointsOf(id).filter(({ status }) => status !== "done"),
    ...notes.filter(({ text }) => text === SUBMITTED),
  ];
  const names = new Set(signers.map(({ author }) => foldName(author ?? "")));
  const claim = board.lastClaimOn(id);
  const holders = claim === undefined || caller.agent !== undefined ? [] : [claim, ...claim.predecessors];
  const labels = holders.filter(({ principal }) => principal === caller.principal.name).map(({ agent }) => agent);
  return [signatureOf(caller), ...labels].some((name) => names.has(foldName(name)));
}

/** Refuses to finish a task that needs a review, unless a person does it, or another agent after a submission. */
export function demandReviewer(board: Board, caller: Caller, task: WrittenTask): void {
  const old = task.item?.properties;
  const finishes = task.status === "done" && (old?.status !== "done" || board.hasUnlandedWork(task.id));
  const hasWaived = task.notes.some(
    ({ author, text }) => text === WAIVED && namesOf(board, caller).has(foldName(author ?? "")),
  );
  if (!finishes || caller.isPerson || !(task.needsReview || old?.needsReview || hasWaived)) return;
  const isSubmitted = wasInReview(task) || board.worktrees.get(task.id)?.submission !== undefined;
  if (!isSubmitted) {
    const suggestion = "Finish with status review instead. A person or another agent then accepts it.";
    throw new BatonError("FORBIDDEN", `${task.id} needs a review before it is done.`, suggestion);
  }
  if (!hasWorkedOn(board, task, caller)) return;
  throw new BatonError(
    "FORBIDDEN",
    `${task.id} must be accepted by a person, or by an agent that did not work on it.`,
    caller.agent === undefined ? "If you did not, send your own label as agent." : "Leave it in review, and go on.",
  );
}

/** Who completed and who accepted a task that gets this status. Accepted work was done by whoever submitted it. */
export function creditsOf(
  board: Board,
  task: WrittenTask,
  author: string,
): Pick<TaskProperties, "completedBy" | "acceptedBy"> {
  if (task.status !== "done") return { completedBy: null, acceptedBy: null };
  if (!wasInReview(task)) return { completedBy: author, acceptedBy: task.needsReview ? author : null };
  const submitter =
    board.checkpointsOf(task.id).at(-1)?.author ?? task.notes.findLast(({ text }) => text === SUBMITTED)?.author;
  return { completedBy: submitter && /^[^()]{1,64}$/.test(submitter) ? submitter : author, acceptedBy: author };
}
