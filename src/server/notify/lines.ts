import { isRecent, MINUTE } from "../../base/clock.js";
import { DASHBOARD_LABEL } from "../../base/labels.js";
import { count } from "../../base/wording.js";
import type { Board, Task } from "../../project/board.js";
import { isForOwner } from "../../project/claims/agents.js";
import type { StoredEvent } from "../../project/events.js";
import { BLOCKED, describeQuestion, nameTask, reasonIn, shorten } from "../../project/wording.js";

/** It leaves room in the line for the options. */
const QUESTION_CHARACTERS = 250;

/** One thing to tell, and the query of the dashboard's board that shows it. */
export interface Line {
  readonly text: string;
  readonly query?: string | undefined;
}

const aboutTask = (taskId: string | undefined, text: string): Line => ({ text, query: taskId && `task=${taskId}` });

const isOwnersDoing = ({ by }: StoredEvent): boolean => by?.agent === DASHBOARD_LABEL;

/**
 * What the owner should hear of some events, the most urgent first. The board tells which of them still hold.
 * @param hasReviewer Whether `baton build` sees to the tasks in review.
 */
export function linesFor(board: Board, events: readonly StoredEvent[], hasReviewer: boolean): Line[] {
  const asked = new Set(events.filter(({ event }) => event.kind === "question").map(({ event }) => event.id));
  const questions = board.openQuestions
    .filter(({ id, to }) => asked.has(id) && isForOwner(to))
    .map((open) => ({
      text: describeQuestion({ ...open, question: shorten(open.question, QUESTION_CHARACTERS) }),
      query: `question=${open.id}`,
    }));
  const statusEvents = events.filter(({ event }) => event.kind === "status");
  const latestByTask = new Map(statusEvents.map((stored) => [stored.event.taskId, stored]));
  const blocked: Line[] = [];
  const inReview: Line[] = [];
  for (const task of board.openTasks) {
    const latest = latestByTask.get(task.id);
    if (latest === undefined || isOwnersDoing(latest)) continue;
    const status = board.statusOf(task);
    if (status === "blocked") blocked.push(aboutTask(task.id, describeBlocked(task, latest.event.time)));
    if (status === "review" && !hasReviewer) inReview.push(aboutTask(task.id, `${nameTask(task)} is in review.`));
  }
  const stuck = events.flatMap(({ event }) => (event.kind === "stuck" ? aboutTask(event.taskId, event.text) : []));
  return [
    ...questions,
    ...blocked,
    ...stuck,
    ...inReview,
    ...finishedGoal(board, statusEvents.at(-1)).map((text) => ({ text })),
  ];
}

/** The reason is a note from the time of the event: the one that a checkpoint adds, or else the last. */
function describeBlocked(task: Task, since: string): string {
  const notes = task.notes.filter(({ time }) => isRecent(Date.parse(time ?? ""), MINUTE, Date.parse(since)));
  const note = notes.findLast(({ text }) => text.startsWith(BLOCKED)) ?? notes.at(-1);
  return `${nameTask(task)} is blocked${note === undefined ? "." : `: ${reasonIn(note.text)}`}`;
}

/** With no task open, the last change of status is the one that finished the goal. */
function finishedGoal(board: Board, last: StoredEvent | undefined): string[] {
  if (last === undefined || isOwnersDoing(last) || board.find(last.event.taskId ?? "") === undefined) return [];
  if (board.openTasks.length > 0) return [];
  const done = board.tasks.filter(({ status }) => status === "done").length;
  const { goal } = board.record.state.content;
  return [`The goal is finished, with ${done} of ${count(board.tasks.length, "task")} done${goal ? `: ${goal}` : "."}`];
}
