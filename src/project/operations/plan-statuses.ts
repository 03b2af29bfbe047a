// What a change of status through update_plan takes, beyond writing it into the plan.

import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { lazyImport } from "../../base/lazy.js";
import { type Board, isOpen, requiresCheck } from "../board.js";
import { updateUnrecordedAdoptions } from "../git/adoptions.js";
import { findAdoptions } from "../git/find-adoptions.js";
import { repositoryFor, statusIfAny } from "../git/uncommitted.js";
import type { Absence } from "../landing/absence.js";
import { needsLanding, verificationWithoutLanding } from "../landing/required-checks.js";
import type { Project } from "../project.js";
import type { WrittenTask } from "../record/plan-writing.js";
import type { Seen } from "../seen.js";
import type { CheckpointResult } from "./checkpoint-record.js";
import { landTask } from "./checkpoint.js";
import { droppedWorkNotes, uncommittedWorkOn } from "./plan-warnings.js";
import { creditsOf, SUBMITTED } from "./review.js";
import { unheardNotes } from "./task-rules.js";

export interface StatusOutcomes {
  readonly landed: readonly CheckpointResult[];
  /** By task, a sentence about the work that it is finished without: uncommitted, or on another branch. */
  readonly uncommitted: ReadonlyMap<string, string>;
  readonly elsewhere: ReadonlyMap<string, string>;
  readonly notes: readonly string[];
}

const loadAbsence = lazyImport(() => import("../landing/absence.js"));
const MOST_DROPPED = 5;

/** Lands the tasks that need it, and looks at the work of the others. Never call it under the lock. */
export async function prepareStatuses(
  project: Project,
  call: Call,
  board: Board,
  tasks: readonly WrittenTask[],
  seen?: Seen,
): Promise<StatusOutcomes> {
  const elsewhere = new Map<string, string>();
  const toLand: WrittenTask[] = [];
  for (const task of tasks) {
    const absence = await absenceIfFinished(project, call, board, task);
    // A checkpoint refuses a task that was taken out, with the reason. Other work may have been squashed into the branch.
    if (absence?.isTakenOut || (await needsLanding(project, board, task, call.caller.principal))) toLand.push(task);
    else if (absence !== undefined) elsewhere.set(task.id, absence.why);
  }
  const landed = await landTasks(project, call, toLand, seen);
  const others = tasks.filter(({ id }) => !landed.some(({ taskId }) => taskId === id));
  await keepAdoptions(project, call, board, others);
  const uncommitted = await uncommittedWorkOn(project, call, board, others);
  const notes = [
    ...landed.flatMap((result) => [
      ...(call.caller.isPerson
        ? []
        : [`${result.taskId} has passed through the landing queue, as ${result.id} at commit ${result.commit}.`]),
      ...result.notes,
    ]),
    ...others.flatMap((task) => {
      const text = uncommitted.get(task.id);
      return text === undefined ? [] : call.caller.isPerson ? text : `${text} ${howToAddWork(task)}`;
    }),
  ];
  for (const task of others.filter(({ status }) => status === "dropped").slice(0, MOST_DROPPED)) {
    // A plan can be changed while git is in trouble.
    notes.push(...(await droppedWorkNotes(project, call, board, task).catch(() => [])));
  }
  return { landed, uncommitted, elsewhere, notes: [...notes, ...[...elsewhere].map(([id, why]) => `${id}: ${why}`)] };
}

function howToAddWork({ id, status, needsReview }: WrittenTask): string {
  return status === "done" && needsReview
    ? `Set ${id} to todo, have those paths checkpointed with status review, and accept it again.`
    : `Call checkpoint with taskId ${id} and those paths now.`;
}

/** Closing a task deletes its claim, which is what tells its builder's own commits from others. */
async function keepAdoptions(project: Project, call: Call, board: Board, tasks: readonly WrittenTask[]): Promise<void> {
  const closing = tasks.filter((task) => !isOpen(task) && board.lastClaimOn(task.id) !== undefined);
  const { repository, status } = closing.length > 0 ? await statusIfAny(project.workingCopy.git, call) : {};
  if (repository === undefined || status === undefined) return;
  for (const { id } of closing) {
    const { adopted } = await findAdoptions(project, board, repository, board.demand(id), status.commit);
    if (adopted.length > 0) updateUnrecordedAdoptions(project, (earlier) => [...earlier, ...adopted]);
  }
}

async function absenceIfFinished(
  project: Project,
  call: Call,
  board: Board,
  { id, status }: WrittenTask,
): Promise<Absence | undefined> {
  if (!requiresCheck(status) || board.checkpointsOf(id).length === 0) return undefined;
  const { absenceOfWork } = await loadAbsence();
  const looking = repositoryFor(project.workingCopy.git, call).then(
    (repository) => repository && absenceOfWork(project, board, repository, board.demand(id)),
  );
  // A plan can be changed while git is in trouble.
  return looking.catch(() => undefined);
}

async function landTasks(
  project: Project,
  call: Call,
  tasks: readonly WrittenTask[],
  seen: Seen | undefined,
): Promise<CheckpointResult[]> {
  const landed: CheckpointResult[] = [];
  for (const task of tasks) {
    const result = await landTask(project, call, task, seen).catch((error: unknown) => {
      if (!(error instanceof BatonError) || landed.length === 0) throw error;
      const message = `${landed.map(({ taskId }) => taskId).join(", ")} landed, and the rest of this call was not carried out. ${error.message}`;
      throw new BatonError(error.code, message, error.suggestion, error);
    });
    landed.push(result);
  }
  return landed;
}

/** A task whose status changes with no landing, as it is to be written. */
export async function withStatus(
  project: Project,
  board: Board,
  call: Call,
  task: WrittenTask,
  outcomes: StatusOutcomes | undefined,
): Promise<WrittenTask> {
  // A holder that has not yet used the label that it was given signs with that.
  const caller = { ...call.caller, agent: board.ownClaimOn(task.id, call.caller)?.agent ?? call.caller.agent };
  const by = project.signature(task.needsReview ? { ...call, caller } : call);
  if (await needsLanding(project, board, task, call.caller.principal)) {
    throw new BatonError("CONFLICT", `${task.id} was changed during this call.`, "Call again.", { retryable: true });
  }
  const elsewhere = outcomes?.elsewhere.get(task.id);
  const remarks = [
    ...[outcomes?.uncommitted.get(task.id), elsewhere].filter((text) => text !== undefined),
    ...(task.needsReview && task.status === "review" ? [SUBMITTED] : []),
    ...(board.liveClaimOn(task.id) ? await unheardNotes(project, call.caller, task) : []),
  ];
  const verification = await verificationWithoutLanding(project, board, task, call.caller.principal);
  return {
    ...task,
    ...creditsOf(board, task, by.author),
    verification: verification && elsewhere ? "unverified, because its commits are not on this branch" : verification,
    notes: [...task.notes, ...remarks.map((text) => ({ ...by, text }))],
  };
}
