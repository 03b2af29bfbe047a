import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { checkName } from "../../base/names.js";
import type { ChangeResult } from "../../changes/changes.js";
import type { WrittenTask } from "../artifacts/plan-writing.js";
import { EVERYONE, reviseState, type StateChange } from "../artifacts/project-state.js";
import { revise } from "../artifacts/record-files.js";
import type { Board } from "../board.js";
import { passClaim } from "../claims/rules.js";
import type { Desk } from "../desk.js";
import { tidy } from "../markdown/escaping.js";
import type { TaskSummary } from "../views.js";
import { demandRightToEdit } from "./edit-rights.js";
import { applyEdits, type TaskEdit } from "./task-edits.js";
import {
  activeTaskOf,
  completerOf,
  newlyReady,
  planWith,
  runChecks,
  settleClaim,
  unverifiedNote,
  verificationOf,
} from "./task-rules.js";

export interface Address {
  readonly handoffTo?: string;
  readonly directives?: string;
}

export interface PlanRequest extends Address {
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

export function directiveOf({ handoffTo, directives }: Address): StateChange["directive"] {
  const to = handoffTo?.trim() ? checkName(handoffTo, "handoffTo").replace(/:+$/, "") : EVERYONE;
  return directives === undefined ? undefined : { to, text: tidy(directives) };
}

const changesStatus = ({ status, item }: WrittenTask): boolean => status !== (item?.facts.status ?? "todo");

export async function updatePlan(desk: Desk, call: Call, request: PlanRequest): Promise<ChangeResult<PlanUpdate>> {
  const { changes, workspace } = desk.parts;
  const { tasks: edits = [] } = request;
  const [goal, blueprint] = [request.goal, request.blueprint].map((text) => text && tidy(text));
  const directive = directiveOf(request);
  if (edits.length === 0 && [goal, blueprint, directive].every((given) => given === undefined)) {
    throw new BatonError(
      "INVALID_ARGUMENT",
      "There is nothing to update.",
      "Pass goal, blueprint, tasks or directives.",
    );
  }
  const prepare = (board: Board) => {
    const by = desk.signature(call);
    const { tasks, ids } = applyEdits(board, edits, workspace, by);
    for (const task of tasks) demandRightToEdit(board, workspace, call.caller, task);
    const moved = tasks.filter(changesStatus);
    const warnings = moved.flatMap(({ id }) =>
      passClaim("This changes the status of", board.liveClaimOn(id), call.caller),
    );
    return { by, tasks, ids, moved, warnings };
  };

  const repeat = (): ChangeResult<PlanUpdate> | undefined => changes.recall(call);
  const mayNeedChecks = repeat() === undefined && edits.some(({ status }) => status !== undefined);
  const verdicts = await runChecks(desk, call, mayNeedChecks ? prepare(await desk.board()).moved : []);

  return desk.locked(call, async (board, held) => {
    const first = repeat();
    if (first !== undefined) return first;
    const { by, tasks: edited, ids, moved, warnings } = prepare(board);
    const tasks = edited.map((task) => {
      if (!changesStatus(task)) return task;
      return {
        ...task,
        completedBy: completerOf(board, task, by.author),
        verification: verificationOf(task, verdicts),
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
        ? await revise(old, (page, content) => reviseState(page, content, change))
        : undefined;

    const result = await desk.files.save(
      held,
      call,
      [plan, state].filter((file) => file !== undefined),
      {
        tasks: tasks.map(({ id }) => after.summarise(after.demand(id))),
        ids: Object.fromEntries(ids),
        ready: newlyReady(board, after),
        notes: [...warnings, ...tasks.filter(changesStatus).flatMap(unverifiedNote)],
      },
    );
    for (const task of moved) settleClaim(desk, task);
    return result;
  });
}
