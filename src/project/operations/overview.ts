import { LIMITS } from "../../base/limits.js";
import { count } from "../../base/wording.js";
import type { LeftBehind } from "../claims/task-work.js";
import {
  type Checkpoint,
  type Decision,
  type Directive,
  type QueuedLanding,
  type TaskCounts,
  type TaskSummary,
  type WholeTask,
} from "../views.js";
import { oneLine, shorten } from "../wording.js";

/** The most checkpoints or decisions that an overview shows. */
export const MOST_RECENT = 5;
export const MOST_TASKS = 25;

export interface ListedTask extends TaskSummary {
  readonly ready?: true;
  /** When its claim runs out. */
  readonly expires?: string;
  readonly verified?: boolean;
}

interface OverviewBase {
  readonly goal: string | null;
  readonly phase: string | null;
  readonly branch: string | null;
  /** What the folder holds, where it has no repository. */
  readonly contents?: string | undefined;
  readonly blueprint: string;
  /** The project's own instructions for agents. */
  readonly guides: readonly string[];
  readonly directives: readonly Directive[];
  /** The task that `next` is about. */
  readonly task?: WholeTask;
  readonly leftBehind?: LeftBehind;
  readonly counts: TaskCounts;
  readonly checkpoints: readonly Checkpoint[];
  readonly landings: readonly QueuedLanding[];
  /** What happened, and which files others changed, since the caller last looked. */
  readonly events: readonly string[];
  readonly changedFiles: readonly string[];
  readonly problems: readonly string[];
  readonly next: string;
  readonly since: number;
  readonly notes: readonly string[];
}

/** The overview before it is cut. In every list the most pressing or most recent comes first. */
export interface FullOverview extends OverviewBase {
  /** The first `MOST_TASKS`. */
  readonly tasks: readonly WholeTask[];
  readonly decisions: readonly Decision[];
  readonly uncommitted: readonly { readonly by: string; readonly files: readonly string[] }[];
}

/** The overview cut to fit a reply. A text that ends in … was cut. */
export interface Overview extends OverviewBase {
  readonly tasks: readonly ListedTask[];
  readonly decisions: readonly Pick<Decision, "id" | "title" | "decision">[];
  readonly uncommitted: readonly { readonly by: string; readonly files: readonly string[]; readonly count: number }[];
  readonly truncated?: true;
}

interface OverviewLimits {
  readonly tasks: number;
  /** For every other list. */
  readonly items: number;
  /** Characters for a title or a summary. */
  readonly line: number;
  /** Characters for the goal, a directive or a task's details. */
  readonly prose: number;
}

/** Tried in order until the overview fits. What tells an agent what to do is the last to shrink. */
const LIMIT_STEPS: readonly OverviewLimits[] = [
  { tasks: MOST_TASKS, items: 8, line: 300, prose: 2_500 },
  { tasks: 14, items: 5, line: 200, prose: 2_000 },
  { tasks: 10, items: 4, line: 140, prose: 1_500 },
  { tasks: 8, items: 3, line: 110, prose: 1_000 },
  { tasks: 8, items: 3, line: 80, prose: 500 },
  { tasks: 6, items: 2, line: 70, prose: 300 },
  { tasks: 4, items: 1, line: 60, prose: 200 },
  { tasks: 2, items: 1, line: 30, prose: 80 },
];
const TIGHTEST_LIMITS: OverviewLimits = { tasks: 0, items: 0, line: 20, prose: 40 };
/** Room for the headings that the text form has and the structured form lacks. */
const MARGIN = 300;

export function fitOverview(full: FullOverview): Overview {
  for (const limits of LIMIT_STEPS) {
    const overview = cutTo(full, limits);
    if (JSON.stringify(overview).length <= LIMITS.resumeCharacters - MARGIN) return overview;
  }
  return cutTo(full, TIGHTEST_LIMITS);
}

function cutTo(all: FullOverview, limits: OverviewLimits): Overview {
  const missing = new Set<string>();
  const first = <T>(list: readonly T[], most: number, name: string, where: string, total = list.length): T[] => {
    if (total > most) missing.add(`${count(total - most, `more ${name}`)} (${where})`);
    return list.slice(0, most);
  };
  const prose = (text: string, what: string, length = limits.prose): string => {
    if (text.length > length) missing.add(`the rest of ${what}`);
    return shorten(text, length);
  };
  const line = (text: string): string => oneLine(text, limits.line);
  /** A list that says within itself how much of it is left out. */
  const some = (list: readonly string[]): string[] => {
    const shown = list.slice(0, limits.items).map(line);
    return list.length > limits.items ? [...shown, `… ${list.length - limits.items} more`] : shown;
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
      if (list.length > limits.items) missing.add(`the rest of ${rest}`);
      return list.slice(Math.max(0, list.length - limits.items));
    };
    return {
      ...task,
      ...summary(task),
      waitingOn: some(task.waitingOn),
      details: prose(task.details, rest),
      check: task.check && prose(task.check, rest),
      notes: latest(task.notes).map((note) => ({ ...note, text: prose(note.text, rest, limits.prose / 2) })),
      questions: latest(task.questions).map((asked) => ({
        ...asked,
        question: line(asked.question),
        options: some(asked.options),
        answer: asked.answer && prose(asked.answer, rest, limits.prose / 2),
      })),
      commits: latest(task.commits).map(row),
    };
  };

  const recent = Math.min(limits.items, MOST_RECENT);
  const overview = {
    ...all,
    goal: all.goal && prose(all.goal, "the goal (PROJECT_STATE.md)"),
    phase: all.phase && line(all.phase),
    branch: all.branch && line(all.branch),
    blueprint: prose(all.blueprint, "the blueprint (PLAN_LOG.md)", Math.floor(limits.prose / 3)),
    directives: first(all.directives, limits.items + 1, "directive", "PROJECT_STATE.md").map((directive) => ({
      ...directive,
      text: prose(directive.text, "a directive (PROJECT_STATE.md)"),
    })),
    task: all.task && focus(all.task),
    leftBehind: all.leftBehind && {
      ...all.leftBehind,
      files: all.leftBehind.files.slice(0, limits.items * 2).map(line),
    },
    tasks: first(all.tasks, limits.tasks, "task", "PLAN_LOG.md, or resume with taskId", all.counts.total).map(
      (task) => ({
        ...summary(task),
        ready: task.ready || undefined,
        expires: task.claim?.expires,
        verified: task.verified ?? undefined,
      }),
    ),
    decisions: first(all.decisions, recent, "decision", "DECISIONS.md").map(({ id, title, decision }) => {
      return { id, title: line(title), decision: line(decision) };
    }),
    checkpoints: first(all.checkpoints, recent, "checkpoint", "CHECKPOINTS.md").map(row),
    landings: first(all.landings, limits.items + 1, "landing", "baton status"),
    uncommitted: first(all.uncommitted, limits.items + 1, "author", "git_status").map(({ by, files }) => {
      return { by, files: files.slice(0, limits.items).map(line), count: files.length };
    }),
    events: first(all.events, limits.items, "event", "the files show their outcome").map(line),
    changedFiles: first(all.changedFiles, limits.items, "changed file", "history").map(line),
    problems: first(all.problems, limits.items + 1, "problem", "shown as these are mended").map((text) =>
      oneLine(text, 220),
    ),
  };
  const notes = all.notes.map((note) => oneLine(note, 200));
  if (missing.size === 0) return { ...overview, notes };
  return { ...overview, truncated: true, notes: [...notes, `Not shown: ${[...missing].join("; ")}.`] };
}
