import { type Caller, signatureOf } from "../../base/caller.js";
import { BatonError, invalid } from "../../base/errors.js";
import { foldName, identityOf, isSameAgent } from "../../base/identity.js";
import { listSome } from "../../base/wording.js";
import { type Board, isOpen, type Task } from "../board.js";
import { isHolder } from "../claims/claim-table.js";
import { claimedError, enforceClaim } from "../claims/enforcement.js";
import { demandReach } from "../path-limits.js";
import { ownTask } from "../runs/rights.js";
import type { Checkpoint, TaskStatus } from "../views.js";
import { shortCommit, statusWords } from "../wording.js";

/** The task of a checkpoint, with the status that it is to get, and whom the checkpoint is by. */
interface CheckpointTask {
  readonly task: Task | undefined;
  readonly caller: Caller;
  readonly notes: string[];
}

type TaskRequest = { readonly taskId?: string; readonly status?: TaskStatus; readonly paths?: readonly string[] };

/** The task that a request names or implies, if that can be told without a refusal. */
export function meantTask(board: Board, caller: Caller, { taskId }: TaskRequest): string | undefined {
  return taskId?.trim() ? (board.idOf(taskId) ?? taskId) : impliedTask(board, caller, false);
}

/** @param mayReopen Whether the caller may also move a task that is done or dropped, as `update_plan` may. */
export function resolveTask(
  board: Board,
  caller: Caller,
  { taskId, status, paths = [] }: TaskRequest,
  mayReopen = false,
): CheckpointTask {
  const addsPaths = status === undefined && paths.length > 0;
  const { run } = caller.principal;
  const id =
    (run && ownTask(board, caller, run, taskId)) ||
    taskId?.trim() ||
    impliedTask(board, caller, status !== undefined && status !== "in_progress") ||
    (addsPaths ? justHandedOn(board, caller) : undefined);
  if (id === undefined) {
    return {
      task: undefined,
      caller,
      notes: status ? [`You hold no task and named none, so no status was set.${lastOutcome(board, caller)}`] : [],
    };
  }
  const task = board.demand(id);
  const claim = board.lastClaimOn(task.id);
  const notes = enforceClaim("This checkpoint is for", board.liveClaimOn(task.id), caller);
  const isOwn = claim?.state !== "ended" && claim !== undefined && (isHolder(claim, caller) || notes.length > 0);
  if (!isOwn) demandReach(board, caller.principal, task);
  const addsToDone = addsPaths && task.status === "done" && !task.needsReview;
  if (!isOpen(task) && !isOwn && !mayReopen && !addsToDone && !board.hasUnlandedWork(task.id)) {
    throw new BatonError(
      "CONFLICT",
      `${task.id} is already ${task.status}.${lastOutcome(board, caller, task)}`,
      "Leave out taskId and status to commit your changes alone, or set it to todo with update_plan first.",
    );
  }
  // Saving work must not quietly take a task out of review, or untick a box.
  const unstated = task.status === "todo" || (isOwn && task.status === "blocked") ? "in_progress" : task.status;
  return {
    task: { ...task, status: status ?? unstated },
    caller: isOwn ? { ...caller, agent: claim.agent } : caller,
    notes,
  };
}

function lastCheckpointOf(board: Board, caller: Caller): Checkpoint | undefined {
  return board.record.checkpoints.content.rows.findLast(
    ({ author }) => foldName(author) === foldName(signatureOf(caller)),
  );
}

/** For a caller who repeats a checkpoint, because the reply to the first was lost. */
function lastOutcome(board: Board, caller: Caller, task?: Task): string {
  const { id, taskId, status, commit = "" } = lastCheckpointOf(board, caller) ?? {};
  if (taskId === undefined || status === undefined || (task && (task.id !== taskId || task.status !== status)))
    return "";
  return ` Your last checkpoint, ${id}, left ${taskId} ${statusWords(status)}, at commit ${shortCommit(commit)}.`;
}

/** The task that the caller's last checkpoint left in review or blocked, if it has taken no other since. */
function justHandedOn(board: Board, caller: Caller): string | undefined {
  const last = lastCheckpointOf(board, caller);
  const claim = board.lastClaimOn(last?.taskId ?? "");
  const isStill =
    claim !== undefined && isHolder(claim, caller) && claim.until === undefined && !board.worktrees.has(claim.taskId);
  return isStill && board.find(claim.taskId)?.status === last?.status ? claim.taskId : undefined;
}

/**
 * The task of the caller's claim, even a lapsed one.
 * @param needsOne Whether the request only makes sense with a task, so that an unclear or lost claim is an error.
 */
function impliedTask(board: Board, caller: Caller, needsOne: boolean): string | undefined {
  const ofPrincipal = board.claims.filter(
    ({ state, principal, taskId }) => state !== "ended" && principal === caller.principal.name && board.find(taskId),
  );
  const held = ofPrincipal.filter((claim) => isHolder(claim, caller));
  const unlabelled = caller.agent === undefined ? ofPrincipal.filter((claim) => claim.unlabelled) : [];
  const candidates = held.length > 0 ? held : unlabelled;
  if (candidates.length === 1) return candidates[0]?.taskId;
  if (!needsOne) return undefined;

  if (caller.agent === undefined && ofPrincipal.length > 0) {
    const shown = listSome(ofPrincipal.map(({ taskId, agent }) => `${taskId} by ${agent}`));
    throw invalid(`It is not clear which task you mean: ${shown}.`, "Pass taskId and agent.");
  }
  const lost = board.liveClaims.find(({ predecessors }) =>
    predecessors.some((one) => isSameAgent(one, identityOf(caller))),
  );
  if (lost !== undefined) throw claimedError("You no longer hold", lost, caller);
  return undefined;
}
