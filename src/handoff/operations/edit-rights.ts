import type { Caller } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import type { Workspace } from "../../workspace/workspace.js";
import { PLAN_LOG } from "../artifacts/plan-log.js";
import type { WrittenTask } from "../artifacts/plan-writing.js";
import type { Board } from "../board.js";
import { isHolder } from "../claims/claim-table.js";
import { isJudged } from "./task-rules.js";

/** Refuses the edits to a task by which a caller would get past its path limits, or past the task's check. */
export function demandRightToEdit(board: Board, workspace: Workspace, caller: Caller, task: WrittenTask): void {
  const { check = null, files = [], status } = task.item?.facts ?? {};
  const changesCheck = task.check !== check;
  // Another agent would run the check, and commit the files, with its own wider rights.
  if ((changesCheck || task.files.join("\n") !== files.join("\n")) && !mayWritePlan(workspace, caller)) {
    throw new BatonError(
      "FORBIDDEN",
      `Your paths leave out ${PLAN_LOG.file}, so you may not set a task's check or files.`,
      "Leave them out, and ask the planner for them in a note.",
    );
  }
  if (!changesCheck || check === null) return;
  if ((isJudged(task.status) && task.status !== status) || worksOn(board, task.id, caller)) {
    throw new BatonError(
      "FORBIDDEN",
      `The check of ${task.id} cannot be changed by its holder, nor in the call that finishes it.`,
      "Make the check pass. If the check itself is wrong, call checkpoint with status blocked and say why.",
    );
  }
}

function mayWritePlan(workspace: Workspace, { principal }: Caller): boolean {
  return principal.paths === undefined || workspace.as(principal).allows(PLAN_LOG.file, "write");
}

function worksOn(board: Board, taskId: string, caller: Caller): boolean {
  const claim = board.lastClaimOn(taskId);
  if (claim === undefined || claim.state === "ended") return false;
  const mayBeHolder = claim.unlabelled && caller.agent === undefined && claim.principal === caller.principal.name;
  return mayBeHolder || isHolder(claim, caller);
}
