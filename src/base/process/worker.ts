import { Worker } from "node:worker_threads";
import { BatonError } from "../errors.js";
import { builtFile } from "../installation.js";
import { Semaphore } from "../semaphore.js";
import { count } from "../wording.js";
import type { JobReply, JobRequest, Jobs } from "./worker-jobs.js";

export interface WorkerOptions {
  /** The script that calls `serveJobs`, as a path within the build, such as `files/syntax/worker.js`. */
  readonly script: string;
  /** What a job is doing, as the subject of an error: "Converting the document". */
  readonly activity: string;
  /** What the caller should do when a job passes a limit. */
  readonly suggestion: string;
  /** The time for one job, counted from its turn. */
  readonly seconds: number;
  readonly memoryBytes: number;
  /** How long the thread waits for another job before it ends. */
  readonly idleSeconds?: number;
}

const MIB = 1024 * 1024;
const IDLE_SECONDS = 10;
const MEMORY_CHECK_MS = 25;

/**
 * Runs jobs in a thread, one at a time, each within a limit of time and memory. The thread starts on first use, never
 * keeps the process alive between jobs, and ends when idle. A job that is stopped takes only its thread with it.
 */
export class JobWorker<Served extends Jobs> {
  #thread: Worker | undefined;
  readonly #oneAtATime = new Semaphore(1);
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly options: WorkerOptions) {}

  /** Rejects with the job's own error, `TIMEOUT`, `TOO_LARGE`, or the signal's reason. */
  run<Name extends keyof Served & string>(
    name: Name,
    input: Parameters<Served[Name]>[0],
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Served[Name]>>> {
    const value = this.#oneAtATime.run(() => this.#runNow({ name, input }, signal), signal);
    return value as Promise<Awaited<ReturnType<Served[Name]>>>;
  }

  async #runNow(request: JobRequest, signal: AbortSignal | undefined): Promise<unknown> {
    signal?.throwIfAborted();
    clearTimeout(this.#idleTimer);
    const thread = (this.#thread ??= this.#start());
    let reply: JobReply;
    try {
      reply = await this.#exchange(thread, request, signal);
    } catch (error) {
      await this.#stop();
      throw error;
    }
    thread.unref();
    this.#idleTimer = setTimeout(() => void this.#stop(), (this.options.idleSeconds ?? IDLE_SECONDS) * 1000).unref();
    if ("value" in reply) return reply.value;
    const { code, message, suggestion, retryable, details } = reply.refusal;
    throw new BatonError(code, message, suggestion, { retryable, details });
  }

  #exchange(thread: Worker, request: JobRequest, signal: AbortSignal | undefined): Promise<JobReply> {
    const { seconds, memoryBytes } = this.options;
    let unwatch: (() => void) | undefined;
    return new Promise<JobReply>((resolve, reject) => {
      const onAbort = (): void => reject(signal?.reason);
      const onExit = (): void => reject(new Error(`${this.options.script} ended in the middle of a job`));
      const onError = (error: NodeJS.ErrnoException): void =>
        reject(error.code === "ERR_WORKER_OUT_OF_MEMORY" ? this.#outOfMemory() : error);
      const deadline = setTimeout(() => reject(this.#outOfTime()), seconds * 1000);
      // A thread's own limit leaves out buffers and WebAssembly, which show only in the size of the whole process.
      // The margin is for what other calls allocate meanwhile.
      const ceiling = process.memoryUsage.rss() + memoryBytes * 1.25;
      const gauge = setInterval(() => {
        if (process.memoryUsage.rss() > ceiling) reject(this.#outOfMemory());
      }, MEMORY_CHECK_MS);
      signal?.addEventListener("abort", onAbort);
      thread.on("message", resolve).on("error", onError).on("exit", onExit);
      unwatch = () => {
        clearTimeout(deadline);
        clearInterval(gauge);
        signal?.removeEventListener("abort", onAbort);
        thread.off("message", resolve).off("error", onError).off("exit", onExit);
      };
      thread.postMessage(request);
    }).finally(() => unwatch?.());
  }

  #start(): Worker {
    const thread = new Worker(builtFile(this.options.script), {
      env: {},
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: this.options.memoryBytes / MIB, maxYoungGenerationSizeMb: 8 },
    });
    const forget = (): void => {
      if (this.#thread === thread) this.#thread = undefined;
    };
    return thread.on("error", forget).on("exit", forget);
  }

  async #stop(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    await thread?.terminate();
  }

  #outOfTime(): BatonError {
    const { activity, seconds, suggestion } = this.options;
    const message = `${activity} took more than ${count(seconds, "second")} and was stopped.`;
    return new BatonError("TIMEOUT", message, suggestion, { retryable: false });
  }

  #outOfMemory(): BatonError {
    const { activity, memoryBytes, suggestion } = this.options;
    const message = `${activity} needed more than ${Math.round(memoryBytes / MIB)} MiB of memory and was stopped.`;
    return new BatonError("TOO_LARGE", message, suggestion);
  }
}
