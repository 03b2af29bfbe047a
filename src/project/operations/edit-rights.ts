import type { Caller } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { PLAN_LOG } from "../artifacts/plan-log.js";
import type { WrittenTask } from "../artifacts/plan-writing.js";
import type { Board } from "../board.js";
import { isHolder } from "../claims/claim-table.js";
import { changedCheckNote } from "../known-checks.js";
import { demandReach, demandWithinPaths, leavesOut } from "../path-limits.js";
import type { TaskEdit } from "./task-edits.js";
import { isJudged } from "./task-rules.js";

const OF_A_WORKER = new Set(["id", "status", "note"]);

/** Other agents would follow a task's text, run its check and commit its files, with their own wider rights. */
export function demandRightToPlan({ principal }: Caller, edits: readonly TaskEdit[]): void {
  const isWork = (edit: TaskEdit): boolean =>
    edit.status !== "dropped" &&
    Object.entries(edit).every(([name, value]) => value === undefined || OF_A_WORKER.has(name));
  if (edits.every(isWork)) return;
  demandWithinPaths(principal, PLAN_LOG.file, "add or drop a task, or change more of one than its status and notes");
}

/** Refuses the edits to a task by which a caller would get past its path limits, or past the task's check. */
export function demandRightToEdit(board: Board, caller: Caller, task: WrittenTask): void {
  const { check = null, notes = [], status } = task.item?.facts ?? {};
  if (task.status !== status && leavesOut(caller.principal, PLAN_LOG.file)) demandReach(caller.principal, task);

  const accepted = board.formerCheck(task.id) ?? check;
  if (accepted === null || task.check === accepted) return;
  const signsChange = task.notes.slice(notes.length).some(({ text }) => text === changedCheckNote(accepted));
  if (!signsChange) return;
  if ((isJudged(task.status) && task.status !== status) || worksOn(board, task.id, caller)) {
    throw new BatonError(
      "FORBIDDEN",
      `The check of ${task.id} cannot be changed by its holder, nor in the call that finishes it.`,
      "Make the check pass. If the check itself is wrong, call checkpoint with status blocked and say why.",
    );
  }
}

function worksOn(board: Board, taskId: string, caller: Caller): boolean {
  const claim = board.lastClaimOn(taskId);
  if (claim === undefined || claim.state === "ended") return false;
  const mayBeHolder = claim.unlabelled && caller.agent === undefined && claim.principal === caller.principal.name;
  return mayBeHolder || isHolder(claim, caller);
}
