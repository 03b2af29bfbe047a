import { rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunJob } from "../../base/caller.js";
import { SECOND } from "../../base/clock.js";
import { describeSpan } from "../../base/duration.js";
import { BatonError, messageOf } from "../../base/errors.js";
import type { Board, Task } from "../../project/board.js";
import { namesMatcher } from "../../project/claims/agents.js";
import { describeProblem } from "../../project/record/format.js";
import type { Run } from "../../project/runs/run-table.js";
import { nameTask } from "../../project/wording.js";
import type { RunServer } from "../wiring/last-address.js";
import type { Approvals } from "./approvals.js";
import { entriesOf, isLeftToOwner, nextAttempt } from "./attempts.js";
import type { Client } from "./client.js";
import type { Display } from "./display.js";
import { type Ending, failed, stopped } from "./ending.js";
import { Backoff, SteppedAside } from "./obstacles.js";
import { briefOf } from "./prompt.js";
import { carryOut, type Finish, type RunParts, scratchOf } from "./run.js";
import type { ServerFinder } from "./server.js";
import { settle } from "./settle.js";

export interface SupervisorParts extends Omit<RunParts, "stopping"> {
  readonly watcher: string;
  readonly servers: ServerFinder;
  readonly display: Display;
  readonly approvals: Approvals | undefined;
  /** The runs under way in all the projects that are being built, of which there may be `parallel`. */
  readonly places: Set<unknown>;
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

/** With `--once`, how long a task that has met an obstacle is waited for. */
const PATIENCE_MS = 30 * SECOND;
const STEP_MS = 250;

/** Starts a run for each task that is ready, as far as there is room. All that must outlast it is in the run table. */
export class Supervisor {
  /** The runs that have ended, in that order. */
  readonly ended: Run[] = [];
  /** What ended the build before its time. */
  failure: BatonError | undefined;
  private readonly underWay = new Set<Promise<void>>();
  private readonly stopping = new AbortController();
  /** By client, and by task. */
  private readonly backoff = new Backoff();
  private readonly steppedAside: SteppedAside;

  constructor(private readonly parts: SupervisorParts) {
    this.steppedAside = new SteppedAside(parts.baton.project);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { display, once } = this.parts;
    while (!signal.aborted && this.failure === undefined) {
      // A folder that is away, or a store that is busy, may be back in a moment.
      const hasWork = await this.step().catch((error: unknown) => {
        display.hold(messageOf(error));
        if (once && this.underWay.size === 0) throw error;
        return true;
      });
      if (once && !hasWork && this.underWay.size === 0) break;
      await sleep(STEP_MS);
    }
    this.stopping.abort();
    await Promise.all(this.underWay);
  }

  /** Says whether anything is under way or still to be started. */
  private async step(): Promise<boolean> {
    const { baton, watcher, servers, display, approvals, hindrance, places, parallel } = this.parts;
    const { project } = baton;
    // Taken before the board, which a run that ends later may yet change.
    const wasBusy = this.underWay.size > 0;
    const endedBefore = new Set(project.runs.all().flatMap(({ id, ended }) => (ended === undefined ? [] : id)));
    const { board } = await project.snapshot();
    for (const orphan of project.runs.adopt(watcher)) this.follow(orphan, () => this.recover(orphan));
    await this.steppedAside.refresh(board);
    display.refresh(board, () => project.runs.underWay().filter((run) => run.watcher === watcher));

    const problem = board.problems.find(({ blocking }) => blocking);
    if (problem !== undefined)
      throw new BatonError("CONFLICT", `No run can start. ${describeProblem(problem)}`, "Mend that line.");
    const hindered = await hindrance();
    const server = hindered ? undefined : await servers.current();
    display.hold(server ? undefined : `${hindered ?? "The server has stopped."} No run starts until that changes.`);
    if (places.size >= parallel) return true;

    let hasWork = wasBusy;
    for (const candidate of this.candidates(board, endedBefore)) {
      const { job, task, client } = candidate;
      const waited = this.steppedAside.waitOf(task.id);
      const pause = this.backoff.msLeft(task.id);
      if (waited !== undefined || pause > 0 || server === undefined || this.backoff.msLeft(client.name) > 0) {
        hasWork ||= Math.max(waited ?? 0, pause) < PATIENCE_MS;
        continue;
      }
      const isApproved = approvals ? approvals.of(baton.entry.name, board, task, job) : true;
      hasWork ||= isApproved !== false;
      if (isApproved) this.start(candidate, board, server);
      if (places.size >= parallel) break;
    }
    return hasWork;
  }

  /** Reviews come first, since they free other tasks. */
  private *candidates(board: Board, endedBefore: ReadonlySet<number>): Generator<Candidate> {
    const { baton, clients } = this.parts;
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
      for (const task of tasks) {
        const earlier = baton.project.runs.of(task.id);
        const attempt = nextAttempt(earlier, job);
        // A run that has ended since the board was read may have changed the task.
        const isTaken = earlier.some(({ id }) => !endedBefore.has(id));
        if (!isTaken && (job === "build" || !isLeftToOwner(board, task, earlier))) yield { job, client, task, attempt };
      }
    }
  }

  private start({ job, client, task, attempt }: Candidate, board: Board, server: RunServer): void {
    const { baton, watcher, display, attempts } = this.parts;
    const fields = { job, taskId: task.id, client: client.name, attempt, watcher, entries: entriesOf(board, task) };
    const begun = baton.project.runs.begin(fields);
    if (begun === undefined) return;
    display.line(`${nameTask(task)}: ${begun.run.agent} starts to ${job} it, attempt ${attempt} of ${attempts}.`);
    const assignment = { ...begun, client, task, brief: briefOf(board, task, job), server };
    this.follow(begun.run, async () => {
      const finish = await carryOut({ ...this.parts, stopping: this.stopping.signal }, assignment).catch(
        (error: unknown): Finish => ({
          ending: stopped(`It could not be taken. ${messageOf(error)}`, "no claim"),
          logEnd: "",
        }),
      );
      return { ...finish, ending: this.afterObstacle(begun.run, finish) };
    });
  }

  /** Holds back what would only meet the same obstacle. After too many in a row, a run counts as failed. */
  private afterObstacle({ client, taskId }: Run, { ending, resetsAt }: Finish): Ending {
    const { obstacle, reason } = ending;
    if (obstacle === "signed out")
      this.failure = new BatonError("UNAVAILABLE", `${client} is signed out.`, "Sign in, and start baton build again.");
    if (obstacle === "no program")
      this.failure = new BatonError(
        "UNAVAILABLE",
        reason,
        "Make it executable, quote a path with spaces, and give the full path, since it runs in a task's worktree.",
      );
    if (obstacle === "no server" && !this.backoff.isFree(taskId)) return failed(reason);
    if (obstacle !== "rate limit") {
      this.backoff.reset(client);
      return ending;
    }
    const isFree = this.backoff.isFree(client);
    this.backoff.meet(client, resetsAt);
    return isFree
      ? { ...ending, reason: `${reason} Runs wait for ${describeSpan(this.backoff.msLeft(client))}.` }
      : failed(reason);
  }

  private async recover(orphan: Run): Promise<Finish> {
    await rm(scratchOf(orphan), { recursive: true, force: true });
    return { ending: stopped("Its baton build was killed."), logEnd: "" };
  }

  /** Holds a place until the run has ended and its task is settled. */
  private follow(run: Run, work: () => Promise<Finish>): void {
    const sets = [this.underWay, this.parts.places];
    const following = work()
      .then((finish) => this.conclude(run, finish))
      .catch((error: unknown) => {
        const message = `The end of ${run.agent} could not be recorded: ${messageOf(error)}`;
        this.failure = new BatonError("IO_FAILED", message, "Run `baton doctor`.");
      })
      .finally(() => sets.forEach((set) => set.delete(following)));
    for (const set of sets) set.add(following);
  }

  private async conclude(run: Run, finish: Finish): Promise<void> {
    const { baton, display, attempts, hindrance } = this.parts;
    const { runs, events } = baton.project;
    const { taskId } = run;
    const settling = {
      ...finish,
      attempts,
      hindrance,
      mayStepAside: this.backoff.isFree(taskId),
      stopping: this.stopping.signal,
    };
    let isRecorded = true;
    const ended = await settle(baton, run, settling).catch((error: unknown) => {
      isRecorded = false;
      const { outcome, reason } = finish.ending;
      return runs.end(run, { outcome, reason: `${reason} The plan could not be updated: ${messageOf(error)}` });
    });

    const { obstacle } = finish.ending;
    const files = ended.outcome === "stepped aside" ? ended.refusal?.inTheWay : undefined;
    if (files !== undefined) this.steppedAside.add(taskId, files);
    const isStuck = files !== undefined || obstacle === "no claim" || !isRecorded;
    if (!isStuck && obstacle !== "no server") this.backoff.reset(taskId);
    else if (this.backoff.meet(taskId) === 1 && isStuck)
      events.addStuck(taskId, `${taskId} cannot go on. ${ended.reason}`);
    this.ended.push(ended);
    display.ended(ended);
  }
}
