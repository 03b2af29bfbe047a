// Two clones can give one id to different tasks, and then one side renumbers its own. Its commits still carry the old
// id, so the message of the commit that renumbers says what became of it.

import { listSome } from "../../base/wording.js";
import type { MergedCommits, Resolution } from "../../git/branches/merge.js";
import type { Repository } from "../../git/repository.js";
import type { Board } from "../board.js";
import { PLAN_ARCHIVE } from "../record/archive.js";
import { CHECKPOINTS } from "../record/checkpoint-log.js";
import { numberOf } from "../record/ids.js";
import { PLAN_LOG } from "../record/plan-log.js";
import { PROJECT_STATE } from "../record/project-state.js";
import { oneLine } from "../wording.js";
import { type CommittedPlan, planAt } from "./plan-at.js";

/** The present id of the task that a commit knows by this one. */
export type Renumbering = (taskId: string | undefined, commit: string) => string | undefined;

const MESSAGE = /^Renumber T\d+ to T\d+.*/;
const MOVE = /(T\d+) to (T\d+)/g;
/** The next attempt names the rest. */
const MOST_MOVES = 100;

/** Undefined unless both sides have added a task with the same id and another title. */
export async function renumberingAdvice(
  board: Board,
  repository: Repository,
  commits: MergedCommits,
): Promise<Resolution["obstacle"]> {
  const at = (commit: string): Promise<CommittedPlan> => planAt(repository, commit);
  const [base, ours, theirs] = await Promise.all([at(commits.base), at(commits.ours), at(commits.theirs)]);
  const otherTitle = (id: string): string | undefined => theirs.tasks.get(id)?.title;
  const clashes = [...ours.tasks].filter(
    ([id, { title }]) => !base.tasks.has(id) && (otherTitle(id) ?? title) !== title,
  );
  const ids = clashes.slice(0, MOST_MOVES).map(([id]) => id);
  const [first] = ids;
  if (first === undefined) return undefined;

  const free = Math.max(board.nextNumber, ours.nextNumber, theirs.nextNumber);
  const moves = ids.map((id, position) => `${id} to T${free + position}`).join(", ");
  const quoted = (title = ""): string => JSON.stringify(oneLine(title, 70));
  const described = clashes.map(
    ([id, { title }]) => `${id} is ${quoted(title)} here and ${quoted(otherTitle(id))} there`,
  );
  const busy = ids.filter((id) => board.liveClaimOn(id) !== undefined || board.hasUnlandedWork(id));
  const hasRows = ids.some((id) => board.checkpointsOf(id).length > 0);
  const hasQuestions = board.questions.some(({ taskId }) => ids.includes(taskId ?? ""));
  const isArchived = ids.some((id) => board.record.archive.content.tasks.has(id));
  return {
    file: PLAN_LOG.file,
    cause: `Each side gave an id to a different task: ${listSome(described)}.`,
    advice: [
      ...(busy.length > 0 ? [`First finish ${listSome(busy)}, since a claim or a worktree stays with the id.`] : []),
      `Renumber this side's with the file tools: ${moves}.`,
      `In ${PLAN_LOG.file}${isArchived ? ` or ${PLAN_ARCHIVE.file}` : ""}, "Task ${numberOf(first)}:" becomes "Task ${free}:", and each "Depends on" follows.`,
      ...(hasRows ? [`So does each "**${first} " in ${CHECKPOINTS.file}.`] : []),
      ...(hasQuestions ? [`So does a question's "Task" in ${PROJECT_STATE.file}.`] : []),
      `Then git_commit with the message "Renumber ${moves}", which takes a task's commits along, and merge or pull again.`,
    ].join(" "),
  };
}

/** Whether the commits under an id lie on two sides that parted before either had that task, as after a merge by hand. */
export async function isIdOfTwoTasks(repository: Repository, id: string, commits: readonly string[]): Promise<boolean> {
  for (const [position, later] of commits.slice(1).entries()) {
    const earlier = commits[position] ?? later;
    const base = await repository.mergeBase(earlier, later);
    if (base !== earlier && base !== later && !(await planAt(repository, base)).tasks.has(id)) return true;
  }
  return false;
}

/** Undefined if no task of the current branch was ever renumbered. */
export async function renumberingIn(repository: Repository, range = "HEAD"): Promise<Renumbering | undefined> {
  const steps: { moves: Map<string | undefined, string | undefined>; earlier: Set<string> }[] = [];
  for (const { commit, message } of await repository.commitsIn(range, "--grep=^Renumber T")) {
    const moves = new Map(Array.from(MESSAGE.exec(message)?.[0].matchAll(MOVE) ?? [], ([, from, to]) => [from, to]));
    if (moves.size > 0) steps.unshift({ moves, earlier: await repository.ancestryOf(commit) });
  }
  if (steps.length === 0) return undefined;
  return (taskId, commit) =>
    steps.reduce((id, { moves, earlier }) => (earlier.has(commit) && moves.get(id)) || id, taskId);
}
