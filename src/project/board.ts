import { cutToLength } from "../base/budget.js";
import type { Caller } from "../base/caller.js";
import { groupBy } from "../base/collections.js";
import { BatonError } from "../base/errors.js";
import { showName } from "../base/wording.js";
import { formerCheckOf, type KnownChecks } from "./checks.js";
import { addressMatcher } from "./claims/agents.js";
import { type Claim, isHeldByOther, isHolder, mayBeHolder } from "./claims/claim-table.js";
import { covers, overlap } from "./claims/overlap.js";
import type { Worktree } from "./isolation/worktree-table.js";
import { commitIn, type ConfirmedMarks } from "./landing/marks.js";
import { canReach } from "./path-limits.js";
import { planProblems } from "./plan-problems.js";
import { demandWritable } from "./record/format.js";
import { outlineNumberIn, taskIdIn, timestamp } from "./record/ids.js";
import { type HandoffRecord, isRecordFile } from "./record/record-files.js";
import { isOpen, type Task, TaskIndex } from "./task-index.js";
import {
  type BoardView,
  type Checkpoint,
  type Directive,
  type Question,
  type RecordProblem,
  TASK_STATUSES,
  type TaskCounts,
  type TaskStatus,
  type TaskSummary,
  type WholeTask,
} from "./views.js";

export { isOpen, type Task };

/** Whether a task is a builder's to work on: neither closed, blocked nor in review. */
export function isActive({ status }: Pick<Task, "status">): boolean {
  return status === "todo" || status === "in_progress";
}

/** Whether a task's check must pass before it gets this status. */
export const requiresCheck = (status: TaskStatus): boolean => status === "done" || status === "review";

const NO_TASKS = Object.fromEntries(TASK_STATUSES.map((status) => [status, 0])) as Record<TaskStatus, number>;

/** What the store and git add to the record. */
export interface BoardMetadata {
  readonly claims: readonly Claim[];
  /** The lowest task number that the store does not know to have been used. */
  readonly leastNumber: number;
  readonly knownChecks: KnownChecks;
  readonly worktrees: readonly Worktree[];
  /** By task, the Verification line that is confirmed to be Baton's. */
  readonly marks: ConfirmedMarks;
}

/** The record and the claims at one moment, and what is derived from them, such as which tasks are ready. */
export class Board {
  readonly tasks: readonly Task[];
  /** Those that are neither done nor dropped. In an old plan they are few, so look for a task here where that will do. */
  readonly openTasks: readonly Task[];
  /** The number of the next new task. */
  readonly nextNumber: number;
  /** The claims in force. A claim on a task that was finished or deleted by hand is not. */
  readonly liveClaims: readonly Claim[];
  readonly claims: readonly Claim[];
  readonly questions: readonly Question[];
  readonly openQuestions: readonly Question[];
  /** By task. */
  readonly worktrees: ReadonlyMap<string, Worktree>;
  private readonly index: TaskIndex;
  private readonly claimsByTask: ReadonlyMap<string, Claim>;
  private readonly questionsByTask: ReadonlyMap<string | null, Question[]>;
  private readyTasks: ReadonlySet<Task> | undefined;

  constructor(
    readonly record: HandoffRecord,
    readonly metadata: BoardMetadata,
  ) {
    const { claims, leastNumber } = metadata;
    this.claims = claims;
    this.worktrees = new Map(metadata.worktrees.map((worktree) => [worktree.taskId, worktree]));
    this.questions = record.state.content.questions.map(({ properties }) => properties);
    this.openQuestions = this.questions.filter(({ answer }) => answer === null);
    this.questionsByTask = groupBy([...record.archive.content.questions, ...this.questions], ({ taskId }) => taskId);
    const { plan, checkpoints, archive } = record;
    const used = Math.max(checkpoints.content.highest.task, archive.content.highestTask);
    this.index = TaskIndex.of(plan.content, Math.max(plan.content.nextNumber, leastNumber, used + 1));
    ({ tasks: this.tasks, open: this.openTasks, nextNumber: this.nextNumber } = this.index);
    this.claimsByTask = new Map(claims.map((claim) => [claim.taskId, claim]));
    this.liveClaims = claims.filter(({ taskId }) => this.liveClaimOn(taskId) !== undefined);
  }

  /** The board as it will be once some files are written and some claims have ended. */
  after(files: Partial<HandoffRecord>, endedClaims: readonly string[] = []): Board {
    const claims = this.claims.filter(({ taskId }) => !endedClaims.includes(taskId));
    return new Board({ ...this.record, ...files }, { ...this.metadata, claims });
  }

  /** A task of the plan, or else of the archive. */
  find(id: string): Task | undefined {
    const item = this.index.byId.has(id) ? undefined : this.record.archive.content.tasks.get(id);
    return item === undefined ? this.index.byId.get(id) : { ...item.properties, id, item };
  }

  isInPlan(id: string): boolean {
    return this.index.byId.has(id);
  }

  /** The id that any spelling of one means, or that an outline number such as `1.2` does. */
  idOf(given: string): string | undefined {
    return taskIdIn(given) ?? this.index.idOfNumber(outlineNumberIn(given) ?? "");
  }

  /** A task by any spelling of its id. */
  demand(given: string, suggestion = "Call resume to see the tasks."): Task {
    const task = this.find(this.idOf(given) ?? "");
    if (task !== undefined) return task;
    // It may be in a part of the file that could not be read.
    demandWritable(this.record.plan);
    throw new BatonError("NOT_FOUND", `There is no task ${showName(cutToLength(given, 40))}.`, suggestion);
  }

  /** The latest claim, whether or not it still holds. */
  lastClaimOn(id: string): Claim | undefined {
    return this.claimsByTask.get(id);
  }

  liveClaimOn(id: string): Claim | undefined {
    const claim = this.lastClaimOn(id);
    const task = this.find(id);
    return claim?.state === "live" && task !== undefined && isOpen(task) ? claim : undefined;
  }

  /** The claim on a task, even a lapsed one, if it is probably the caller's. */
  ownClaimOn(id: string, caller: Caller): Claim | undefined {
    const claim = this.lastClaimOn(id);
    return claim !== undefined && claim.state !== "ended" && mayBeHolder(claim, caller) ? claim : undefined;
  }

  heldBy(caller: Caller): Claim | undefined {
    return this.liveClaims.find((claim) => isHolder(claim, caller));
  }

  /** The live claims of all the agents that share the caller's credential. */
  claimsOfPrincipal({ principal }: Caller): Claim[] {
    return this.liveClaims.filter((claim) => claim.principal === principal.name);
  }

  /** The live claims in the project's own folder that are known to be someone else's. */
  claimsAgainst(caller: Caller): Claim[] {
    return this.liveClaims.filter((claim) => isHeldByOther(claim, caller) && !this.worktrees.has(claim.taskId));
  }

  /** The files that a claim reserves. Those of an isolated task hold nobody up. */
  filesOf({ taskId }: Claim): readonly string[] {
    return this.worktrees.has(taskId) ? [] : (this.find(taskId)?.files ?? []);
  }

  hasUnlandedWork(id: string): boolean {
    return (this.worktrees.get(id)?.state ?? "landed") !== "landed";
  }

  isVerified({ id, verification }: Pick<Task, "id" | "verification">): boolean {
    return (
      verification !== null && this.metadata.marks.lines.get(id) === verification && this.formerCheck(id) === undefined
    );
  }

  /** Whether a task's `files` cover a path, as its disk compares names. */
  covers(files: readonly string[], path: string): boolean {
    return covers(files, path, this.record.mounts);
  }

  overlap(first: readonly string[], second: readonly string[]): boolean {
    return overlap(first, second, this.record.mounts);
  }

  isRecordFile(path: string): boolean {
    return isRecordFile(this.record.mounts, path);
  }

  checkpointsOf(id: string): readonly Checkpoint[] {
    return this.record.checkpoints.content.byTask.get(id) ?? [];
  }

  openQuestionOn(taskId: string): Question | undefined {
    return this.questionsByTask.get(taskId)?.find(({ answer }) => answer === null);
  }

  /** The check that a task had before an edit of the file, and not `update_plan`, removed or replaced it. */
  formerCheck(id: string): string | undefined {
    const task = this.find(id);
    return task && formerCheckOf(task, this.metadata.knownChecks[id], this.liveClaimOn(id) !== undefined);
  }

  /** A claim is not written to the plan, so a claimed task counts as in progress whatever the file says. */
  statusOf({ id, status }: Task): TaskStatus {
    return status !== "review" && this.liveClaimOn(id) !== undefined ? "in_progress" : status;
  }

  waitingOn({ dependsOn }: Task): string[] {
    return dependsOn.filter((id) => !this.isDone(id));
  }

  /** A live claim on another task that shares files with this one. */
  rivalOf({ id, files }: Task): Claim | undefined {
    if (this.worktrees.has(id)) return undefined;
    return this.liveClaims.find((claim) => claim.taskId !== id && this.overlap(files, this.filesOf(claim)));
  }

  get ready(): ReadonlySet<Task> {
    return (this.readyTasks ??= new Set(this.findReady(false)));
  }

  /** The tasks that can be handed out, in the order that they are: by priority, then half-done ones first. */
  findReady(isolated: boolean): Task[] {
    const isFree = (task: Task): boolean =>
      isActive(task) &&
      this.liveClaimOn(task.id) === undefined &&
      this.waitingOn(task).length === 0 &&
      this.openQuestionOn(task.id) === undefined &&
      (isolated || this.rivalOf(task) === undefined);
    const rank = (task: Task): number =>
      task.priority * 2 - (task.status === "in_progress" || this.lastClaimOn(task.id)?.state === "lapsed" ? 1 : 0);
    return this.openTasks.filter(isFree).toSorted((a, b) => rank(a) - rank(b));
  }

  /** @param isolated Whether it would work in a worktree, where others' claims on the same files do not matter. */
  readyFor(caller: Caller, isolated = false): Task[] {
    const isAddressed = addressMatcher(caller);
    return (isolated ? this.findReady(true) : [...this.ready]).filter(
      (task) => isAddressed(task.assignee) && canReach(this, caller.principal, task),
    );
  }

  get directives(): Directive[] {
    return this.record.state.content.directives.map(({ to, from, text }) => ({ to, from, text }));
  }

  /** The directives for a caller, and with a task also those for its assignee, who is by default `builder`. */
  directivesFor(caller: Caller, task?: Task): Directive[] {
    const isAddressed = addressMatcher(caller);
    const principal = { ...caller.principal, run: undefined };
    const isForTask = task ? addressMatcher({ principal, agent: task.assignee ?? "builder" }) : isAddressed;
    return this.directives.filter(({ to, text }) => text !== "" && (isAddressed(to) || isForTask(to)));
  }

  get counts(): TaskCounts {
    const counts = { total: this.tasks.length, ready: this.ready.size, ...NO_TASKS };
    for (const task of this.tasks) counts[isOpen(task) ? this.statusOf(task) : task.status]++;
    return counts;
  }

  summarise(task: Task): TaskSummary {
    const { id, title, assignee, dependsOn, files } = task;
    const claimedBy = this.liveClaimOn(id)?.agent ?? null;
    return { id, title, status: this.statusOf(task), assignee, claimedBy, dependsOn, files };
  }

  whole(task: Task): WholeTask {
    const { id, status, details, priority, check, needsReview, acceptedBy, notes, verification } = task;
    const claim = this.liveClaimOn(id);
    const hasVerdict = (check ?? this.formerCheck(id) ?? verification?.match(/^(un)?verified\b/i) ?? null) !== null;
    const verified =
      hasVerdict && requiresCheck(status)
        ? this.isVerified(task) && !(status === "done" && this.hasUnlandedWork(id))
        : null;
    return {
      ...this.summarise(task),
      details,
      priority,
      check,
      needsReview,
      acceptedBy: status === "done" ? acceptedBy : null,
      verified,
      verifiedCommit: (verified && commitIn(verification)) || null,
      branch: this.worktrees.get(id)?.branch,
      notes,
      questions: this.questionsByTask.get(id) ?? [],
      commits: this.checkpointsOf(id),
      ready: this.ready.has(task),
      waitingOn: this.waitingOn(task),
      claim: claim ? { agent: claim.agent, principal: claim.principal, expires: timestamp(claim.expires) } : null,
    };
  }

  /** Problems that block a write come first. */
  get problems(): RecordProblem[] {
    const { state, plan, checkpoints, decisions } = this.record;
    return [state, plan, checkpoints, decisions]
      .flatMap(({ problems }) => problems)
      .concat(planProblems(this))
      .toSorted((a, b) => Number(b.blocking) - Number(a.blocking));
  }

  view(): BoardView {
    const { state, plan, checkpoints, decisions } = this.record;
    return {
      goal: state.content.goal,
      phase: state.content.phase,
      blueprint: plan.content.blueprint,
      directives: this.directives,
      questions: this.questions,
      tasks: this.tasks.map((task) => this.whole(task)),
      checkpoints: checkpoints.content.rows,
      decisions: decisions.content.decisions,
      problems: this.problems,
    };
  }

  /** People delete finished tasks from the plan, and then the last checkpoint gives the status. */
  private isDone(id: string): boolean {
    return (this.find(id) ?? this.checkpointsOf(id).at(-1))?.status === "done" && !this.hasUnlandedWork(id);
  }
}
