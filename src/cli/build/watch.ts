// Decides when a run has to end, and why.
import { SECOND } from "../../base/clock.js";
import { describeSpan } from "../../base/duration.js";
import { LIMITS } from "../../base/limits.js";
import { isLiving } from "../../base/process/start-program.js";
import type { Board } from "../../project/board.js";
import type { Project } from "../../project/project.js";
import { isAtWork } from "../../project/runs/rights.js";
import { callerOf, type Run } from "../../project/runs/run-table.js";
import { oneLine } from "../../project/wording.js";
import type { ClientProcess } from "./client-process.js";
import { NOT_STARTED, TRY_LATER } from "./command.js";
import { type Ending, failed, stopped } from "./ending.js";
import type { Hindrance } from "./hindrance.js";
import type { RunLog } from "./run-log.js";

export interface RunLimits {
  readonly timeoutMs: number;
  readonly maxCost: number | undefined;
}

export interface RunWatchParts {
  readonly project: Project;
  readonly process: ClientProcess;
  readonly log: RunLog;
  readonly limits: RunLimits;
  readonly hindrance: Hindrance;
  readonly serverPid: number;
  readonly stopping: AbortSignal;
}

export const isLanding = ({ landings }: Project, { taskId }: Run): boolean =>
  landings.queue.list().some((landing) => landing.taskId === taskId);

export const questionOf = (board: Board, { agent }: Run): string | undefined =>
  board.openQuestions.find(({ from }) => from === agent)?.id;

/** Its times are those of the monotonic clock, so that a laptop's sleep is neither a stall nor time spent. */
export class Watch {
  private readonly started = performance.now();
  private activeAt = this.started;
  private signsOfLife = "";
  private action: string | undefined;
  private graceEnds = Infinity;

  constructor(
    private readonly parts: RunWatchParts,
    private run: Run,
  ) {}

  async untilEnd(): Promise<Ending> {
    const { project, process, log, hindrance, serverPid, stopping } = this.parts;
    for (let ending: Ending | undefined; ;) {
      const { board } = await project.longPolls.poll();
      const isQueued = isLanding(project, this.run);
      this.record(isQueued);
      this.renewLease(board);
      await log.save();
      if (stopping.aborted) return stopped("baton build was stopped.");
      if (this.run.stoppedBy !== undefined) return stoppedByOwner(this.run);
      const hindered = await hindrance();
      if (hindered !== undefined) return stopped(hindered);
      if (!isLiving(serverPid)) return stopped("The server stopped.", "no server");

      ending ??= this.pastLimit() ?? endingOf(process, this.run) ?? (await this.needless(board)) ?? this.stall(board);
      if (ending === undefined) continue;
      // A landing outlasts its call and its client, and has a time limit of its own. It needs the run's credential.
      if (isQueued) await process.stop();
      else return ending;
    }
  }

  private record(isQueued: boolean): void {
    const { project, process, log } = this.parts;
    const { action, cost } = process.reported;
    this.run = project.runs.current(this.run);
    if (cost !== this.run.cost) this.run = project.runs.update(this.run, { cost });
    if (action !== undefined && action !== this.action)
      this.run = project.runs.update(this.run, { action: oneLine(log.masked(action), 200) });
    this.action = action;
    const signs = `${process.outputs} ${this.run.calls}`;
    if (isQueued || signs !== this.signsOfLife) this.activeAt = performance.now();
    this.signsOfLife = signs;
  }

  /** Output renews it, as calls and writes in the worktree do by themselves. */
  private renewLease(board: Board): void {
    const { claims, clock } = this.parts.project;
    const claim = board.ownClaimOn(this.run.taskId, callerOf(this.run));
    const quiet = performance.now() - this.activeAt;
    const left = claims.leaseMs - quiet;
    if (claim && left > 0 && claim.expires < clock.now() + left / 2) claims.renew(claim, clock.now() - quiet);
  }

  private pastLimit(): Ending | undefined {
    const { maxCost = Infinity, timeoutMs } = this.parts.limits;
    if ((this.run.cost ?? 0) >= maxCost) return failed(`It reached its cost of $${maxCost}.`);
    return performance.now() - this.started > timeoutMs
      ? failed(`It passed its time of ${describeSpan(timeoutMs)}.`)
      : undefined;
  }

  /** A client that has handed its task on or asked gets a moment to end by itself. One that has lost its task gets none. */
  private async needless(shared: Board): Promise<Ending | undefined> {
    const { run } = this;
    const goesOn = (board: Board): boolean =>
      isAtWork(board, callerOf(run), run) && questionOf(board, run) === undefined;
    // The board that all runs share may be older than this run's claim.
    const board = goesOn(shared) ? shared : await this.parts.project.board();
    const now = performance.now();
    this.graceEnds = goesOn(board) ? Infinity : Math.min(this.graceEnds, now + LIMITS.runGraceSeconds * SECOND);
    if (this.graceEnds === Infinity) return undefined;
    const last = board.checkpointsOf(run.taskId).at(-1);
    const hasHandedOn = run.job === "review" || (last?.author === run.agent && last.status !== "in_progress");
    const mayEndByItself = (hasHandedOn || questionOf(board, run) !== undefined) && run.action !== "wait_for_handoff";
    return mayEndByItself && now < this.graceEnds ? undefined : stopped("It was no longer needed.");
  }

  private stall(board: Board): Ending | undefined {
    const { leaseMs } = this.parts.project.claims;
    const isQuiet = performance.now() - this.activeAt > leaseMs && board.heldBy(callerOf(this.run)) === undefined;
    return isQuiet ? failed(`It stalled: no output, call or edit for ${describeSpan(leaseMs)}.`) : undefined;
  }
}

/** A review that has failed for the last time is left to the owner. A builder's task is blocked by the stop itself. */
function stoppedByOwner({ job, stoppedBy }: Run): Ending {
  return (job === "review" ? failed : stopped)(`It was stopped by ${stoppedBy}.`);
}

function endingOf({ exit, reported }: ClientProcess, { calls }: Run): Ending | undefined {
  if (exit === undefined) return undefined;
  if (exit === TRY_LATER || reported.obstacle === "rate limit")
    return stopped("Its client met a rate limit.", "rate limit");
  if (reported.obstacle === "signed out") return stopped("Its client is signed out.", "signed out");
  if (!calls && NOT_STARTED.includes(exit))
    return stopped(
      `Its command, or one that it calls, did not start: ${reported.text ?? "it printed nothing"}.`,
      "no program",
    );
  return failed(
    `It ended with ${typeof exit === "number" ? `exit code ${exit}` : exit}, and had not finished the task.`,
  );
}
