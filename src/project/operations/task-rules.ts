// What update_plan and checkpoint share: the change of status, and how it reaches the files.

import { isDeepStrictEqual } from "node:util";
import type { Caller } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { listSome } from "../../base/wording.js";
import { type Board, requiresCheck, type Task } from "../board.js";
import type { Project } from "../project.js";
import type { PlanLog } from "../record/plan-log.js";
import { revisePlan, type WrittenTask } from "../record/plan-writing.js";
import { revise, type RevisedFile } from "../record/record-files.js";
import { nameTask, oneLine } from "../wording.js";

/** A note for when a check is set or handed out, so that nobody counts on a server that cannot run it. */
export function noRunnerNote({ workingCopy }: Project, advice: string): string[] {
  return workingCopy.execution.taskChecks === undefined
    ? [`This server does not run commands, so it runs no check of a task. ${advice}`]
    : [];
}

export function unverifiedNote({ id, verification }: Pick<WrittenTask, "id" | "verification">): string[] {
  return verification?.startsWith("unverified") ? [`${id} is recorded as ${verification.replace(/\.$/, "")}.`] : [];
}

/** Notes for a task that is handed on before its holder has heard all that was said to it. */
export async function unheardNotes({ news }: Project, caller: Caller, { id, status }: WrittenTask): Promise<string[]> {
  const unheard = requiresCheck(status) ? await news.unheard(caller) : [];
  const texts = unheard.flatMap(({ event: { kind, taskId = id, text } }) =>
    kind !== "question" && taskId === id ? oneLine(text, 200) : [],
  );
  return texts.length === 0 ? [] : [`Handed on with this unseen: ${listSome(texts)}`];
}

/** The plan with these tasks in it. Tasks and dependencies that had no id in the file now get theirs, and archived ones come back. */
export async function planWith(
  board: Board,
  tasks: readonly WrittenTask[],
  blueprint?: string,
): Promise<RevisedFile<PlanLog>> {
  const written = new Set(tasks.map(({ id }) => id));
  const lacksIds = ({ item, dependsOn }: Task): boolean =>
    item.line.id === undefined || dependsOn !== item.properties.dependsOn;
  const unnamed = board.tasks.filter((task) => lacksIds(task) && !written.has(task.id));
  const nextNumber = board.nextNumber + tasks.filter(({ item }) => item === undefined).length;
  const hasChecks = [...board.tasks, ...tasks].some(({ check, verification }) => check ?? verification);
  const earlierMarks = hasChecks ? board.metadata.marks.earlierMarks : board.record.plan.content.earlierMarks;
  const placed = tasks.map((task) => (board.isInPlan(task.id) ? task : { ...task, item: undefined }));
  const change = { tasks: [...unnamed, ...placed], blueprint, nextNumber, earlierMarks };
  const plan = await revise(board.record.plan, (doc, content) => revisePlan(doc, content, change));

  // Odd Markdown around a task, such as a fence left open inside it, can swallow what is added.
  const after = board.after({ plan });
  for (const { id, item, details: _details, ...properties } of change.tasks) {
    const { details: _read, ...found } = (after.isInPlan(id) && after.find(id)?.item.properties) || {};
    if (isDeepStrictEqual(found, properties)) continue;
    const where = item === undefined ? "at the end of its Objectives" : `from line ${item.block.start + 1}`;
    throw new BatonError(
      "CONFLICT",
      `${id} would not read back as it was written, because of the Markdown in ${plan.format.file} ${where}.`,
      "Mend it with the file tools, for example by closing a code fence, then call again.",
    );
  }
  return plan;
}

/** The value of Active Task in PROJECT_STATE.md. */
export function activeTaskOf(board: Board): string {
  const active = board.openTasks.filter((task) => ["in_progress", "review"].includes(board.statusOf(task)));
  const shown = active.map((task) => nameTask(task) + (task.status === "review" ? " in review" : ""));
  if (active.length > 0) return listSome(shown, 3);
  const [next] = board.ready;
  if (next !== undefined) return `None. Next is ${nameTask(next)}`;
  return board.tasks.length > 0 && board.openTasks.length === 0 ? "None. Every task is finished" : "None";
}

export function newlyReady(before: Board, after: Board): string[] {
  const known = new Set([...before.ready].map(({ id }) => id));
  return [...after.ready].map(({ id }) => id).filter((id) => !known.has(id));
}
