// Decides when a run has to end, and why.
import { SECOND } from "../../base/clock.js";
import { LIMITS } from "../../base/limits.js";
import { isLiving } from "../../base/process/start-program.js";
import type { Board } from "../../project/board.js";
import type { Project } from "../../project/project.js";
import { isAtWork } from "../../project/runs/rights.js";
import { callerOf, type Run, type RunOutcome } from "../../project/runs/run-table.js";
import type { ClientProcess } from "./client-process.js";
import { TRY_LATER } from "./command.js";
import { describeSpan } from "../../base/duration.js";
import type { RunLog } from "./run-log.js";

export interface RunLimits {
  readonly timeoutMs: number;
  readonly maxCost: number | undefined;
}

/** What a run comes to unless it has handed its task on. */
export interface Ending {
  readonly outcome: RunOutcome;
  readonly reason: string;
  readonly obstacle?: "rate limit" | "signed out";
}

export interface Watched {
  readonly project: Project;
  readonly run: Run;
  readonly process: ClientProcess;
  readonly log: RunLog;
  readonly limits: RunLimits;
  readonly serverPid: number;
  readonly stopping: AbortSignal;
}

export const stopped = (reason: string): Ending => ({ outcome: "stopped", reason });
export const failed = (reason: string): Ending => ({ outcome: "failed", reason });

export const isLanding = ({ landings }: Project, { taskId }: Run): boolean =>
  landings.queue.list().some((landing) => landing.taskId === taskId);

export const questionOf = (board: Board, { agent }: Run): string | undefined =>
  board.openQuestions.find(({ from }) => from === agent)?.id;

/** Its times are those of the monotonic clock, so that a laptop's sleep is neither a stall nor time spent. */
export async function watch({
  project,
  process,
  log,
  limits,
  serverPid,
  stopping,
  ...given
}: Watched): Promise<Ending> {
  const { runs, claims, clock } = project;
  const started = performance.now();
  let { run } = given;
  let [activeAt, signs, action] = [started, "", ""];
  let graceEnds = Infinity;

  for (;;) {
    const { board } = await project.longPolls.poll();
    const now = performance.now();
    const { reported, outputs, exit } = process;
    await log.save();
    run = runs.current(run);
    if (reported.cost !== run.cost) run = runs.update(run, { cost: reported.cost });
    if (reported.action !== undefined && reported.action !== action)
      run = runs.update(run, { action: (action = reported.action) });

    if (stopping.aborted) return stopped("baton build was stopped.");
    if (project.pause.since !== undefined) return stopped("The owner paused the workspace.");
    if (!isLiving(serverPid)) return stopped("The server stopped.");

    const isQueued = isLanding(project, run);
    if (isQueued || signs !== `${outputs} ${run.calls}`) [activeAt, signs] = [now, `${outputs} ${run.calls}`];
    const isHeld = isAtWork(board, callerOf(run), run);
    const claim = isHeld && run.job === "build" ? board.lastClaimOn(run.taskId) : undefined;
    const leaseLeft = claims.leaseMs - (now - activeAt);
    if (claim && leaseLeft > 0 && claim.expires < clock.now() + leaseLeft / 2)
      claims.renew(claim, clock.now() - (now - activeAt));
    // A landing outlasts its call and its client, and has a time limit of its own.
    if (isQueued) continue;

    if (limits.maxCost !== undefined && (run.cost ?? 0) >= limits.maxCost)
      return failed(`It reached its cost of $${limits.maxCost}.`);
    if (exit !== undefined) return endingOf(process);
    const hasAsked = questionOf(board, run) !== undefined;
    graceEnds = isHeld && !hasAsked ? Infinity : Math.min(graceEnds, now + LIMITS.runGraceSeconds * SECOND);
    const isTakenAway =
      !isHeld && ["todo", "in_progress"].includes(board.find(run.taskId)?.status ?? "todo") && run.job === "build";
    if (now > graceEnds || isTakenAway || ((hasAsked || !isHeld) && run.action === "wait_for_handoff"))
      return stopped("It was no longer needed.");
    if (now - started > limits.timeoutMs) return failed(`It passed its time of ${describeSpan(limits.timeoutMs)}.`);
    // A write in the worktree renews the lease too.
    if (leaseLeft <= 0 && claim?.state !== "live")
      return failed(`It stalled: no output, call or edit for ${describeSpan(claims.leaseMs)}.`);
  }
}

function endingOf({ exit, reported }: ClientProcess): Ending {
  const obstacle = exit === TRY_LATER ? "rate limit" : reported.obstacle;
  if (obstacle !== undefined) {
    return {
      ...stopped(obstacle === "rate limit" ? "Its client met a rate limit." : "Its client is signed out."),
      obstacle,
    };
  }
  return failed(
    `It ended with ${typeof exit === "number" ? `exit code ${exit}` : exit}, and had not finished the task.`,
  );
}
