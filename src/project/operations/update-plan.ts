import type { Call, Caller } from "../../base/caller.js";
import { invalid } from "../../base/errors.js";
import type { ChangeResult } from "../../files/changes/changes.js";
import { type Board } from "../board.js";
import type { Claim } from "../claims/claim-table.js";
import { enforceClaim } from "../claims/enforcement.js";
import { settlingClaims } from "../claims/settling.js";
import { commitRecord } from "../git/commit-record.js";
import { acknowledgeLoss } from "../isolation/routing.js";
import { tidy } from "../markdown/escaping.js";
import { demandRightToDirect, demandWithinPaths } from "../path-limits.js";
import type { Project } from "../project.js";
import type { Signature } from "../record/ids.js";
import { PLAN_LOG } from "../record/plan-log.js";
import type { WrittenTask } from "../record/plan-writing.js";
import { reviseState } from "../record/project-state.js";
import { revise, type RevisedFiles } from "../record/record-files.js";
import { demandOnly, editsOfRun } from "../runs/rights.js";
import { BUILD } from "../runs/run-table.js";
import { demandAsSeen, type Seen } from "../seen.js";
import type { TaskSummary } from "../views.js";
import { type Answer, resolveAnswers } from "./ask.js";
import { type DirectiveArguments, directiveNotes, directiveOf } from "./directive.js";
import { importOf, loadTaskList } from "./import-tasks.js";
import { planWithMove, type TaskMove } from "./move-task.js";
import { closeGoal, isArchivable } from "./new-goal.js";
import { prepareStatuses, type StatusOutcomes, withStatus } from "./plan-statuses.js";
import { erasureNote, lookalikeNotes, outOfOrderNote } from "./plan-warnings.js";
import { applyEdits, demandRightToEdit, demandRightToPlan, type TaskEdit } from "./task-edits.js";
import { activeTaskOf, newlyReady, noRunnerNote, planWith, unverifiedNote } from "./task-rules.js";

export interface PlanRequest extends DirectiveArguments {
  readonly goal?: string;
  readonly blueprint?: string;
  readonly tasks?: readonly TaskEdit[];
  readonly answers?: readonly Answer[];
  readonly newGoal?: boolean;
  readonly importFrom?: string;
  /** The rest are for the owner at the dashboard. */
  readonly move?: TaskMove;
  readonly seen?: Seen;
  /** With it, the record is committed at once. */
  readonly commitMessage?: string;
}

export interface PlanUpdate {
  readonly tasks: readonly TaskSummary[];
  /** The ids of new tasks, by the names that the call gave them. */
  readonly ids: Readonly<Record<string, string>>;
  /** The tasks that this call made ready. */
  readonly ready: readonly string[];
  readonly notes: readonly string[];
}

const MOST_WARNINGS = 5;
const UNCOMMITTED_END = "No task is open now, so no builder will commit this. Call checkpoint with a summary.";

const changesStatus = ({ status, item }: WrittenTask): boolean => status !== (item?.properties.status ?? "todo");

/**
 * Nobody can talk to a run, so whoever plans may stop one by dropping or blocking its task. The owner may end any claim
 * that they were shown.
 */
function claimInTheWay(board: Board, { id, status }: WrittenTask, seen: Seen = {}): Claim | undefined {
  const claim = id in seen ? undefined : board.liveClaimOn(id);
  return claim?.principal === BUILD.name && (status === "dropped" || status === "blocked") ? undefined : claim;
}

export async function updatePlan(
  project: Project,
  call: Call,
  request: PlanRequest,
): Promise<ChangeResult<PlanUpdate>> {
  const { changes, workspace } = project.workingCopy;
  const { tasks: edits = [], answers = [], importFrom, newGoal, seen, commitMessage } = request;
  demandSomethingAllowed(call.caller, request);
  const repeat = (): ChangeResult<PlanUpdate> | undefined => changes.recall(call);
  const list = importFrom === undefined || repeat() ? undefined : await loadTaskList(project, call, importFrom);

  const prepare = (board: Board, outcomes?: StatusOutcomes) => {
    const by = project.signature(call);
    const { run } = call.caller.principal;
    // A reviewer's acceptance may have landed by now.
    const own = run && !outcomes?.landed.length ? editsOfRun(board, call.caller, run, edits) : edits;
    const imported =
      list &&
      importOf(
        list,
        board.tasks.filter((task) => !newGoal || !isArchivable(board, task)),
      );
    const { tasks, ids } = applyEdits(board, [...own, ...(imported?.edits ?? [])], workspace, by);
    for (const { id = "" } of imported?.edits ?? []) ids.delete(id);
    for (const task of tasks) demandRightToEdit(board, call.caller, task);
    const moved = tasks.filter(changesStatus);
    const notes = [
      ...moved.flatMap((task) =>
        enforceClaim("This changes the status of", claimInTheWay(board, task, seen), call.caller),
      ),
      ...(imported?.notes ?? []),
    ];
    // Only to refuse before anything lands.
    resolveAnswers(board, call.caller, answers);
    return { by, tasks, ids, moved, notes };
  };

  const mayNeedChecks = repeat() === undefined && edits.some(({ status }) => status !== undefined);
  const before = mayNeedChecks ? await project.board() : undefined;
  if (before) await demandAsSeen(project, before, call, seen);
  const isMoving = (task: WrittenTask): boolean =>
    changesStatus(task) ||
    // A box that was ticked by hand has landed nothing.
    (before?.hasUnlandedWork(task.id) === true &&
      edits.some(({ id = "", status }) => status === "done" && before.idOf(id) === task.id));
  const moving = before ? prepare(before).tasks.filter(isMoving) : [];
  const outcomes = before && (await prepareStatuses(project, call, before, moving, seen));

  const update = await project.locked(call, async (board, held) => {
    const first = repeat();
    if (first !== undefined) return first;
    // A landing has compared them under the lock, and has itself changed them.
    if (!outcomes?.landed.length) await demandAsSeen(project, board, call, seen);
    const { tasks: edited, ids, moved, notes, by } = prepare(board, outcomes);
    const tasks: WrittenTask[] = [];
    for (const task of edited)
      tasks.push(changesStatus(task) ? await withStatus(project, board, call, task, outcomes) : task);
    const { files, after, notes: archived } = await reviseFiles(board, call.caller, request, tasks, by);

    const value = {
      tasks: tasks.map(({ id }) => after.summarise(after.demand(id))),
      ids: Object.fromEntries(ids),
      ready: newlyReady(before && outcomes?.landed.length ? before : board, after),
      notes: [
        ...archived,
        ...notes,
        ...(outcomes?.notes ?? []),
        ...stillHeldNotes(after, edits).slice(0, MOST_WARNINGS),
        ...lookalikeNotes(board, ids),
        ...(call.caller.isPerson ? [] : erasureNote(board, request, tasks)),
        ...directiveNotes(project, newGoal ? after : board, by.author, request),
        ...moved.flatMap(({ id }) => outOfOrderNote(after, after.demand(id))).slice(0, MOST_WARNINGS),
        ...tasks.filter(changesStatus).flatMap(unverifiedNote).slice(0, MOST_WARNINGS),
        ...(edits.some(({ check }) => check) ? noRunnerNote(project, "Finished tasks will show as unverified.") : []),
        ...(moved.length > 0 && after.openTasks.length === 0 && !commitMessage ? [UNCOMMITTED_END] : []),
      ],
    };
    const result = await settlingClaims(project, held, moved, () =>
      project.recordFiles.save(held, call, Object.values(files), value),
    );
    if (commitMessage === undefined || result.changeId === null) return result;
    const committed = await commitRecord(project, held, call, {
      message: commitMessage,
      trailers: { Agent: by.author },
    });
    return { ...result, notes: [...result.notes, ...committed.notes] };
  });
  const kept = await Promise.all(
    moving.filter(({ status }) => status === "dropped").map(({ id }) => project.worktrees.tidy(id)),
  );
  return {
    ...update,
    ...(update.changeId === null && outcomes?.landed.at(-1)?.recordChange),
    notes: [...update.notes, ...kept.flat(), ...(moving.length > 0 ? acknowledgeLoss(project, call.caller) : [])],
  };
}

/** A claim is not written to the plan, so stating the status that the file has already does not end it. */
function stillHeldNotes(after: Board, edits: readonly TaskEdit[]): string[] {
  return edits.flatMap(({ id = "", status }) => {
    const claim = (status === "todo" || status === "blocked") && after.liveClaimOn(after.idOf(id) ?? "");
    return claim
      ? `${claim.agent} holds ${claim.taskId}, so it stays in progress. claim_task with release ends that.`
      : [];
  });
}

function demandSomethingAllowed(caller: Caller, request: PlanRequest): void {
  const { goal, blueprint, importFrom, tasks = [], answers = [] } = request;
  const newGoal = request.newGoal || undefined;
  const parts = [goal, blueprint, directiveOf(request), importFrom, newGoal, request.move, ...tasks, ...answers];
  if (parts.every((part) => part === undefined))
    throw invalid("There is nothing to update.", "Pass goal, blueprint, tasks, directives, answers or importFrom.");
  if (caller.principal.run) demandOnly(caller.principal.run, request, ["tasks", "requestId"]);
  demandRightToDirect(caller, { goal, directives: request.directives, newGoal });
  for (const [name, given] of Object.entries({ blueprint, importFrom, newGoal }))
    if (given !== undefined) demandWithinPaths(caller.principal, PLAN_LOG.file, `set ${name}`);
  demandRightToPlan(caller, tasks);
}

/** The tasks are written first, so that a new goal also archives those that this very call closes. */
async function reviseFiles(
  board: Board,
  caller: Caller,
  request: PlanRequest,
  tasks: readonly WrittenTask[],
  by: Signature,
): Promise<{ files: RevisedFiles; after: Board; notes: readonly string[] }> {
  const { newGoal = false, move } = request;
  const [goal, blueprint] = [request.goal, request.blueprint].map((text) => text && tidy(text));
  const moved = tasks.filter(changesStatus);
  const ended = moved.filter(({ status }) => status !== "in_progress").map(({ id }) => id);
  let files: RevisedFiles = {};
  let after = board.after(files, ended);
  const add = (more: RevisedFiles): void => {
    files = { ...files, ...more };
    after = after.after(more);
  };

  if (tasks.length > 0 || newGoal || move) add({ plan: await planWith(after, tasks) });
  if (move) add({ plan: await planWithMove(after, move) });
  const added = new Set(tasks.filter(({ item }) => item === undefined).map(({ id }) => id));
  const closed = newGoal ? await closeGoal(after, added, by) : undefined;
  if (closed !== undefined) add(closed.files);
  if (blueprint !== undefined) add({ plan: await planWith(after, [], blueprint) });

  const old = after.record.state;
  const change = {
    by,
    answers: resolveAnswers(after, caller, request.answers ?? []),
    directive: directiveOf(request),
    ...(newGoal ? { goal: goal ?? "", phase: "Planning" } : { goal }),
  };
  const followsStatus = moved.length > 0 && old.hash !== undefined && !old.problems.some(({ blocking }) => blocking);
  if (change.goal !== undefined || change.directive !== undefined || change.answers?.length || followsStatus) {
    const activeTask = activeTaskOf(after);
    add({ state: await revise(old, (doc, content) => reviseState(doc, content, { ...change, activeTask })) });
  }
  return { files, after, notes: closed?.notes ?? [] };
}
