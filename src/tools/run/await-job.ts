import type { Job } from "../../execution/run/jobs/job.js";
import type { Hints, Reply, ToolContext } from "../tool.js";
import { describeJob } from "./describe-job.js";

export function runsCode(openWorld: boolean): Hints {
  return { readOnly: false, destructive: true, idempotent: false, openWorld };
}

/** Starts a job and waits for as long as a call may. Cancelling stops the job, whose id the caller never got. */
export async function awaitJob({ call, progress, service }: ToolContext, start: () => Promise<Job>): Promise<Reply> {
  const began = performance.now();
  const job = await start();
  await job.wait({
    seconds: service("jobs").waitSeconds - (performance.now() - began) / 1000,
    signal: call.signal,
    progress,
  });
  if (call.signal.aborted) {
    job.stop("request");
    call.signal.throwIfAborted();
  }
  return describeJob(job);
}
