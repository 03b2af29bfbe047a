import type { Call } from "../../base/caller.js";
import { invalid } from "../../base/errors.js";
import { checkName } from "../../base/identity.js";
import type { ChangeResult } from "../../files/changes/changes.js";
import { type Board, isOpen } from "../board.js";
import { enforceClaim } from "../claims/enforcement.js";
import { tidy } from "../markdown/escaping.js";
import { demandRightToDirect, demandWithinPaths } from "../path-limits.js";
import type { Project } from "../project.js";
import { PLAN_LOG } from "../record/plan-log.js";
import type { WrittenTask } from "../record/plan-writing.js";
import { EVERYONE, reviseState, type StateChange } from "../record/project-state.js";
import { revise } from "../record/record-files.js";
import type { TaskSummary } from "../views.js";
import { lookalikeNotes, outOfOrderNote, unaddressedNote, uncommittedNotes, unseenNotes } from "./plan-warnings.js";
import { applyEdits, demandRightToEdit, demandRightToPlan, type TaskEdit } from "./task-edits.js";
import {
  activeTaskOf,
  completerOf,
  newlyReady,
  noRunnerNote,
  planWith,
  runChecks,
  settleClaim,
  unverifiedNote,
  verificationOf,
} from "./task-rules.js";

export interface DirectiveArguments {
  readonly handoffTo?: string;
  readonly directives?: string;
}

export interface PlanRequest extends DirectiveArguments {
  readonly goal?: string;
  readonly blueprint?: string;
  readonly tasks?: readonly TaskEdit[];
}

export interface PlanUpdate {
  readonly tasks: readonly TaskSummary[];
  /** The ids of new tasks, by the names that the call gave them. */
  readonly ids: Readonly<Record<string, string>>;
  /** The tasks that this call made ready. */
  readonly ready: readonly string[];
  readonly notes: readonly string[];
}

export function directiveOf({ handoffTo, directives }: DirectiveArguments): StateChange["directive"] {
  const to = handoffTo?.trim() ? checkName(handoffTo, "handoffTo").replace(/:+$/, "") : EVERYONE;
  return directives === undefined ? undefined : { to, text: tidy(directives) };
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
  const { tasks: edits = [] } = request;
  const [goal, blueprint] = [request.goal, request.blueprint].map((text) => text && tidy(text));
  const directive = directiveOf(request);
  if (edits.length === 0 && [goal, blueprint, directive].every((given) => given === undefined)) {
    throw invalid("There is nothing to update.", "Pass goal, blueprint, tasks or directives.");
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
    return { by, tasks, ids, moved, warnings };
  };

  const repeat = (): ChangeResult<PlanUpdate> | undefined => changes.recall(call);
  const mayNeedChecks = repeat() === undefined && edits.some(({ status }) => status !== undefined);
  const before = mayNeedChecks ? await project.board() : undefined;
  const moving = before ? prepare(before).moved : [];
  const uncommitted = before ? await uncommittedNotes(project, call, before, moving) : [];
  const verifications = await runChecks(project, call, moving);

  return project.locked(call, async (board, held) => {
    const first = repeat();
    if (first !== undefined) return first;
    const { by, tasks: edited, ids, moved, warnings } = prepare(board);
    const tasks = edited.map((task) => {
      if (!changesStatus(task)) return task;
      return {
        ...task,
        completedBy: completerOf(board, task, by.author),
        verification: verificationOf(board, task, verifications),
      };
    });

    const plan = tasks.length > 0 || blueprint !== undefined ? await planWith(board, tasks, blueprint) : undefined;
    const ended = moved.filter(({ status }) => status !== "in_progress").map(({ id }) => id);
    const after = board.after(plan ? { plan } : {}, ended);

    const old = board.record.state;
    const followsStatus = moved.length > 0 && old.hash !== undefined && !old.problems.some(({ blocking }) => blocking);
    const change = { by, goal, directive, activeTask: activeTaskOf(after) };
    const state =
      goal !== undefined || directive !== undefined || followsStatus
        ? await revise(old, (doc, content) => reviseState(doc, content, change))
        : undefined;

    const result = await project.recordFiles.save(
      held,
      call,
      [plan, state].filter((file) => file !== undefined),
      {
        tasks: tasks.map(({ id }) => after.summarise(after.demand(id))),
        ids: Object.fromEntries(ids),
        ready: newlyReady(board, after),
        notes: [
          ...warnings,
          ...uncommitted,
          ...lookalikeNotes(board, ids),
          ...unseenNotes(board, call, tasks),
          ...unaddressedNote(request),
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
}
