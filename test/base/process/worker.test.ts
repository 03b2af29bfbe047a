import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { builtFile } from "../../../src/base/installation.js";
import { JobWorker } from "../../../src/base/process/worker.js";

const OPTIONS = {
  script: "../test/base/process/worker-script.js",
  activity: "Working",
  suggestion: "Do less.",
  seconds: 60,
  memoryBytes: 32 * 1024 * 1024,
};
const start = (options = {}) => new JobWorker<Record<string, (input: null) => number>>({ ...OPTIONS, ...options });

it("runs jobs in one thread, which outlives a refusal and ends when idle", async () => {
  const worker = start({ idleSeconds: 0.05 });
  const [first, refused, second] = await Promise.all(
    ["thread", "refuse", "thread"].map((job) => worker.run(job, null).catch((error) => error)),
  );
  expect(refused).toMatchObject({
    name: "BatonError",
    code: "NO_MATCH",
    suggestion: "Look again.",
    details: { line: 3 },
  });
  expect(second).toBe(first);
  await sleep(100);
  expect(await worker.run("thread", null)).not.toBe(first);
});

it("stops a job at its time limit", async () => {
  await expect(start({ seconds: 0.2 }).run("spin", null)).rejects.toMatchObject({
    code: "TIMEOUT",
    suggestion: "Do less.",
  });
});

it.each([
  ["fillHeap", { code: "TOO_LARGE" }],
  ["fillBuffers", { code: "TOO_LARGE" }],
  ["crash", { message: "a bug" }],
])("fails only the job %s, and runs the one behind it", async (job, failure) => {
  const worker = start();
  const [failed, next] = [worker.run(job, null), worker.run("thread", null)];
  await expect(failed).rejects.toMatchObject(failure);
  expect(await next).toBeGreaterThan(0);
});

it("cancels a waiting job without waiting, and a running one by ending its thread", async () => {
  const worker = start();
  const thread = await worker.run("thread", null);
  const [running, waiting] = [new AbortController(), new AbortController()];
  const [first, second] = [worker.run("spin", null, running.signal), worker.run("spin", null, waiting.signal)];
  await sleep(10);
  waiting.abort(new Error("second"));
  await expect(second).rejects.toThrow("second");
  running.abort(new Error("first"));
  await expect(first).rejects.toThrow("first");
  expect(await worker.run("thread", null)).not.toBe(thread);
});

it("keeps the process alive for a job but not after it, and keeps standard output clean", () => {
  const program = `import { JobWorker } from "${pathToFileURL(builtFile("base/process/worker.js")).href}";
    const worker = new JobWorker(${JSON.stringify({ ...OPTIONS, idleSeconds: 3600 })});
    console.log(await worker.run("chatter", null), await worker.run("chatter", null));`;
  const { stdout, status } = spawnSync(process.execPath, ["--input-type=module", "-e", program], {
    encoding: "utf8",
    timeout: 60_000,
  });
  expect([stdout, status]).toEqual(["done done\n", 0]);
});
