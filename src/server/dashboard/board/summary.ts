import type { Call } from "../../../base/caller.js";
import { groupBy } from "../../../base/collections.js";
import { filterFor } from "../../../files/workspace/filter.js";
import type { Board, Task } from "../../../project/board.js";
import { pendingWorkReader } from "../../../project/claims/pending-work.js";
import { type Need, needsOf } from "../../../project/needs.js";
import type { Project } from "../../../project/project.js";
import { versionsOf } from "../../../project/seen.js";
import { TASK_STATUSES, type TaskStatus } from "../../../project/views.js";
import { shorten } from "../../../project/wording.js";
import type { BoardSummary, ShownNeed } from "./api.js";
import { showRun } from "./runs.js";
import { cardOf, firstOf, inOrderOfWork, nameOf, showWork } from "./tasks.js";

const LONGEST_REASON = 600;

export interface BoardQuery {
  /** For `filterFor`, which looks in all of a task's texts. */
  readonly filter: string;
  /** The most items in each list. */
  readonly limit: number;
}

function byStatus<T>(valueOf: (status: TaskStatus) => T): Record<TaskStatus, T> {
  return Object.fromEntries(TASK_STATUSES.map((status) => [status, valueOf(status)])) as Record<TaskStatus, T>;
}

function textsOf(board: Board, task: Task): (string | null)[] {
  const { id, title, details, assignee, claimedBy, check, files, notes, questions, commits } = board.whole(task);
  return [
    [id, title, details, assignee, claimedBy, check, ...files],
    ...notes.map(({ author, text }) => [author, text]),
    ...questions.map(({ question, answer }) => [question, answer]),
    ...commits.map(({ author, summary }) => [author, summary]),
  ].flat();
}

/** The event log knows when a task was closed here, and a checkpoint when it was in another clone. */
function newestFirst(project: Project, board: Board, tasks: readonly Task[]): Task[] {
  if (tasks.length < 2) return [...tasks];
  const changes = project.events.lastStatusChanges();
  const dated = tasks.toReversed().map((task) => {
    const { time = board.checkpointsOf(task.id).at(-1)?.time ?? "", position = 0 } = changes.get(task.id) ?? {};
    return { task, time: Date.parse(time) || 0, position };
  });
  return dated.sort((a, b) => b.time - a.time || b.position - a.position).map(({ task }) => task);
}

function showNeeds(project: Project, board: Board, call: Call, needs: readonly Need[]): Promise<ShownNeed[]> {
  const pendingWorkOf = pendingWorkReader(project, board, call);
  const shown = needs.map(async (need): Promise<ShownNeed> => {
    const task = board.find(need.taskId ?? "");
    const versions = versionsOf(board, [need.id]);
    if (task === undefined) return { ...need, versions };
    const { id, title, assignee, verified } = board.whole(task);
    const work = need.kind === "review" || need.kind === "stopped" ? await pendingWorkOf(task) : undefined;
    return {
      ...need,
      text: need.question ? need.text : shorten(need.text, LONGEST_REASON),
      task: { id, title, assignee, verified },
      work: work && showWork(work),
      versions: { ...versions, ...(work && { [`${id}.work`]: work.version }) },
    };
  });
  return Promise.all(shown);
}

function runsOf(project: Project, board: Board, limit: number): Pick<BoardSummary, "runs" | "cost"> {
  const all = project.runs.all().map((run) => showRun(project, board, run));
  const underWay = all.filter(({ outcome }) => outcome === undefined).reverse();
  const ended = all.filter(({ outcome }) => outcome !== undefined);
  const costs = all.flatMap(({ cost }) => cost ?? []);
  return {
    runs: firstOf([...underWay, ...ended], Math.max(underWay.length, Math.ceil(limit / 2))),
    cost: costs.length === 0 ? null : costs.reduce((sum, cost) => sum + cost),
  };
}

/** The board cut to what a page shows, so that its size does not grow with the plan. */
export async function summaryOf(
  project: Project,
  board: Board,
  call: Call,
  { filter, limit }: BoardQuery,
): Promise<Omit<BoardSummary, "agents">> {
  const { state, plan, checkpoints, decisions } = board.record;
  const matches = filterFor(filter);
  const tasks = groupBy(board.tasks, (task) => board.statusOf(task));
  const needs = firstOf(needsOf(project, board), limit);
  return {
    needs: { ...needs, items: await showNeeds(project, board, call, needs.items) },
    goal: state.content.goal,
    phase: state.content.phase,
    blueprint: plan.content.blueprint,
    versions: versionsOf(board, ["goal", "blueprint", "directives"]),
    ...runsOf(project, board, limit),
    landings: project.landings.queue.list().map((one) => ({ ...one, title: nameOf(board, one.taskId).title })),
    counts: byStatus((status) => tasks.get(status)?.length ?? 0),
    columns: byStatus((status) => {
      const found = tasks.get(status)?.filter((task) => filter === "" || matches(...textsOf(board, task))) ?? [];
      const isClosed = status === "done" || status === "dropped";
      const { items, total } = firstOf(
        isClosed ? newestFirst(project, board, found) : inOrderOfWork(board, found),
        limit,
      );
      return { items: items.map((task) => cardOf(board, task)), total };
    }),
    directives: state.content.directives.map(({ to, from, text, isPersonal, section }) => ({
      to,
      from,
      text,
      isOwners: isPersonal && section !== undefined,
    })),
    checkpoints: firstOf(checkpoints.content.rows.toReversed(), limit),
    decisions: firstOf(decisions.content.decisions.toReversed(), limit),
    problems: firstOf(board.problems, limit),
  };
}
