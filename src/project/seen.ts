// What a person saw when they chose an action, so that the action applies to that and to nothing newer.

import type { Call } from "../base/caller.js";
import { BatonError } from "../base/errors.js";
import { digestOf } from "../base/hash.js";
import { listSome } from "../base/wording.js";
import type { Board } from "./board.js";
import { pendingWorkReader } from "./claims/pending-work.js";
import { commitsOfTask } from "./git/task-commits.js";
import { repositoryFor } from "./git/uncommitted.js";
import type { Project } from "./project.js";
import { statusWords } from "./wording.js";

/**
 * Versions by subject. A subject is `goal`, `blueprint`, `directives`, a question such as `Q1`, a whole task such as
 * `T3`, or a part of one: a field such as `T3.title`, `T3.work` for what is uncommitted, or `T3.commits`.
 */
export type Seen = Readonly<Record<string, string>>;

export const TASK_FIELDS = [
  "title",
  "details",
  "assignee",
  "priority",
  "dependsOn",
  "files",
  "check",
  "needsReview",
] as const;
export type TaskField = (typeof TASK_FIELDS)[number];

function contentOf(board: Board, subject: string): unknown {
  const { state, plan } = board.record;
  if (subject === "goal") return state.content.goal;
  if (subject === "blueprint") return plan.content.blueprint;
  if (subject === "directives") return board.directives;
  if (subject.startsWith("Q")) return board.questions.filter(({ id }) => id === subject);

  const [id = "", part] = subject.split(".");
  const task = board.find(id);
  if (task === undefined) return null;
  const field = TASK_FIELDS.find((name) => name === part);
  if (field !== undefined) return task[field];
  const claim = board.lastClaimOn(id);
  return [
    { ...task, item: undefined },
    claim !== undefined && claim.state !== "ended" && [claim.agent, claim.state],
    board.checkpointsOf(id).length,
    board.worktrees.get(id)?.head,
  ];
}

/** The present versions of subjects that the board alone decides. */
export function versionsOf(board: Board, subjects: readonly string[]): Seen {
  return Object.fromEntries(subjects.map((subject) => [subject, digestOf(contentOf(board, subject))]));
}

/** The present version of any subject. That of a task's work or commits takes git. */
export async function versionOf(project: Project, board: Board, call: Call, subject: string): Promise<string> {
  const [id = "", part] = subject.split(".");
  const task = board.find(id);
  if (task === undefined || (part !== "work" && part !== "commits")) return digestOf(contentOf(board, subject));
  if (part === "work") return (await pendingWorkReader(project, board, call)(task)).version;
  const commits = await repositoryFor(project.workingCopy.git, call, board.checkpointsOf(id).at(-1)?.repo)
    .then((repository) => repository && commitsOfTask(project, board, repository, task))
    // A plan can be changed while git is in trouble.
    .catch(() => undefined);
  return digestOf(commits?.map(({ commit }) => commit));
}

/** Refuses an action on anything that has changed since it was seen. It is final only under the lock. */
export async function demandAsSeen(project: Project, board: Board, call: Call, seen: Seen = {}): Promise<void> {
  const changed: string[] = [];
  for (const [subject, version] of Object.entries(seen))
    if (version !== (await versionOf(project, board, call, subject))) changed.push(subject);
  if (changed.length === 0) return;
  const names = listSome(changed.map((subject) => describe(board, subject)));
  throw new BatonError(
    "CONFLICT",
    `Nothing was done, because this has changed since it was shown: ${names}.`,
    "Look at it again.",
    { details: { changed } },
  );
}

const PART_NAMES: Readonly<Record<string, string>> = { dependsOn: "dependencies", needsReview: "need for a review" };

function describe(board: Board, subject: string): string {
  const [id = "", part] = subject.split(".");
  if (part !== undefined) return `the ${PART_NAMES[part] ?? part} of ${id}`;
  if (!/^[TQ]\d/.test(id)) return `the ${id}`;
  const task = board.find(id);
  if (task !== undefined) return `${id}, which is ${statusWords(board.statusOf(task))}`;
  const answeredBy = board.questions.findLast((question) => question.id === id)?.answeredBy;
  return answeredBy ? `${id}, which ${answeredBy} has answered` : id;
}
