import { threadId } from "node:worker_threads";
import { BatonError } from "../../../dist/base/errors.js";
import { serveJobs } from "../../../dist/base/process/worker-jobs.js";

const kept = [];

serveJobs({
  thread: () => threadId,
  refuse() {
    throw new BatonError("NO_MATCH", "Not there.", "Look again.", { details: { line: 3 } });
  },
  crash() {
    throw new Error("a bug");
  },
  chatter() {
    console.log("chatter");
    return "done";
  },
  spin() {
    for (;;);
  },
  fillHeap() {
    for (;;) kept.push({ values: Array.from({ length: 1000 }, Math.random) });
  },
  fillBuffers() {
    while (kept.length < 400) kept.push(Buffer.alloc(1024 * 1024, 1));
    for (;;);
  },
});
