import { LIMITS } from "../../base/limits.js";
import { count } from "../../base/wording.js";
import {
  type Checkpoint,
  type Decision,
  type Directive,
  TASK_STATUSES,
  type TaskCounts,
  type TaskStatus,
  type TaskSummary,
  type WholeTask,
} from "../views.js";
import { oneLine, shorten } from "../wording.js";
import type { LeftBehind } from "./left-behind.js";

/** The most checkpoints or decisions that an overview shows. */
export const MOST_RECENT = 5;

export interface ListedTask extends TaskSummary {
  readonly ready?: true;
  /** When its claim runs out. */
  readonly expires?: string;
  readonly verified?: boolean;
}

interface Common {
  readonly goal: string | null;
  readonly phase: string | null;
  readonly branch: string | null;
  readonly blueprint: string;
  /** The project's own instructions for agents. */
  readonly guides: readonly string[];
  readonly directives: readonly Directive[];
  /** The task that `next` is about. */
  readonly task?: WholeTask;
  readonly leftBehind?: LeftBehind;
  readonly checkpoints: readonly Checkpoint[];
  /** What happened, and which files others changed, since the caller last looked. */
  readonly events: readonly string[];
  readonly changedFiles: readonly string[];
  readonly problems: readonly string[];
  readonly next: string;
  readonly since: number;
  readonly notes: readonly string[];
}

/** All that there is to tell. In every list the most pressing or most recent comes first. */
export interface Situation extends Common {
  readonly tasks: readonly WholeTask[];
  readonly decisions: readonly Decision[];
  readonly uncommitted: readonly { readonly by: string; readonly files: readonly string[] }[];
}

/** As much of it as fits. A text that ends in … was cut. */
export interface Overview extends Common {
  readonly counts: TaskCounts;
  readonly tasks: readonly ListedTask[];
  readonly decisions: readonly Pick<Decision, "id" | "title" | "decision">[];
  readonly uncommitted: readonly { readonly by: string; readonly files: readonly string[]; readonly count: number }[];
  readonly truncated?: true;
}

interface Room {
  readonly tasks: number;
  /** For every other list. */
  readonly items: number;
  /** Characters for a title or a summary. */
  readonly line: number;
  /** Characters for the goal, a directive or a task's details. */
  readonly prose: number;
}

/** From generous to bare. What tells an agent what to do is the last to shrink. */
const ROOMS: readonly Room[] = [
  { tasks: 25, items: 8, line: 300, prose: 2_500 },
  { tasks: 14, items: 5, line: 200, prose: 2_000 },
  { tasks: 10, items: 4, line: 140, prose: 1_500 },
  { tasks: 8, items: 3, line: 110, prose: 1_000 },
  { tasks: 8, items: 3, line: 80, prose: 500 },
  { tasks: 6, items: 2, line: 70, prose: 300 },
  { tasks: 4, items: 1, line: 60, prose: 200 },
  { tasks: 2, items: 1, line: 30, prose: 80 },
];
const BARE: Room = { tasks: 0, items: 0, line: 20, prose: 40 };
/** The text form of the same facts has headings that the structured form has not. */
const MARGIN = 300;

export function fitOverview(situation: Situation): Overview {
  for (const room of ROOMS) {
    const overview = cutTo(situation, room);
    if (JSON.stringify(overview).length <= LIMITS.resumeCharacters - MARGIN) return overview;
  }
  return cutTo(situation, BARE);
}

function cutTo(all: Situation, room: Room): Overview {
  const missing = new Set<string>();
  const first = <T>(list: readonly T[], most: number, name: string, where: string): T[] => {
    if (list.length > most) missing.add(`${count(list.length - most, `more ${name}`)} (${where})`);
    return list.slice(0, most);
  };
  const prose = (text: string, what: string, length = room.prose): string => {
    if (text.length > length) missing.add(`the rest of ${what}`);
    return shorten(text, length);
  };
  const line = (text: string): string => oneLine(text, room.line);
  /** A list that says within itself how much of it is left out. */
  const some = (list: readonly string[]): string[] => {
    const shown = list.slice(0, room.items).map(line);
    return list.length > room.items ? [...shown, `… ${list.length - room.items} more`] : shown;
  };
  const summary = ({ id, title, status, assignee, claimedBy, dependsOn, files }: TaskSummary): TaskSummary => {
    return {
      id,
      title: line(title),
      status,
      assignee: assignee && line(assignee),
      claimedBy,
      dependsOn: some(dependsOn),
      files: some(files),
    };
  };
  const row = (checkpoint: Checkpoint): Checkpoint => ({
    ...checkpoint,
    time: oneLine(checkpoint.time, 30),
    author: line(checkpoint.author),
    summary: line(checkpoint.summary),
    commit: oneLine(checkpoint.commit, 64),
  });
  const focus = (task: WholeTask): WholeTask => {
    const rest = `${task.id} (resume with taskId)`;
    const latest = <T>(list: readonly T[]): T[] => {
      if (list.length > room.items) missing.add(`the rest of ${rest}`);
      return list.slice(Math.max(0, list.length - room.items));
    };
    return {
      ...task,
      ...summary(task),
      waitingOn: some(task.waitingOn),
      details: prose(task.details, rest),
      check: task.check && prose(task.check, rest),
      notes: latest(task.notes).map((note) => ({ ...note, text: prose(note.text, rest, room.prose / 2) })),
      commits: latest(task.commits).map(row),
    };
  };

  const recent = Math.min(room.items, MOST_RECENT);
  const overview = {
    ...all,
    goal: all.goal && prose(all.goal, "the goal (PROJECT_STATE.md)"),
    phase: all.phase && line(all.phase),
    branch: all.branch && line(all.branch),
    blueprint: prose(all.blueprint, "the blueprint (PLAN_LOG.md)", Math.floor(room.prose / 3)),
    directives: first(all.directives, room.items + 1, "directive", "PROJECT_STATE.md").map((directive) => ({
      ...directive,
      text: prose(directive.text, "a directive (PROJECT_STATE.md)"),
    })),
    task: all.task && focus(all.task),
    leftBehind: all.leftBehind && { ...all.leftBehind, files: all.leftBehind.files.slice(0, room.items * 2).map(line) },
    counts: countsOf(all.tasks),
    tasks: first(all.tasks, room.tasks, "task", "PLAN_LOG.md, or resume with taskId").map((task) => ({
      ...summary(task),
      ready: task.ready || undefined,
      expires: task.claim?.expires,
      verified: task.verified ?? undefined,
    })),
    decisions: first(all.decisions, recent, "decision", "DECISIONS.md").map(({ id, title, decision }) => {
      return { id, title: line(title), decision: line(decision) };
    }),
    checkpoints: first(all.checkpoints, recent, "checkpoint", "CHECKPOINTS.md").map(row),
    uncommitted: first(all.uncommitted, room.items + 1, "author", "git_status").map(({ by, files }) => {
      return { by, files: files.slice(0, room.items).map(line), count: files.length };
    }),
    events: first(all.events, room.items, "event", "the files show their outcome").map(line),
    changedFiles: first(all.changedFiles, room.items, "changed file", "history").map(line),
    problems: first(all.problems, room.items + 1, "problem", "shown as these are mended").map((text) =>
      oneLine(text, 220),
    ),
  };
  const notes = all.notes.map((note) => oneLine(note, 200));
  if (missing.size === 0) return { ...overview, notes };
  return { ...overview, truncated: true, notes: [...notes, `Not shown: ${[...missing].join("; ")}.`] };
}

export function countsOf(tasks: readonly WholeTask[]): TaskCounts {
  const having = TASK_STATUSES.map((status) => [status, tasks.filter((task) => task.status === status).length]);
  const byStatus = Object.fromEntries(having) as Record<TaskStatus, number>;
  return { total: tasks.length, ready: tasks.filter(({ ready }) => ready).length, ...byStatus };
}
