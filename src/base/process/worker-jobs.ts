import { parentPort } from "node:worker_threads";
import { BatonError } from "../errors.js";

/** Functions of one argument. What goes in and comes out is copied between threads, so it must be plain data. */
export type WorkerJobs = Readonly<Record<string, (input: never) => unknown>>;

export interface JobRequest {
  readonly name: string;
  readonly input: unknown;
}

export type JobReply =
  | { readonly value: unknown }
  | { readonly refusal: Pick<BatonError, "code" | "message" | "suggestion" | "retryable" | "details"> };

/** An unexpected error that ended the thread, as a child process passes it on. */
export interface JobCrash {
  readonly crash: Pick<Error, "message" | "stack">;
}

/** A `BatonError` becomes a reply. Any other error is thrown on, to end a thread whose state can no longer be trusted. */
export async function replyOf(job: () => unknown): Promise<JobReply> {
  try {
    return { value: await job() };
  } catch (error) {
    if (!(error instanceof BatonError)) throw error;
    const { code, message, suggestion, retryable, details } = error;
    return { refusal: { code, message, suggestion, retryable, details } };
  }
}

/** Answers a `JobWorker`'s requests. A worker's script calls this once. */
export function serveJobs(jobs: WorkerJobs): void {
  const port = parentPort;
  if (!port) throw new Error("This script runs only as a worker thread");
  // On stdio, standard output carries the protocol, and a library's chatter would corrupt it.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  port.on("message", ({ name, input }: JobRequest) => {
    const job = jobs[name];
    if (!job) throw new Error(`No job is named ${name}`);
    void replyOf(() => job(input as never)).then((reply) => port.postMessage(reply));
  });
}
