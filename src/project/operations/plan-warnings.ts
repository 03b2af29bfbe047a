// Notes for a caller whose change to the plan probably did less than, or something other than, it intended.

import type { Call } from "../../base/caller.js";
import { listSome, showName } from "../../base/wording.js";
import { type Board, requiresCheck, type Task } from "../board.js";
import { leftBehindOn } from "../claims/task-work.js";
import { standingCommits } from "../git/task-commits.js";
import { repositoryFor, statusIfAny } from "../git/uncommitted.js";
import type { Project } from "../project.js";
import type { WrittenTask } from "../record/plan-writing.js";
import { oneLine, shortCommit } from "../wording.js";
import type { PlanRequest } from "./update-plan.js";

const CLEARABLE = ["details", "assignee", "check", "files", "dependsOn"] as const;

/** A name such as "2" adds a task, where T2 may have been meant. */
export function lookalikeNotes(board: Board, ids: ReadonlyMap<string, string>): string[] {
  const added = [...ids].filter(([name]) => board.isInPlan(board.idOf(name) ?? ""));
  if (added.length === 0) return [];
  const shown = listSome(added.map(([name, id]) => `${id} for ${JSON.stringify(name)}`));
  return [`Added ${shown}. If you meant to change a task, drop the new one, and give the id in full, such as "T2".`];
}

/** An empty text or list clears a field, and some models send one for every field that they do not mean to set. */
export function erasureNote(board: Board, request: PlanRequest, tasks: readonly WrittenTask[]): string[] {
  const { state, plan } = board.record;
  const show = (value: string | readonly string[] | null | undefined): string => [value].flat().join(", ").trim();
  const erased = (what: string, old: string, now: string | undefined): string[] =>
    old !== "" && now?.trim() === "" ? [`${what} (${JSON.stringify(oneLine(old, 60))})`] : [];
  const all = [
    ...erased("the goal", show(state.content.goal), request.newGoal ? undefined : request.goal),
    ...erased("the blueprint", plan.content.blueprint, request.newGoal ? undefined : request.blueprint),
    ...tasks.flatMap((task) =>
      CLEARABLE.flatMap((name) => erased(`${name} of ${task.id}`, show(task.item?.properties[name]), show(task[name]))),
    ),
  ];
  if (all.length === 0) return [];
  return [
    `Erased: ${listSome(all)}. If you did not mean that, call undo with this changeId, and leave out what is to stay.`,
  ];
}

export function openQuestionNote(board: Board, { id, status }: WrittenTask): string[] {
  const question = requiresCheck(status) ? board.openQuestionOn(id) : undefined;
  return question
    ? [`${question.id} on ${id} is still open. If it no longer matters, say so with answers in update_plan.`]
    : [];
}

export function outOfOrderNote(board: Board, task: Task): string[] {
  const open = task.status === "done" ? board.waitingOn(task) : [];
  return open.length === 0 ? [] : [`${task.id} is done ahead of what it depends on: ${listSome(open)}.`];
}

/** By task, the work that is still uncommitted when it is finished with no landing. Never call it under the lock. */
export async function uncommittedWorkOn(
  project: Project,
  call: Call,
  board: Board,
  moved: readonly WrittenTask[],
): Promise<Map<string, string>> {
  const worked = moved.flatMap(({ id, status }) => (requiresCheck(status) && board.lastClaimOn(id)) || []);
  const view = worked.length === 0 ? {} : await statusIfAny(project.workingCopy.git, call);
  const found = new Map<string, string>();
  for (const claim of worked) {
    const { files } = await leftBehindOn(project, board, board.demand(claim.taskId), claim, view, call);
    if (files.length > 0)
      found.set(claim.taskId, `The work on ${claim.taskId} is not committed: ${listSome(files.map(showName))}.`);
  }
  return found;
}

/** Dropping a task leaves its code on the branch. */
export async function droppedWorkNotes(
  project: Project,
  call: Call,
  board: Board,
  { id }: WrittenTask,
): Promise<string[]> {
  const task = board.find(id);
  const wasWorkedOn = task !== undefined && (board.checkpointsOf(id).length > 0 || board.lastClaimOn(id) !== undefined);
  const repository = wasWorkedOn
    ? await repositoryFor(project.workingCopy.git, call, board.checkpointsOf(id).at(-1)?.repo)
    : undefined;
  const commits = task && repository ? await standingCommits(project, board, repository, task) : [];
  if (commits.length === 0) return [];
  const advice = call.caller.isPerson ? "" : ` To take it out, call undo with taskId ${id}.`;
  return [
    `The work of ${id} stays on the branch, in ${listSome(commits.map(({ commit }) => shortCommit(commit)))}.${advice}`,
  ];
}
