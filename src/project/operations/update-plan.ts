import type { Call } from "../../base/caller.js";
import { invalid } from "../../base/errors.js";
import type { ChangeResult } from "../../files/changes/changes.js";
import { type Board, isOpen } from "../board.js";
import { enforceClaim } from "../claims/enforcement.js";
import { acknowledgeLoss } from "../isolation/routing.js";
import { tidy } from "../markdown/escaping.js";
import { demandRightToDirect, demandWithinPaths } from "../path-limits.js";
import type { Project } from "../project.js";
import { taskIdIn } from "../record/ids.js";
import { PLAN_LOG } from "../record/plan-log.js";
import type { WrittenTask } from "../record/plan-writing.js";
import { reviseState } from "../record/project-state.js";
import { revise } from "../record/record-files.js";
import type { TaskSummary } from "../views.js";
import { type Answer, resolveAnswers } from "./ask.js";
import { type DirectiveArguments, directiveNotes, directiveOf } from "./directive.js";
import { prepareStatuses, withStatus } from "./plan-statuses.js";
import { erasureNote, lookalikeNotes, outOfOrderNote } from "./plan-warnings.js";
import { applyEdits, demandRightToEdit, demandRightToPlan, type TaskEdit } from "./task-edits.js";
import { activeTaskOf, newlyReady, noRunnerNote, planWith, settleClaim, unverifiedNote } from "./task-rules.js";

export interface PlanRequest extends DirectiveArguments {
  readonly goal?: string;
  readonly blueprint?: string;
  readonly tasks?: readonly TaskEdit[];
  readonly answers?: readonly Answer[];
  readonly newGoal?: boolean;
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

export async function updatePlan(
  project: Project,
  call: Call,
  request: PlanRequest,
): Promise<ChangeResult<PlanUpdate>> {
  const { changes, workspace } = project.workingCopy;
  const { tasks: edits = [], answers: given = [] } = request;
  const [goal, blueprint] = [request.goal, request.blueprint].map((text) => text && tidy(text));
  const directive = directiveOf(request);
  if (edits.length + given.length === 0 && [goal, blueprint, directive].every((part) => part === undefined)) {
    throw invalid("There is nothing to update.", "Pass goal, blueprint, tasks, directives or answers.");
  }
  demandRightToDirect(call.caller, { goal, directives: request.directives });
  if (blueprint !== undefined) demandWithinPaths(call.caller.principal, PLAN_LOG.file, "set blueprint");
  demandRightToPlan(call.caller, edits);

  const prepare = (board: Board) => {
    const by = project.signature(call);
    const { tasks, ids } = applyEdits(board, edits, workspace, by);
    for (const task of tasks) demandRightToEdit(board, call.caller, task);
    const moved = tasks.filter(changesStatus);
    const warnings = moved.flatMap(({ id }) =>
      enforceClaim("This changes the status of", board.liveClaimOn(id), call.caller),
    );
    return { by, tasks, ids, moved, warnings, answers: resolveAnswers(board, call.caller, given) };
  };

  const repeat = (): ChangeResult<PlanUpdate> | undefined => changes.recall(call);
  const mayNeedChecks = repeat() === undefined && edits.some(({ status }) => status !== undefined);
  const before = mayNeedChecks ? await project.board() : undefined;
  const isMoving = (task: WrittenTask): boolean =>
    changesStatus(task) ||
    // A box that was ticked by hand has landed nothing.
    (before?.hasUnlandedWork(task.id) === true &&
      edits.some(({ id = "", status }) => status === "done" && taskIdIn(id) === task.id));
  const moving = before ? prepare(before).tasks.filter(isMoving) : [];
  const outcomes = before && (await prepareStatuses(project, call, before, moving));

  const update = await project.locked(call, async (board, held) => {
    const first = repeat();
    if (first !== undefined) return first;
    const { by, tasks: edited, ids, moved, warnings, answers } = prepare(board);
    const tasks: WrittenTask[] = [];
    for (const task of edited)
      tasks.push(changesStatus(task) ? await withStatus(project, board, call, task, outcomes) : task);
    const plan = tasks.length > 0 || blueprint !== undefined ? await planWith(board, tasks, blueprint) : undefined;
    const ended = moved.filter(({ status }) => status !== "in_progress").map(({ id }) => id);
    const planned = board.after(plan ? { plan } : {}, ended);

    const old = board.record.state;
    const followsStatus = moved.length > 0 && old.hash !== undefined && !old.problems.some(({ blocking }) => blocking);
    const change = { by, goal, directive, answers, activeTask: activeTaskOf(planned) };
    const state =
      goal !== undefined || directive !== undefined || answers?.length || followsStatus
        ? await revise(old, (doc, content) => reviseState(doc, content, change))
        : undefined;
    const after = planned.after(state ? { state } : {});

    const result = await project.recordFiles.save(
      held,
      call,
      [plan, state].filter((file) => file !== undefined),
      {
        tasks: tasks.map(({ id }) => after.summarise(after.demand(id))),
        ids: Object.fromEntries(ids),
        ready: newlyReady(before && outcomes?.landed.length ? before : board, after),
        notes: [
          ...warnings,
          ...(outcomes?.notes ?? []),
          ...lookalikeNotes(board, ids),
          ...erasureNote(board, request, tasks),
          ...directiveNotes(project, board, by.author, request),
          ...moved.flatMap(({ id }) => outOfOrderNote(after, after.demand(id))).slice(0, MOST_WARNINGS),
          ...tasks.filter(changesStatus).flatMap(unverifiedNote),
          ...(edits.some(({ check }) => check) ? noRunnerNote(project, "Finished tasks will show as unverified.") : []),
          ...(moved.length > 0 && !after.tasks.some(isOpen) ? [UNCOMMITTED_END] : []),
        ],
      },
    );
    for (const task of moved) settleClaim(project, task);
    return result;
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
