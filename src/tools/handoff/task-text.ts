import { Budget, cutToSize, pageBytes, replySize } from "../../base/budget.js";
import { LIMITS } from "../../base/limits.js";
import { count, showName } from "../../base/wording.js";
import type { LeftBehind } from "../../project/claims/task-work.js";
import type { ListedTask } from "../../project/operations/overview.js";
import { DEFAULT_PRIORITY } from "../../project/record/task-item.js";
import type { Checkpoint, Directive, Question, WholeTask } from "../../project/views.js";
import { describeQuestion, oneLine, shortCommit, statusWords } from "../../project/wording.js";

type Lines = readonly (string | false | null | undefined)[];

export const joinLines = (lines: Lines): string => lines.filter(Boolean).join("\n");
export const joinBlocks = (blocks: Lines): string => blocks.filter(Boolean).join("\n\n");
const flat = (text: string): string => oneLine(text, LIMITS.lineCharacters);

/** Further lines are indented, so that another agent's text never passes for a part of the reply. */
export function hanging(label: string, text: string): string {
  return `${label} ${text.replaceAll(/\n(?!\n)/g, "\n    ")}`;
}

export function bullets(heading: string, items: readonly string[]): string | undefined {
  return items.length === 0 ? undefined : joinLines([heading, ...items.map((item) => hanging("-", item))]);
}

export function pathsText(paths: readonly string[], total: number): string {
  const shown = paths.map(showName).join(", ");
  if (total === paths.length) return shown;
  return shown === "" ? count(total, "file") : `${shown} and ${total - paths.length} more`;
}

export function taskText(task: ListedTask): string {
  const { id, title, status, assignee, claimedBy, dependsOn, expires, ready, verified } = task;
  const labels = [
    ready && status === "todo" ? "ready" : statusWords(status) + (ready ? ", free to take" : ""),
    claimedBy !== null && `held by ${claimedBy}${expires === undefined ? "" : ` until ${expires}`}`,
    claimedBy === null && assignee !== null && status !== "done" && `for ${assignee}`,
    !ready && status === "todo" && dependsOn.length > 0 && `after ${dependsOn.join(", ")}`,
    verified !== undefined && (verified ? "verified" : "unverified"),
  ];
  return `${id} ${flat(title)} [${labels.filter(Boolean).join("; ")}]`;
}

export function checkpointText({ id, commit, repo, author, taskId, status, summary }: Checkpoint): string {
  const about = taskId && status ? `, ${taskId} ${statusWords(status)}` : "";
  return `${id} (${shortCommit(commit)}${repo ? ` in ${showName(repo)}` : ""}) by ${flat(author)}${about}: ${summary}`;
}

export function directivesText(directives: readonly Directive[]): string | undefined {
  const items = directives.map(({ to, from, text }) => `For ${to}${from === null ? "" : `, from ${from}`}: ${text}`);
  return bullets("Directives:", items);
}

export function questionsText(questions: readonly Question[]): string | undefined {
  return bullets("Questions:", questions.map(describeQuestion));
}

export function wholeTaskText(task: WholeTask, leftBehind?: LeftBehind): string {
  const { details, priority, dependsOn, waitingOn, files, check, notes, commits, claim, verified } = task;
  const waits = waitingOn.length > 0 ? `waiting on ${waitingOn.join(", ")}` : "all done";
  return joinLines([
    taskText({
      ...task,
      dependsOn: [],
      ready: task.ready || undefined,
      expires: claim?.expires,
      verified: verified ?? undefined,
    }),
    details && hanging("Details:", details),
    priority !== DEFAULT_PRIORITY && `Priority: ${priority}`,
    dependsOn.length > 0 && `Depends on: ${dependsOn.join(", ")} (${waits})`,
    files.length > 0 && `Files: ${files.join(", ")}`,
    check && `Check: ${check}`,
    task.needsReview && "Needs a review by a person or another agent",
    task.acceptedBy && `Accepted by ${flat(task.acceptedBy)}`,
    task.verifiedCommit && `Verified on commit ${task.verifiedCommit}`,
    task.branch && `Isolated on the branch ${task.branch}`,
    bullets(
      "Notes:",
      notes.map(({ author, text }) => (author === null ? text : `${author}: ${text}`)),
    ),
    questionsText(task.questions),
    bullets("Its checkpoints:", commits.map(checkpointText)),
    leftBehind && leftBehindText(task.id, leftBehind),
  ]);
}

function leftBehindText(taskId: string, { by, how, files, fileCount }: LeftBehind): string {
  const left = fileCount === 0 ? "nothing uncommitted." : `uncommitted: ${pathsText(files, fileCount)}.`;
  const advice = ` Read git_diff with taskId ${taskId} before you go on. The next checkpoint of ${taskId} commits them.`;
  return `${by} held it before (${how}) and left ${left}${fileCount === 0 ? "" : advice}`;
}

/** A task within one page. Its details come first, and then its latest questions, notes and checkpoints. */
export function fitTask(whole: WholeTask): { task: WholeTask; truncated?: true; notes: string[] } {
  const details = cutToSize(whole.details, pageBytes() * 0.75);
  const budget = new Budget(pageBytes() - LIMITS.resumeCharacters);
  budget.take({ ...whole, details, questions: [], notes: [], commits: [] });
  const latest = <T>(list: readonly T[]): T[] => list.slice(list.findLastIndex((item) => !budget.take(item)) + 1);
  const lists = { questions: latest(whole.questions), notes: latest(whole.notes), commits: latest(whole.commits) };
  const task = { ...whole, details, ...lists };
  const isWhole = replySize(task) === replySize(whole);
  if (isWhole) return { task, notes: [] };
  return {
    task,
    truncated: true,
    notes: [`${task.id} is too long for one reply. The handoff files have all of it.`],
  };
}
