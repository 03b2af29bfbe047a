import { parentPort } from "node:worker_threads";
import { BatonError } from "../errors.js";

/** Functions of one argument. What goes in and comes out is copied between threads, so it must be plain data. */
export type Jobs = Readonly<Record<string, (input: never) => unknown>>;

export interface JobRequest {
  readonly name: string;
  readonly input: unknown;
}

export type JobReply =
  | { readonly value: unknown }
  | { readonly refusal: Pick<BatonError, "code" | "message" | "suggestion" | "retryable" | "details"> };

async function answer(jobs: Jobs, { name, input }: JobRequest): Promise<JobReply> {
  const job = jobs[name];
  if (!job) throw new Error(`No job is named ${name}`);
  try {
    return { value: await job(input as never) };
  } catch (error) {
    // Any other error ends the thread, whose state can no longer be trusted, and reaches the caller that way.
    if (!(error instanceof BatonError)) throw error;
    const { code, message, suggestion, retryable, details } = error;
    return { refusal: { code, message, suggestion, retryable, details } };
  }
}

/** Makes the script that calls it the far end of a `JobWorker`. */
export function serveJobs(jobs: Jobs): void {
  const port = parentPort;
  if (!port) throw new Error("This script runs only as a worker thread");
  // On stdio, standard output carries the protocol, and a library's chatter would corrupt it.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  port.on("message", (request: JobRequest) => void answer(jobs, request).then((reply) => port.postMessage(reply)));
}
