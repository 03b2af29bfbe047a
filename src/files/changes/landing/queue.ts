import type { Request } from "../planning/planner.js";
import { Batch, type BatchParts, type Job, type Outcome } from "./batch.js";

/** Bounds how long one hold of the lock keeps other processes waiting. */
const MOST_JOBS_AT_ONCE = 64;

/** Runs work under the write lock, after recovery. */
export type Hold = (work: () => Promise<void>) => Promise<void>;

/** Requests that wait for the lock. Those that arrive while one batch lands make up the next. */
export class Queue {
  private readonly jobs = new Set<Job>();
  private running: Promise<void> | undefined;

  constructor(
    private readonly parts: BatchParts,
    private readonly hold: Hold,
  ) {}

  submit<T>(request: Request<T>): Promise<Outcome<T>> {
    const { signal } = request.call;
    signal.throwIfAborted();
    const { promise, job } = jobFor(request);
    const giveUp = (): void => {
      if (this.jobs.delete(job)) job.reject(signal.reason);
    };
    signal.addEventListener("abort", giveUp);
    this.jobs.add(job);
    this.running ??= this.run();
    return promise.finally(() => signal.removeEventListener("abort", giveUp));
  }

  async drain(): Promise<void> {
    await this.running;
  }

  private async run(): Promise<void> {
    do {
      await this.hold(() => this.runBatch()).catch((error: unknown) => {
        for (const job of this.jobs) job.reject(error);
        this.jobs.clear();
      });
    } while (this.jobs.size > 0);
    this.running = undefined;
  }

  private async runBatch(): Promise<void> {
    const batch = new Batch(this.parts);
    let taken = 0;
    for (const job of this.jobs) {
      this.jobs.delete(job);
      await batch.add(job);
      if (++taken === MOST_JOBS_AT_ONCE) break;
    }
    await batch.land();
  }
}

function jobFor<T>(request: Request<T>): { promise: Promise<Outcome<T>>; job: Job } {
  let job!: Job;
  const promise = new Promise<Outcome<T>>((resolve, reject) => {
    job = { request, resolve: (outcome) => resolve(outcome as Outcome<T>), reject };
  });
  return { promise, job };
}
