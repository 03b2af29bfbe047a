import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { threadId } from "node:worker_threads";
import { BatonError } from "../../../dist/base/errors.js";
import { serveJobs } from "../../../dist/base/process/worker-jobs.js";

const kept = [];

serveJobs({
  thread: () => process.pid * 1000 + threadId,
  process: () => process.pid,
  /** Ends once the file is there, so that the test decides what happens during the job. */
  async waitFor(file) {
    while (!existsSync(file)) await sleep(5);
    return "done";
  },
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
  /** Fits the heap once, and not many times over. */
  keepSome() {
    for (let count = 0; count < 500; count++) kept.push(Array.from({ length: 1000 }, Math.random));
    return "done";
  },
  fillHeap() {
    for (;;) kept.push({ values: Array.from({ length: 1000 }, Math.random) });
  },
  fillBuffers() {
    while (kept.length < 400) kept.push(Buffer.alloc(1024 * 1024, 1));
    for (;;);
  },
});
