// Judges a run that has ended by its task's state, since clients exit with 0 whatever happened, and gives the task back.
import { count } from "../../base/wording.js";
import { type Board, isActive } from "../../project/board.js";
import { statusIfAny } from "../../project/git/uncommitted.js";
import { isAtWork, SENT_BACK } from "../../project/runs/rights.js";
import { BUILD, callerOf, type Run } from "../../project/runs/run-table.js";
import { serverCall } from "../../project/server-call.js";
import { BLOCKED, nameTask, oneLine } from "../../project/wording.js";
import { checkpoint } from "../../tools/handoff/checkpoint.js";
import { updatePlan } from "../../tools/handoff/update-plan.js";
import type { Server } from "../wiring/server.js";
import { nextAttempt } from "./attempts.js";
import { killDescendants } from "./client-process.js";
import { removeMountPoints } from "./clients/shell.js";
import { causeOf, type Ending, failed, inFull, stopped } from "./ending.js";
import type { Hindrance } from "./hindrance.js";
import { callFor } from "./run.js";
import { isLanding, questionOf } from "./watch.js";

export interface Settling {
  readonly ending: Ending;
  /** The end of the run's log. */
  readonly logEnd: string;
  readonly attempts: number;
  /** Whether a landing that stepped aside still uses no attempt. */
  readonly mayStepAside: boolean;
  readonly hindrance: Hindrance;
  readonly stopping: AbortSignal;
}

export async function settle(baton: Server, given: Run, settling: Settling): Promise<Run> {
  const { project } = baton;
  const { runs } = project;
  runs.revoke(given);
  await killDescendants(given.marker);
  // With its credential gone, a landing of its own ends at once, one way or the other.
  while (isLanding(project, given) && !settling.stopping.aborted) await project.longPolls.poll();
  await project.workingCopy.changes.recover();

  const run = runs.current(given);
  const board = await project.board();
  const isHeld = isAtWork(board, callerOf(run), run);
  const hasNewAnswer = (await project.news.unheard(callerOf(run))).some(({ event }) => event.kind === "answer");
  const unheld = (): Ending => (settling.ending.obstacle === "no claim" ? settling.ending : handedOn(board, run));
  const { outcome, reason } = isHeld ? unfinished(board, run, settling, hasNewAnswer) : unheld();
  // A submission is its builder's attempt, whichever reviewer sends it back.
  const attempt = outcome === "sent back" ? nextAttempt(runs.of(run.taskId), "build") : run.attempt;
  const wasLast = (outcome === "failed" || outcome === "sent back") && attempt >= settling.attempts;
  const summary = wasLast ? `${count(attempt, "attempt")} failed. ${reason}` : `Attempt ${attempt} ended. ${reason}`;

  try {
    await project.worktrees.ifPresent(run.taskId, ({ workspace }) => removeMountPoints(workspace.root));
    const mustWrite = outcome === "failed" || wasLast;
    while (mustWrite && (await settling.hindrance()) && !settling.stopping.aborted) await project.longPolls.poll();
    if (outcome === "failed") await noteFailure(baton, run, reason, settling.logEnd);
    // Otherwise it stays in the worktree, which belongs to the task.
    if (isHeld && run.job === "build" && !(await settling.hindrance())) await saveWork(baton, run, summary, wasLast);
    if (wasLast) await giveUp(baton, run, summary);
  } finally {
    if (run.job === "build") giveBack(baton, run);
  }
  return runs.end(run, { outcome, reason, wasLast });
}

function unfinished(board: Board, run: Run, { ending, mayStepAside }: Settling, hasNewAnswer: boolean): Ending {
  const question = questionOf(board, run);
  if (question !== undefined) return { outcome: "asked", reason: `It waits for the answer to ${question}.` };
  if (hasNewAnswer) return { outcome: "asked", reason: "It has an answer to go on with." };
  const hasSteppedAside = mayStepAside && ending.outcome === "failed" && run.refusal?.inTheWay !== undefined;
  if (hasSteppedAside) return { outcome: "stepped aside", reason: run.refusal.message };
  return ending.outcome === "failed" && run.refusal ? failed(causeOf(run.refusal) + ending.reason) : ending;
}

function handedOn(board: Board, run: Run): Ending {
  const task = board.find(run.taskId);
  if (task?.status === "done" || task?.status === "review") {
    const { verified } = board.whole(task);
    return { outcome: task.status, reason: verified === null ? "" : verified ? "Verified." : "Unverified." };
  }
  const own = task?.notes.findLast(
    ({ author, text }) => author === run.agent && (run.job === "build" || text.startsWith(SENT_BACK)),
  );
  if (task?.status === "blocked") return { outcome: "blocked", reason: oneLine(own?.text ?? "", 1_000) };
  if (run.job === "review" && own !== undefined) return { outcome: "sent back", reason: oneLine(own.text, 1_000) };
  return stopped(
    run.job === "review"
      ? "The task has left review, as for a conflict."
      : "Someone else has taken or changed the task.",
  );
}

async function noteFailure(baton: Server, run: Run, reason: string, logEnd: string): Promise<void> {
  const parts = [inFull({ ...run, reason }), logEnd && `The end of its log:\n${logEnd}`];
  await callFor(baton, run, updatePlan, { tasks: [{ id: run.taskId, note: parts.filter(Boolean).join("\n\n") }] });
}

async function saveWork(baton: Server, run: Run, summary: string, blocks: boolean): Promise<void> {
  const { worktrees, log } = baton.project;
  const { taskId } = run;
  const view = await worktrees.ifPresent(taskId, ({ git }) => statusIfAny(git, serverCall("checkpoint")));
  if (!blocks && !view?.status?.files.length) return;
  await callFor(baton, run, checkpoint, { taskId, summary, status: blocks ? "blocked" : "in_progress" }).catch(
    (error: unknown) => log.warn({ err: error, taskId }, "A run's work could not be committed"),
  );
}

async function giveUp(baton: Server, run: Run, summary: string): Promise<void> {
  const task = (await baton.project.board()).demand(run.taskId);
  if (task.status === "review")
    baton.project.events.addStuck(
      task.id,
      `${nameTask(task)} waits for your review, since its reviewer gave no verdict.`,
    );
  else if (isActive(task))
    await callFor(baton, run, updatePlan, { tasks: [{ id: task.id, status: "blocked", note: BLOCKED + summary }] });
}

/** Not through a tool, since that would be refused during a pause. */
function giveBack({ project }: Server, { taskId, agent }: Run): void {
  project.store.transaction(() => {
    const isOwn = project.claims.unendedOf(BUILD).some((claim) => claim.taskId === taskId && claim.agent === agent);
    if (isOwn) project.claims.end(taskId);
    project.worktrees.table.removeUser({ principal: BUILD.name, agent }, taskId);
  });
}
