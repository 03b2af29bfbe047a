import { cutToLength } from "../base/budget.js";
import { count, listSome } from "../base/wording.js";
import type { CommitMessage } from "../git/types.js";
import { type Question, type QueuedLanding, TASK_STATUSES, type TaskCounts, type TaskStatus } from "./views.js";

/** Starts the note that gives the reason why a task is blocked. */
export const BLOCKED = "Blocked: ";

export const reasonIn = (note: string): string => (note.startsWith(BLOCKED) ? note.slice(BLOCKED.length) : note);

/** Text of at most about this length, which shows where it was cut. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${cutToLength(text, length).trimEnd()}…`;
}

export function oneLine(text: string, length: number): string {
  return shorten(text, length).replaceAll(/\s+/g, " ");
}

export function nameTask({ id, title }: { id: string; title: string }): string {
  return `${id} (${oneLine(title, 70)})`;
}

export function listIds(tasks: readonly { id: string }[]): string {
  return listSome(tasks.map(({ id }) => id));
}

export function statusWords(status: TaskStatus): string {
  return { todo: "to do", in_progress: "in progress", review: "in review" }[status as string] ?? status;
}

export function shortCommit(commit: string): string {
  return /^[\da-f]{40,}$/.test(commit) ? commit.slice(0, 10) : oneLine(commit, 30);
}

export function describeCounts(counts: TaskCounts): string {
  const present = TASK_STATUSES.filter((status) => counts[status] > 0);
  const parts = present.map((status) => `${counts[status]} ${statusWords(status)}`);
  return `${count(counts.total, "task")}: ${parts.join(", ")}; ${counts.ready} ready to claim`;
}

/** A summary as a commit message, whose subject is short. */
export function messageFrom(summary: string): string {
  const subject = oneLine(summary.split("\n", 1)[0] ?? "", 72);
  return subject === summary
    ? summary
    : `${subject}\n\n${summary.slice(summary.startsWith(`${subject}\n`) ? subject.length : 0).trim()}`;
}

export function describeQuestion({ id, from, to, taskId, question, options, answer, answeredBy }: Question): string {
  return [
    `${id} for ${to}, from ${from}${taskId === null ? "" : ` on ${taskId}`}: ${question}`,
    ...options.map((option) => `Option: ${option}`),
    ...(answer === null ? [] : [`Answered by ${answeredBy}: ${answer}`]),
  ].join("\n");
}

export function describeLanding({ taskId, agent }: QueuedLanding, position: number): string {
  return `${taskId} by ${agent}, ${position === 0 ? "being checked" : "waiting"}`;
}

export function leftoversMessage(taskId: string): CommitMessage {
  return { message: `Keep what was uncommitted on ${taskId}`, trailers: { Task: taskId } };
}
