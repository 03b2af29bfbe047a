import type { Call } from "../../base/caller.js";
import { lazyImport } from "../../base/lazy.js";
import { requiresCheck, type Task } from "../board.js";
import { acknowledgeLoss, routeOf } from "../isolation/routing.js";
import { HandedBack } from "../isolation/worktree-table.js";
import type { LandingKey } from "../landing/landings.js";
import type { LockedCall, Proposal, Propose, Work } from "../landing/proposal.js";
import { requiredChecks } from "../landing/required-checks.js";
import type { WorkRequest } from "../landing/shared-work.js";
import { tidy } from "../markdown/escaping.js";
import { demandRightToDirect } from "../path-limits.js";
import type { Project } from "../project.js";
import type { WrittenTask } from "../record/plan-writing.js";
import { demandOnly } from "../runs/rights.js";
import { demandAsSeen, type Seen } from "../seen.js";
import { type CheckpointText, proposeCheckpoint } from "./checkpoint-commit.js";
import type { CheckpointResult } from "./checkpoint-record.js";
import { meantTask, resolveTask } from "./checkpoint-task.js";
import { demandReviewer } from "./review.js";

export const CHECKPOINT_STATUSES = ["done", "review", "blocked", "in_progress"] as const;

export interface CheckpointRequest extends CheckpointText {
  readonly taskId?: string;
  readonly paths?: readonly string[];
  readonly repo?: string;
}

/** Loaded with the first checkpoint, so that start-up does not wait for them. */
const loadSharedWork = lazyImport(() => import("../landing/shared-work.js"));
const loadIsolatedWork = lazyImport(() => import("../landing/isolated-work.js"));

export async function checkpoint(project: Project, call: Call, request: CheckpointRequest): Promise<CheckpointResult> {
  demandRightToDirect(call.caller, { phase: request.phase || undefined, directives: request.directives });
  const { run } = call.caller.principal;
  if (run) demandOnly(run, request, ["summary", "taskId", "status", "paths", "force", "requestId"]);
  const { status, paths, force, repo } = request;
  const meant = meantTask(await project.board(), call.caller, request);
  const key = { taskId: meant, action: JSON.stringify([status, paths, force, repo]) };
  const result = await land(project, call, key, (locked) => {
    const { task, caller, notes } = resolveTask(locked.board, locked.call.caller, request);
    return propose({ ...locked, call: { ...locked.call, caller } }, request, task, { notes, takesOwnChanges: true });
  });
  return { ...result, notes: [...result.notes, ...acknowledgeLoss(project, call.caller)] };
}

/** Gives a task a status for which something has to be checked or merged, on behalf of `update_plan`. */
export function landTask(
  project: Project,
  call: Call,
  { id, status, check, files }: WrittenTask,
  seen?: Seen,
): Promise<CheckpointResult> {
  const key = { taskId: id, action: JSON.stringify([status, check, files]) };
  return land(project, { ...call, requestKey: undefined }, key, async (locked) => {
    await demandAsSeen(project, locked.board, locked.call, seen);
    const { task, caller } = resolveTask(locked.board, locked.call.caller, { taskId: id, status }, true);
    const old = locked.board.demand(id);
    const summary = (old.status === "review" && locked.board.checkpointsOf(id).at(-1)?.summary) || old.title || id;
    const changed = task && { ...task, check, files };
    return propose({ ...locked, call: { ...locked.call, caller } }, { summary, status }, changed, {
      notes: [],
      takesOwnChanges: false,
    });
  });
}

async function land(project: Project, call: Call, key: LandingKey, proposing: Propose): Promise<CheckpointResult> {
  const { worktrees } = project;
  const { taskId } = routeOf(project, call.caller, false);
  // Making a worktree takes too long to do under the project's lock.
  if (taskId !== undefined && taskId === key.taskId) await worktrees.use(taskId, call.signal, async () => {});
  return project.landings.land(call, key, proposing).catch((error: unknown) => {
    const conflict = error instanceof HandedBack && worktrees.table.find(error.taskId)?.conflict;
    if (conflict) worktrees.table.update(error.taskId, { conflict: { ...conflict, isTold: true } });
    throw error;
  });
}

async function propose(
  locked: LockedCall,
  request: CheckpointRequest,
  task: Task | undefined,
  { notes, takesOwnChanges }: { notes: readonly string[]; takesOwnChanges: boolean },
): Promise<Proposal> {
  const { project, call } = locked;
  const isFinishing = task !== undefined && request.status !== undefined && requiresCheck(task.status);
  if (isFinishing) demandReviewer(locked.board, call.caller, task);
  const work = await workOf(locked, task, { ...request, takesOwnChanges, isFinishing });
  const required = isFinishing
    ? await requiredChecks(project, task, (work.submitter ?? call.caller).principal)
    : { checks: [] };
  return proposeCheckpoint(locked, request, task, { ...work, notes: [...notes, ...work.notes] }, required);
}

async function workOf(
  locked: LockedCall,
  task: Task | undefined,
  request: CheckpointRequest & WorkRequest,
): Promise<Work> {
  const worktree = task && locked.board.hasUnlandedWork(task.id) ? locked.board.worktrees.get(task.id) : undefined;
  if (task === undefined || worktree === undefined) return (await loadSharedWork()).sharedWork(locked, task, request);
  const { workToFinish, workToSave } = await loadIsolatedWork();
  return request.isFinishing
    ? workToFinish(locked, task, worktree, tidy(request.summary))
    : workToSave(locked, worktree);
}
