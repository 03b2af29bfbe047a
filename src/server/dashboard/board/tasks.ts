// A task as the page shows it: on a card, and in full.

import type { Call } from "../../../base/caller.js";
import { type Board, isActive, isOpen, type Task } from "../../../project/board.js";
import { type PendingWork, pendingWorkReader } from "../../../project/claims/pending-work.js";
import { submissionOf } from "../../../project/needs.js";
import type { Project } from "../../../project/project.js";
import { TASK_FIELDS, versionOf, versionsOf } from "../../../project/seen.js";
import { oneLine } from "../../../project/wording.js";
import type { Truncated } from "../api.js";
import type { Card, ShownWork, TaskDetail, TaskName, Wait } from "./api.js";
import { showRun } from "./runs.js";

const WAITS_ON_CARD = 2;
const MOST_FILES = 10;

export function firstOf<Item>(all: readonly Item[], limit: number): Truncated<Item> {
  return { items: all.slice(0, limit), total: all.length };
}

/** A task that has been deleted from the plan has no title. */
export function nameOf(board: Board, id: string): TaskName {
  return { id, title: board.find(id)?.title ?? "" };
}

function waitsOf(board: Board, task: Task): Wait[] {
  if (!isOpen(task)) return [];
  const question = board.openQuestionOn(task.id);
  const rival = isActive(task) && board.liveClaimOn(task.id) === undefined ? board.rivalOf(task) : undefined;
  return [
    ...(question ? [{ on: "question", id: question.id, title: oneLine(question.question, 100) } as const] : []),
    ...board.waitingOn(task).map((id): Wait => ({ on: "dependency", ...nameOf(board, id) })),
    ...(rival ? [{ on: "files", ...nameOf(board, rival.taskId) } as const] : []),
  ];
}

function leftBy(board: Board, task: Task): string | undefined {
  const claim = board.lastClaimOn(task.id);
  return claim?.state === "lapsed" && isActive(task) ? claim.agent : undefined;
}

/** The tasks to do, in the order in which they are handed out: what can be started first. */
export function inOrderOfWork(board: Board, tasks: readonly Task[]): Task[] {
  const ranks = new Map([...board.ready].map((task, rank) => [task, rank]));
  const rankOf = (task: Task): number => ranks.get(task) ?? ranks.size + task.priority;
  return tasks.toSorted((a, b) => rankOf(a) - rankOf(b));
}

export function cardOf(board: Board, task: Task): Card {
  const { id, title, status, assignee, claimedBy, priority, ready, waitingOn, verified, notes } = board.whole(task);
  const fields = { id, title, status, assignee, claimedBy, priority, ready, waitingOn, verified };
  const last = notes.at(-1);
  return {
    ...fields,
    noteCount: notes.length,
    lastNote: last === undefined ? null : oneLine(last.text, 160),
    waits: waitsOf(board, task).slice(0, WAITS_ON_CARD),
    leftBy: leftBy(board, task),
    author: (status === "review" && submissionOf(board, task).by) || undefined,
  };
}

export function showWork({ files, strays, notes }: PendingWork): ShownWork {
  return { files: firstOf(files, MOST_FILES), strays: firstOf(strays, MOST_FILES), notes };
}

/** The task above it in the column To do, if putting it first would change the order. */
function predecessorOf(board: Board, task: Task): TaskDetail["follows"] {
  const peers = board.tasks.filter(
    (other) => board.statusOf(other) === "todo" && board.ready.has(other) === board.ready.has(task),
  );
  const column = inOrderOfWork(board, peers);
  const above = column[column.indexOf(task) - 1];
  // Half-done work comes first, whatever the order of the lines.
  if (above === undefined || leftBy(board, above) !== undefined) return undefined;
  return { id: above.id, title: above.title, priority: above.priority };
}

export async function detailOf(project: Project, board: Board, call: Call, task: Task): Promise<TaskDetail> {
  const { id } = task;
  const { attempts, queue } = project.landings;
  const whole = board.whole(task);
  const [work, commits] = await Promise.all([
    pendingWorkReader(project, board, call)(task),
    versionOf(project, board, call, `${id}.commits`),
  ]);
  const attempt = attempts.all().find(({ taskId }) => taskId === id);
  return {
    ...whole,
    waits: waitsOf(board, task),
    leftBy: leftBy(board, task),
    dependencies: task.dependsOn.map((other) => ({
      ...nameOf(board, other),
      isDone: !whole.waitingOn.includes(other),
    })),
    follows: predecessorOf(board, task),
    work: showWork(work),
    place: queue.list().findIndex(({ taskId }) => taskId === id) + 1 || undefined,
    lastLanding: attempt && { ...attempt, checks: attempts.checksOf(id) },
    runs: project.runs.of(id).map((run) => showRun(project, board, run)),
    versions: {
      ...versionsOf(board, [
        id,
        ...TASK_FIELDS.map((field) => `${id}.${field}`),
        ...whole.questions.map((one) => one.id),
      ]),
      [`${id}.work`]: work.version,
      [`${id}.commits`]: commits,
    },
  };
}
