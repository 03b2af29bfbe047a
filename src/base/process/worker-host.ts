// The child process of a `JobWorker` with `countsBuffers`. It runs nothing but the worker's thread, so its resident size
// is the job's own, and its main thread stays free to measure that size and to notice when the server is gone.
import { type JobCrash, type JobRequest, replyOf } from "./worker-jobs.js";
import { JobWorker, type WorkerOptions } from "./worker.js";

const options = JSON.parse(process.argv[2] ?? "") as WorkerOptions;
const worker = new JobWorker<Record<string, (input: unknown) => unknown>>(options, false);

process.on("disconnect", () => process.exit());
process.on("message", ({ name, input }: JobRequest) => {
  void replyOf(() => worker.run(name, input))
    .catch(({ message, stack }: Error): JobCrash => ({ crash: { message, stack } }))
    .then((reply) => process.send?.(reply, () => {}));
});
