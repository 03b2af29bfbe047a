import { HOUR, isRecent } from "../../../base/clock.js";
import { foldName } from "../../../base/identity.js";
import { DASHBOARD_LABEL } from "../../../base/labels.js";
import { type BoardView, TASK_STATUSES, type TaskStatus, type WholeTask } from "../../../project/views.js";
import { oneLine } from "../../../project/wording.js";
import type { RecentCall } from "../../audit/recent.js";
import type { Truncated } from "../api.js";
import type { BoardAgent, BoardSummary, Card } from "./api.js";

const MOST_AGENTS = 24;

/** Signs the calls of `baton doctor`. */
export const DOCTOR_LABEL = "doctor";

export interface BoardQuery {
  /** Words that must all be in a task's id, title, agent or files. */
  readonly filter: string;
  /** The most items in each list. */
  readonly limit: number;
}

function byStatus<T>(valueOf: (status: TaskStatus) => T): Record<TaskStatus, T> {
  return Object.fromEntries(TASK_STATUSES.map((status) => [status, valueOf(status)])) as Record<TaskStatus, T>;
}

function cardOf(task: WholeTask): Card {
  const { id, title, status, assignee, claimedBy, priority, ready, waitingOn, verified, notes } = task;
  const last = notes.at(-1);
  const fields = { id, title, status, assignee, claimedBy, priority, ready, waitingOn, verified };
  return { ...fields, noteCount: notes.length, lastNote: last === undefined ? null : oneLine(last.text, 160) };
}

/** What can be started comes first, and of what is finished the latest. */
function inOrder(status: TaskStatus, tasks: readonly WholeTask[]): WholeTask[] {
  if (status === "done" || status === "dropped") return tasks.toReversed();
  return tasks.toSorted((a, b) => Number(b.ready) - Number(a.ready) || a.priority - b.priority);
}

/** Each agent's last call by its folded name, if it was in the last hour. */
function lastCalls(newestFirst: readonly RecentCall[], now: number): Map<string, RecentCall> {
  const calls = new Map<string, RecentCall>();
  for (const call of newestFirst) {
    const isBatons = [DASHBOARD_LABEL, DOCTOR_LABEL].includes(call.agent) && call.role === "owner";
    const key = foldName(call.agent);
    if (!isBatons && !calls.has(key) && isRecent(Date.parse(call.time), HOUR, now)) calls.set(key, call);
  }
  return calls;
}

/** Those who hold a task or called lately. They are in the order of their names, so that none jumps about. */
export function agentsOf({ tasks }: BoardView, calls: readonly RecentCall[], now: number): BoardAgent[] {
  const last = lastCalls(calls, now);
  const claims = tasks.flatMap(({ id, title, claim }) => (claim ? [{ ...claim, task: { id, title } }] : []));
  const silent = claims.filter(({ agent }) => !last.has(foldName(agent)));
  const holders = claims.map(({ agent, principal, task }): BoardAgent => {
    // Models forget the label that a claim gave them, and their calls are then signed by their principal.
    const isUnlabelled =
      !last.has(foldName(agent)) && silent.filter((claim) => claim.principal === principal).length === 1;
    return { name: agent, task, lastCall: last.get(foldName(isUnlabelled ? principal : agent)) };
  });
  const shown = new Set(holders.map(({ lastCall }) => lastCall));
  const others = [...last.values()]
    .filter((call) => !shown.has(call))
    .map((lastCall) => ({ name: lastCall.agent, lastCall }));
  return [...holders, ...others].slice(0, MOST_AGENTS).toSorted((a, b) => a.name.localeCompare(b.name));
}

/** The board cut to what a page shows, so that its size does not grow with the plan. */
export function boardOf(view: BoardView, agents: readonly BoardAgent[], { filter, limit }: BoardQuery): BoardSummary {
  const some = <Item>(all: readonly Item[]): Truncated<Item> => ({ items: all.slice(0, limit), total: all.length });
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ id, title, assignee, claimedBy, files }: WholeTask): boolean => {
    const text = [id, title, assignee, claimedBy, ...files].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const tasks = byStatus((status) => view.tasks.filter((task) => task.status === status));
  return {
    goal: view.goal,
    phase: view.phase,
    blueprint: view.blueprint,
    agents,
    counts: byStatus((status) => tasks[status].length),
    columns: byStatus((status) => {
      const { items, total } = some(inOrder(status, tasks[status].filter(matches)));
      return { items: items.map(cardOf), total };
    }),
    directives: view.directives,
    checkpoints: some(view.checkpoints.toReversed()),
    decisions: some(view.decisions.toReversed()),
    problems: some(view.problems),
  };
}
