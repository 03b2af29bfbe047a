// What cannot go on, or has gone wrong, until the owner acts.

import { groupBy } from "../base/collections.js";
import { isDashboardSignature, isRunLabel } from "../base/labels.js";
import { type Board, isActive, type Task } from "./board.js";
import { isForOwner } from "./claims/agents.js";
import type { LandingAttempt } from "./landing/attempt-log.js";
import { taskVersionOf } from "./landing/proposal.js";
import { SUBMITTED } from "./operations/review.js";
import type { Project } from "./project.js";
import { timestamp } from "./record/ids.js";
import type { Run } from "./runs/run-table.js";
import type { Note, Question } from "./views.js";
import { BLOCKED, reasonIn } from "./wording.js";

/** The most urgent first. `landing` and `run` are ones that failed, and `stopped` is an agent that let its claim lapse. */
const KINDS = ["question", "review", "blocked", "landing", "run", "stopped"] as const;

export interface Need {
  readonly kind: (typeof KINDS)[number];
  /** Of the question, or else of the task. */
  readonly id: string;
  readonly taskId: string | null;
  /** Who asked, submitted, failed or stopped, and when, as far as that is known. */
  readonly by: string | null;
  readonly time: string | null;
  /** The question, the summary of the work, or the reason. */
  readonly text: string;
  readonly question?: Question;
  /** Why the task's last landing failed, if nothing has happened to it since. */
  readonly failure?: string | undefined;
  /** The task's last run. */
  readonly runId?: number | undefined;
}

type Cause = Pick<Need, "kind" | "by" | "time" | "text">;

const isSince = ({ time }: Note, moment: number): boolean => time !== null && time >= timestamp(moment);

/** By task, the landings that failed while nothing has happened to the task since. */
function failedLandings({ landings }: Project, board: Board): Map<string, LandingAttempt> {
  const failed = landings.attempts
    .all()
    .filter(
      ({ taskId, failure, taskVersion }) => failure !== undefined && taskVersion === taskVersionOf(board, taskId),
    );
  return new Map(failed.map((attempt) => [attempt.taskId, attempt]));
}

/** All that needs the owner: the most urgent kind first, and each task once. It reads no file and starts no git. */
export function needsOf(project: Project, board: Board): Need[] {
  const questions = board.openQuestions
    .filter(({ to }) => isForOwner(to))
    .map((question): Need => {
      const { id, taskId, from: by, question: text } = question;
      return { kind: "question", id, taskId, by, time: null, text, question };
    });
  // A question comes before all else on its task, and one that is being checked may yet land.
  const passedOver = new Set([...questions, ...project.landings.queue.list()].map(({ taskId }) => taskId));
  const runs = groupBy(project.runs.all(), ({ taskId }) => taskId);
  const failures = failedLandings(project, board);
  const hasReviewer = project.runs.hasReviewer();

  const ofTasks = board.openTasks.flatMap((task): Need[] => {
    if (passedOver.has(task.id)) return [];
    const [latest] = runs.get(task.id) ?? [];
    const run = latest && project.runs.settled(latest);
    if (run !== undefined && run.outcome === undefined && task.status !== "blocked") return [];
    const failed = failures.get(task.id);
    const isForReviewer = hasReviewer && !(run?.job === "review" && run.wasLast);
    const cause =
      task.status === "review"
        ? !isForReviewer && submissionOf(board, task)
        : (blockage(board, task) ??
          (run && failedRun(project, board, task, run)) ??
          lapse(project, board, task) ??
          (failed && failedLanding(task, failed)));
    return cause ? [{ ...cause, id: task.id, taskId: task.id, failure: failed?.failure, runId: run?.id }] : [];
  });
  return [...questions, ...ofTasks].toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

/** Who submitted a task that is in review, with their summary and the last note since. */
export function submissionOf(board: Board, { id, notes }: Task): Cause {
  const last = board.checkpointsOf(id).at(-1);
  const signed = last ?? notes.findLast(({ text }) => text === SUBMITTED);
  const by = signed?.author ?? board.lastClaimOn(id)?.agent ?? null;
  const since = last?.time ?? "";
  const note = notes.findLast(({ text, time }) => text !== SUBMITTED && (time ?? since) >= since);
  const text = [last?.summary, note && `${note.author ?? "A note"}: ${note.text}`].filter(Boolean).join("\n\n");
  return { kind: "review", by, time: signed?.time ?? null, text };
}

function blockage(board: Board, task: Task): Cause | undefined {
  if (board.statusOf(task) !== "blocked") return undefined;
  // A checkpoint puts its remarks after its reason, at the same time.
  const last = task.notes.at(-1);
  const note = task.notes.findLast(({ text, time }) => time === last?.time && text.startsWith(BLOCKED)) ?? last;
  const { author: by = null, time = null, text = "" } = note ?? {};
  return { kind: "blocked", by, time, text: reasonIn(text) };
}

function failedLanding({ notes }: Task, { agent, time }: LandingAttempt): Cause | undefined {
  const isAdvised = notes.some((note) => isDashboardSignature(note.author) && isSince(note, time));
  return isAdvised ? undefined : { kind: "landing", by: agent, time: timestamp(time), text: "" };
}

/** A run that left its task unfinished, unless someone has seen to the task since. */
function failedRun({ runs }: Project, board: Board, task: Task, run: Run): Cause | undefined {
  const { agent, outcome, reason = "", started, ended = started, wasLast } = run;
  const isLeft = outcome === "failed" || outcome === "stepped aside" || (outcome === "stopped" && !runs.isWatched(run));
  const isSeenTo =
    (board.lastClaimOn(task.id)?.agent ?? agent) !== agent ||
    task.notes.some((note) => !isRunLabel(note.author) && isSince(note, ended));
  return isLeft && !wasLast && !isSeenTo ? { kind: "run", by: agent, time: timestamp(ended), text: reason } : undefined;
}

function lapse({ claims }: Project, board: Board, task: Task): Cause | undefined {
  const claim = board.lastClaimOn(task.id);
  if (claim?.state !== "lapsed" || !isActive(task)) return undefined;
  const text = board.checkpointsOf(task.id).at(-1)?.summary ?? "";
  return { kind: "stopped", by: claim.agent, time: timestamp(claims.activeAt(claim)), text };
}
