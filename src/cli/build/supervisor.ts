import { rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunJob } from "../../base/caller.js";
import { MINUTE, SECOND } from "../../base/clock.js";
import { describeSpan } from "../../base/duration.js";
import { BatonError, messageOf } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { listSome, showName } from "../../base/wording.js";
import type { Board, Task } from "../../project/board.js";
import { namesMatcher } from "../../project/claims/agents.js";
import { describeProblem } from "../../project/record/format.js";
import type { Run } from "../../project/runs/run-table.js";
import { nameTask } from "../../project/wording.js";
import type { RunServer } from "../wiring/last-address.js";
import type { Approvals } from "./approvals.js";
import type { Client } from "./client.js";
import type { Display } from "./display.js";
import { RateLimit, SteppedAside } from "./obstacles.js";
import { briefOf } from "./prompt.js";
import { carryOut, type Finish, type RunParts, scratchOf } from "./run.js";
import type { ServerFinder } from "./server.js";
import { nextAttempt, settle } from "./settle.js";
import { failed, stopped } from "./watch.js";

export interface SupervisorParts extends Omit<RunParts, "stopping"> {
  readonly watcher: string;
  readonly servers: ServerFinder;
  readonly display: Display;
  readonly approvals: Approvals | undefined;
  readonly parallel: number;
  readonly attempts: number;
  readonly once: boolean;
}

interface Candidate {
  readonly job: RunJob;
  readonly client: Client;
  readonly task: Task;
  readonly attempt: number;
}

/** With `--once`, how long a landing that stepped aside is waited for. */
const PATIENCE_MS = 30 * SECOND;
const RETRY_MS = MINUTE;
const STEP_MS = 250;

/** Starts a run for each task that is ready, as far as there is room. All that must outlast it is in the run table. */
export class Supervisor {
  /** The runs that have ended, in that order. */
  readonly ended: Run[] = [];
  /** What ended the build before its time. */
  failure: BatonError | undefined;
  private readonly underWay = new Set<Promise<void>>();
  private readonly stopping = new AbortController();
  private readonly rateLimits = new Map<string, RateLimit>();
  private readonly steppedAside: SteppedAside;
  /** By task, until when it is left alone after Baton itself could not take it or give it back. */
  private readonly setAside = new Map<string, number>();

  constructor(private readonly parts: SupervisorParts) {
    this.steppedAside = new SteppedAside(parts.baton.project);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { baton, display, once, watcher } = this.parts;
    while (!signal.aborted && this.failure === undefined) {
      // A folder that is away, or a store that is busy, may be back in a moment.
      const hasWork = await this.step().catch((error: unknown) => {
        display.hold(messageOf(error));
        if (once && this.underWay.size === 0) throw error;
        return true;
      });
      if (once && !hasWork && this.underWay.size === 0) break;
      display.refresh(() => baton.project.runs.underWay().filter((run) => run.watcher === watcher));
      await sleep(STEP_MS);
    }
    this.stopping.abort();
    await Promise.all(this.underWay);
  }

  /** Says whether anything is under way or still to be started. */
  private async step(): Promise<boolean> {
    const { baton, watcher, servers, display, approvals, parallel } = this.parts;
    const { project } = baton;
    // Taken before the board, which a run that ends later may yet change.
    const wasBusy = this.underWay.size > 0;
    const endedBefore = new Set(project.runs.all().flatMap(({ id, ended }) => (ended === undefined ? [] : id)));
    const { board } = await project.snapshot();
    for (const orphan of project.runs.adopt(watcher)) this.follow(orphan, () => this.recover(orphan));
    await this.steppedAside.refresh(board);

    const problem = board.problems.find(({ blocking }) => blocking);
    if (problem !== undefined)
      throw new BatonError("CONFLICT", `No run can start. ${describeProblem(problem)}`, "Mend that line.");
    const isPaused = project.pause.since !== undefined;
    const server = isPaused ? undefined : await servers.current();
    display.hold(
      isPaused ? "The workspace is paused." : server ? undefined : "The server has stopped. Waiting for it.",
    );
    if (this.underWay.size >= parallel) return true;

    let hasWork = wasBusy;
    for (const candidate of this.candidates(board, endedBefore)) {
      const { job, task, client } = candidate;
      const waited = this.steppedAside.waitOf(task.id);
      if (waited !== undefined || server === undefined || Date.now() < this.rateLimitOf(client).until) {
        hasWork ||= waited === undefined || waited < PATIENCE_MS;
        continue;
      }
      const brief = (): string => briefOf(board, task, job);
      const isApproved = approvals ? approvals.of(board, task, job, brief) : true;
      hasWork ||= isApproved !== false;
      if (isApproved) this.start(candidate, brief(), server);
      if (this.underWay.size >= parallel) break;
    }
    return hasWork;
  }

  /** Reviews come first, since they free other tasks. */
  private *candidates(board: Board, endedBefore: ReadonlySet<number>): Generator<Candidate> {
    const { baton, clients, attempts } = this.parts;
    for (const job of ["review", "build"] as const) {
      const client = clients[job];
      if (client === undefined) continue;
      const isOurs = namesMatcher(["builder", client.name]);
      const tasks =
        job === "build"
          ? board.findReady(true).filter(({ assignee }) => isOurs(assignee))
          : board.tasks.filter(
              ({ id, status }) => status === "review" && !board.liveClaimOn(id) && !board.openQuestionOn(id),
            );
      for (const task of tasks.filter(({ id }) => (this.setAside.get(id) ?? 0) < Date.now())) {
        const earlier = baton.project.runs.of(task.id);
        const attempt = nextAttempt(earlier, job);
        // A run that has ended since the board was read may have changed the task.
        const isTaken = earlier.some(({ id }) => !endedBefore.has(id));
        if (!isTaken && (job === "build" || attempt <= attempts)) yield { job, client, task, attempt };
      }
    }
  }

  private start({ job, client, task, attempt }: Candidate, brief: string, server: RunServer): void {
    const { baton, watcher, display, attempts } = this.parts;
    const begun = baton.project.runs.begin({ job, taskId: task.id, client: client.name, attempt, watcher });
    if (begun === undefined) return;
    const { run } = begun;
    display.line(`${nameTask(task)}: ${run.agent} starts to ${job} it, attempt ${attempt} of ${attempts}.`);
    this.follow(run, async () => {
      const finish = await carryOut(
        { ...this.parts, stopping: this.stopping.signal },
        { ...begun, client, task, brief, server },
      ).catch((error: unknown) => {
        this.setAside.set(task.id, Date.now() + RETRY_MS);
        return { ending: stopped(`It could not be taken. ${messageOf(error)}`), logEnd: "" };
      });
      return this.withObstacle(client, finish);
    });
  }

  private withObstacle(client: Client, finish: Finish): Finish {
    const { obstacle, reason } = finish.ending;
    const limit = this.rateLimitOf(client);
    if (obstacle === "signed out")
      this.failure = new BatonError(
        "UNAVAILABLE",
        `${client.name} is signed out.`,
        "Sign in, and start baton build again.",
      );
    if (obstacle !== "rate limit") {
      limit.inARow = 0;
      return finish;
    }
    limit.meet(finish.resetsAt);
    if (limit.inARow > LIMITS.freeRateLimits) return { ...finish, ending: failed(reason) };
    return { ...finish, ending: stopped(`${reason} Runs wait for ${describeSpan(limit.until - Date.now())}.`) };
  }

  private async recover(orphan: Run): Promise<Finish> {
    await rm(scratchOf(orphan), { recursive: true, force: true });
    return { ending: stopped("Its baton build was killed."), logEnd: "" };
  }

  /** Holds a place until the run has ended and its task is settled. */
  private follow(run: Run, work: () => Promise<Finish>): void {
    const { baton, display, attempts } = this.parts;
    const { runs, events } = baton.project;
    const follow = async (): Promise<void> => {
      const finish = await work();
      const ended = await settle(baton, run, { ...finish, attempts }).catch((error: unknown) => {
        // Without a record of its failure the task would start again and again.
        this.setAside.set(run.taskId, Infinity);
        return runs.end(run, {
          outcome: finish.ending.outcome,
          reason: `${finish.ending.reason} The plan could not be updated: ${messageOf(error)}`,
        });
      });
      const files = ended.outcome === "stepped aside" ? ended.refusal?.inTheWay : undefined;
      if (files !== undefined) {
        this.steppedAside.add(run.taskId, files);
        events.addStuck(
          run.taskId,
          `${run.taskId} cannot land while these are uncommitted or claimed in the project's folder: ${listSome(files.map(showName))}.`,
        );
      }
      this.ended.push(ended);
      display.ended(ended);
    };
    const following = follow()
      .catch((error: unknown) => {
        this.failure = new BatonError(
          "IO_FAILED",
          `The end of ${run.agent} could not be recorded: ${messageOf(error)}`,
          "Run `baton doctor`.",
        );
      })
      .finally(() => this.underWay.delete(following));
    this.underWay.add(following);
  }

  private rateLimitOf({ name }: Client): RateLimit {
    const limit = this.rateLimits.get(name) ?? new RateLimit();
    this.rateLimits.set(name, limit);
    return limit;
  }
}
