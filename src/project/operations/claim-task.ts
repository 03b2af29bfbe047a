import { type Call, type Caller, hasRole } from "../../base/caller.js";
import { BatonError, invalid } from "../../base/errors.js";
import { durableFingerprintOf } from "../../base/fingerprint.js";
import { foldName, identityOf, isSameAgent } from "../../base/identity.js";
import { listSome } from "../../base/wording.js";
import type { Exclusive } from "../../files/changes/changes.js";
import type { Status } from "../../git/types.js";
import { type Board, isOpen, type Task } from "../board.js";
import { type Claim, endedCommitted, isHolder } from "../claims/claim-table.js";
import { claimedError, describeClaim, enforceClaim } from "../claims/enforcement.js";
import { covers } from "../claims/overlap.js";
import { type LeftBehind, leftBehindOn } from "../claims/task-work.js";
import { describeNewerPlan, newerPlan } from "../git/newer-plan.js";
import { pathsOf, statOf, statusIfAny } from "../git/uncommitted.js";
import { makeFolder, worktreeFor } from "../isolation/isolating.js";
import { acknowledgeLoss } from "../isolation/routing.js";
import type { Worktree } from "../isolation/worktree-table.js";
import { namesOf } from "../news/audience.js";
import { howToFinish, type IdleReason, nextStep, whyIdle } from "../next-step.js";
import { demandReach } from "../path-limits.js";
import type { Project } from "../project.js";
import { demandAsSeen, type Seen } from "../seen.js";
import type { Directive, WholeTask } from "../views.js";
import { noRunnerNote, planWith } from "./task-rules.js";

export interface ClaimRequest {
  readonly taskId?: string;
  readonly release?: boolean;
  readonly takeOver?: boolean;
  readonly isolated?: boolean;
  /** For a release by the owner at the dashboard. */
  readonly seen?: Seen;
}

export interface ClaimResult {
  readonly task: WholeTask | null;
  /** The label to use from now on. Null only where the caller has none and got no task. */
  readonly agent: string | null;
  readonly reason?: IdleReason | "released";
  readonly leftBehind?: LeftBehind;
  /** Those of an isolated task. Only a caller on this machine is told the folder. */
  readonly branch?: string;
  readonly folder?: string;
  /** The files that other agents' claims reserve in the folder where the caller works. */
  readonly heldByOthers?: readonly HeldFiles[];
  readonly directives?: readonly Directive[];
  readonly next: string;
  readonly notes: readonly string[];
}

export interface HeldFiles {
  readonly taskId: string;
  readonly agent: string;
  readonly files: readonly string[];
}

interface GrantedClaim {
  readonly taskId: string;
  readonly agent: string;
  readonly previous: Claim | undefined;
  readonly notes: string[];
}

const MOST_BASELINE_FILES = 500;

export async function claimTask(project: Project, call: Call, request: ClaimRequest): Promise<ClaimResult> {
  if (request.release) {
    return project.locked(call, async (board) => {
      await demandAsSeen(project, board, call, request.seen);
      return release(project, board, call.caller, request);
    });
  }
  const isolated = request.isolated ?? project.settings.isolateTasks;
  const granted = await project.locked(call, async (board, held) => {
    const task = choose(board, call.caller, { ...request, isolated });
    if (task === undefined) return idle(board, call.caller, acknowledgeLoss(project, call.caller));
    const { worktree, notes } = await worktreeFor(project, board, call, task, request.isolated);
    const rival = worktree ? undefined : board.rivalOf(task);
    if (rival !== undefined && board.liveClaimOn(task.id) === undefined)
      throw claimedError(`${task.id} shares files with`, rival, call.caller);
    const claim = await take(project, board, held, call, task, worktree);
    return { ...claim, notes: [...claim.notes, ...notes] };
  });
  if (!("taskId" in granted)) return granted;
  await project.store.flush();

  const { taskId, agent, previous, notes } = granted;
  const board = await project.board();
  const task = board.demand(taskId);
  const worktree = board.worktrees.get(taskId);
  const [view, made, newer] = await Promise.all([
    statusIfAny(project.workingCopy.git, call),
    worktree && makeFolder(project, call, worktree, agent),
    newerPlan(project.workingCopy.git, call, board),
  ]);
  if (previous === undefined || endedCommitted(previous)) await saveBaseline(project, task, view.status);
  const reviewing = `Read git_diff with taskId ${taskId}, then call update_plan with status done, or todo and a note.`;
  return {
    task: board.whole(task),
    agent,
    leftBehind: previous && (await leftBehindOn(project, board, task, previous, view, call)),
    branch: worktree?.branch,
    folder: call.caller.isLocal ? made?.folder : undefined,
    heldByOthers: worktree ? [] : heldByOthers(board, taskId),
    directives: board.directivesFor({ ...call.caller, agent }, task),
    next:
      task.status === "review"
        ? reviewing
        : `Do the work, sending agent "${agent}" with every call. Then ${howToFinish(task)}`,
    notes: [
      ...notes,
      ...(made?.notes ?? []),
      ...(newer?.finished.includes(taskId) ? [describeNewerPlan(newer)] : []),
      ...(task.check === null ? [] : noRunnerNote(project, "Run it yourself if you can.")),
      ...(project.projectCheck.command === undefined
        ? []
        : ["The project has a check of its own, which finishing runs."]),
    ],
  };
}

function heldByOthers(board: Board, ownTaskId: string): HeldFiles[] {
  return board.liveClaims
    .map((claim) => ({ taskId: claim.taskId, agent: claim.agent, files: board.filesOf(claim) }))
    .filter(({ taskId, files }) => taskId !== ownTaskId && files.length > 0);
}

function choose(board: Board, caller: Caller, { taskId, takeOver, isolated }: ClaimRequest): Task | undefined {
  const named = taskId?.trim() || (takeOver ? soleClaim(board, caller, "take over").taskId : undefined);
  if (named === undefined) return board.readyFor(caller, isolated)[0];
  const task = board.demand(named);
  if (!isOpen(task)) {
    throw new BatonError("CONFLICT", `${task.id} is ${task.status}.`, "To reopen it, set it to todo with update_plan.");
  }
  demandReach(board, caller.principal, task);
  const claim = board.liveClaimOn(task.id);
  if (claim !== undefined) {
    if (takeOver && claim.principal === caller.principal.name) return task;
    throw claimedError("You asked for", claim, caller);
  }
  const question = board.openQuestionOn(task.id);
  if (question !== undefined && !namesOf(board, caller).has(foldName(question.from))) {
    const suggestion = `Call claim_task without taskId for a ready task, or answer ${question.id} with update_plan.`;
    throw new BatonError("CONFLICT", `${task.id} waits for the answer to ${question.id}.`, suggestion, {
      retryable: true,
    });
  }
  const waitingOn = board.waitingOn(task);
  if (waitingOn.length > 0) {
    const suggestion = "Call claim_task without taskId for a ready task, or wait_for_handoff.";
    throw new BatonError("CONFLICT", `${task.id} waits on ${listSome(waitingOn)}.`, suggestion, { retryable: true });
  }

  return task;
}

/** The claim that a caller means without naming a task. */
function soleClaim(board: Board, caller: Caller, verb: string): Claim {
  const ofPrincipal = board.claimsOfPrincipal(caller);
  const claim = board.heldBy(caller) ?? (ofPrincipal.length === 1 ? ofPrincipal[0] : undefined);
  if (claim !== undefined) return claim;
  if (ofPrincipal.length === 0)
    throw new BatonError("NOT_FOUND", `There is no claim to ${verb}.`, "Call resume to see the tasks.");
  const held = listSome(ofPrincipal.map(({ taskId, agent }) => `${taskId} by ${agent}`));
  throw invalid(`Several tasks are held: ${held}.`, `Name the one to ${verb} in taskId.`);
}

function idle(board: Board, caller: Caller, lost: readonly string[]): ClaimResult {
  const { reason, message } = whyIdle(board, caller);
  const own = board.heldBy(caller);
  const notes = own === undefined ? lost : [`Your label already has ${describeClaim(own)}.`];
  return { task: null, agent: caller.agent ?? null, reason, next: message, notes };
}

async function take(
  project: Project,
  board: Board,
  held: Exclusive,
  call: Call,
  task: Task,
  worktree: Worktree | undefined,
): Promise<GrantedClaim> {
  // An id that is not in the file yet would move to another task if a line were added above.
  if (task.item.line.id === undefined) await project.recordFiles.save(held, call, [await planWith(board, [])], null);

  const { caller } = call;
  const busy = board.liveClaims.find((claim) => claim.taskId !== task.id && isSameAgent(claim, identityOf(caller)));
  const labels = board.claims.map((claim) => claim.agent);
  const agent = caller.agent === undefined || busy ? project.agents.freshLabel(caller, labels) : caller.agent;
  const previous = board.lastClaimOn(task.id);
  project.store.transaction(() => {
    for (const other of board.claims.filter((claim) => claim.state !== "ended" && !board.liveClaims.includes(claim))) {
      // If that lapsed claim were renewed, one label would hold two tasks, or two claims one file.
      const clashes =
        isSameAgent(other, { ...identityOf(caller), agent }) ||
        (!worktree && board.overlap(board.filesOf(other), task.files));
      if (clashes) project.claims.end(other.taskId);
    }
    const identity = { ...identityOf(caller), agent };
    const position = project.workingCopy.changes.position();
    for (const other of board.claims)
      if (other.taskId !== task.id) project.claims.noteMovedOn(other, identity, position);
    project.claims.take(task.id, caller, agent, previous);
    const { table } = project.worktrees;
    for (const user of table.usersOf(caller.principal)) table.removeUser(identity, user.taskId);
    if (worktree !== undefined) {
      if (table.find(task.id) === undefined) table.save(worktree);
      table.update(task.id, { state: "open" });
      table.addUser(identity, task.id);
    }
    project.agents.noteRelabelled(caller, agent);
    // People correct checks in their editors. The one that a task has when work on it starts is the one to pass.
    const isFresh = previous === undefined || previous.state === "ended";
    if (isFresh && task.check !== null && task.status !== "review") {
      project.checks.accept(task.id, { title: task.title, check: task.check });
    }
  });
  const notes = busy ? [`${busy.agent} already holds ${busy.taskId}, so for ${task.id} you are ${agent}.`] : [];
  return { taskId: task.id, agent, previous, notes };
}

/** Fingerprints what is uncommitted as work begins, also outside the task's `files`, which a planner may yet widen. */
async function saveBaseline(project: Project, task: Task, status: Status | undefined): Promise<void> {
  const { commit = null, branch = null } = status ?? {};
  const origin = { commit, branch, position: project.workingCopy.changes.position(), time: Date.now() };
  const fingerprints = new Map<string, string>();
  for (const [position, path] of pathsOf(status).entries()) {
    const isWorthNoting =
      position < MOST_BASELINE_FILES || covers(task.files, path, project.workingCopy.workspace.mounts);
    if (isWorthNoting) fingerprints.set(path, durableFingerprintOf(await statOf(project.workingCopy.workspace, path)));
  }
  project.claims.setBaseline(task.id, fingerprints, origin);
}

function release(project: Project, board: Board, caller: Caller, { taskId, takeOver }: ClaimRequest): ClaimResult {
  const lapsed = board.claims.find((claim) => claim.state === "lapsed" && isHolder(claim, caller));
  const task = board.demand(taskId?.trim() || (lapsed ?? soleClaim(board, caller, "release")).taskId);
  const { id } = task;
  const claim = board.liveClaimOn(id);
  const mayOverrule = takeOver && (claim?.principal === caller.principal.name || hasRole(caller.principal, "owner"));
  const warnings = mayOverrule ? [] : enforceClaim("This releases", claim, caller);
  project.claims.end(id);

  const after = board.after({}, [id]);
  const outcome = isOpen(task)
    ? `${id} is free, and its uncommitted work stays for the next holder.`
    : `${id} is ${task.status}, so nobody holds it.`;
  return {
    task: null,
    agent: caller.agent ?? null,
    reason: "released",
    next: `${outcome} ${after.readyFor(caller)[0]?.id === id ? "Say why in a note, with update_plan." : nextStep(after, caller)}`,
    notes: [...warnings, ...acknowledgeLoss(project, caller)],
  };
}
