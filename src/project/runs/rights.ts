// What the credential of a run may do to the plan. Its text may come from a misled planner, and nobody watches it.

import type { Caller, RunGrant } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { type Board, isActive } from "../board.js";
import type { TaskEdit } from "../operations/task-edits.js";

/** Begins the note by which a reviewer is known to have sent a task back. */
export const SENT_BACK = "Sent back.";
const ADDED_ON = "Added while building ";
const NEW_TASK_FIELDS = ["id", "title", "details", "priority", "dependsOn", "files", "needsReview", "note"];

export function beyondRun({ job, taskId }: RunGrant, act: string): BatonError {
  return new BatonError(
    "FORBIDDEN",
    `This credential is only for ${job === "build" ? "building" : "reviewing"} ${taskId}, so you may not ${act}.`,
    job === "build"
      ? "You may edit its worktree, checkpoint, ask and add notes on it, and add tasks without checks."
      : "You may read, and call update_plan with its status done, or todo and a note.",
  );
}

/** @param given A tool's arguments, or a task's fields. */
export function demandOnly(run: RunGrant, given: object, allowed: readonly string[]): void {
  const [name] = Object.entries(given).find(([key, value]) => value !== undefined && !allowed.includes(key)) ?? [];
  if (name !== undefined) throw beyondRun(run, `set ${name}`);
}

/** The task that a call is about, which for a run is its own, and only until it has handed that on. */
export function ownTask(board: Board, caller: Caller, run: RunGrant, named: string | undefined): string {
  const { job, taskId } = run;
  if (named?.trim() && board.idOf(named) !== taskId) throw beyondRun(run, "act on another task");
  if (isAtWork(board, caller, run)) return taskId;
  const status = board.find(taskId)?.status ?? "gone";
  const message = `You no longer ${job === "build" ? "hold" : "review"} ${taskId}, whose status is ${status}.`;
  throw new BatonError("FORBIDDEN", message, "Your run is over. End your turn.");
}

export function isAtWork(board: Board, caller: Caller, { job, taskId }: RunGrant): boolean {
  const task = board.find(taskId);
  if (job === "review") return task?.status === "review";
  return task !== undefined && isActive(task) && board.ownClaimOn(taskId, caller) !== undefined;
}

/**
 * A run's edits of the plan as they are to be made. Each added task notes where it came from. Their number is limited,
 * and one that is added from an added task waits for a person, so builders cannot keep each other going.
 */
export function editsOfRun(board: Board, caller: Caller, run: RunGrant, edits: readonly TaskEdit[]): TaskEdit[] {
  const taskId = ownTask(board, caller, run, undefined);
  const origin = `${ADDED_ON}${taskId}.`;
  const own = board.demand(taskId);
  const isAddedItself = own.notes.some(({ text }) => text.startsWith(ADDED_ON));
  let added = board.tasks.filter(({ notes }) => notes.some(({ text }) => text.startsWith(origin))).length;
  return edits.map((edit): TaskEdit => {
    if (edit.title !== undefined && !/^T\d+$/i.test(edit.id?.trim() ?? "") && run.job === "build") {
      demandOnly(run, edit, NEW_TASK_FIELDS);
      if (++added > LIMITS.tasksAddedByRuns) throw beyondRun(run, `add more than ${LIMITS.tasksAddedByRuns} tasks`);
      const wait = isAddedItself && `A builder added ${taskId} too, so this waits until someone sets it to todo.`;
      const note = [origin, wait, edit.note].filter(Boolean).join(" ");
      return {
        ...edit,
        note,
        needsReview: own.needsReview || edit.needsReview,
        status: isAddedItself ? "blocked" : undefined,
      };
    }
    if (board.idOf(edit.id ?? "") !== taskId) throw beyondRun(run, "add or change another task");
    demandOnly(run, edit, run.job === "build" ? ["id", "note"] : ["id", "note", "status"]);
    if (!["done", "todo", undefined].includes(edit.status)) throw beyondRun(run, `set the status ${edit.status}`);
    return { ...edit, id: taskId, note: edit.status === "todo" ? `${SENT_BACK} ${edit.note ?? ""}` : edit.note };
  });
}
