import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { builtFile } from "../../../src/base/installation.js";
import { JobWorker } from "../../../src/base/process/worker.js";
import { temporaryFolder } from "../../support/folder.js";

const OPTIONS = {
  script: "../test/base/process/worker-script.js",
  activity: "Working",
  suggestion: "Do less.",
  seconds: 60,
  memoryBytes: 32 * 1024 * 1024,
};
const workerWith = (options: object, mayFork?: boolean) =>
  new JobWorker<Record<string, (input: string | null) => number>>({ ...OPTIONS, ...options }, mayFork);

describe.each([false, true])("with countsBuffers %s", (countsBuffers) => {
  const start = (options = {}) => workerWith({ countsBuffers, ...options });

  it("runs jobs in one thread, which outlives a refusal", async () => {
    const worker = start();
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
  });

  it("ends its thread when idle", async () => {
    const worker = start({ idleSeconds: 0.05 });
    const first = await worker.run("thread", null);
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
    ...(countsBuffers ? [["fillBuffers", { code: "TOO_LARGE" }] as const] : []),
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
    const worker = new JobWorker(${JSON.stringify({ ...OPTIONS, countsBuffers, idleSeconds: 3600 })});
    console.log(await worker.run("chatter", null), await worker.run("chatter", null));`;
    const { stdout, status } = spawnSync(process.execPath, ["--input-type=module", "-e", program], {
      encoding: "utf8",
      timeout: 60_000,
    });
    expect([stdout, status]).toEqual(["done done\n", 0]);
  });

  it.each([
    ["the main thread", async () => Buffer.alloc(200 * 1024 * 1024, 1)],
    [
      "another worker",
      () =>
        expect(
          workerWith({ countsBuffers: true, memoryBytes: 128 * 1024 * 1024 }).run("fillBuffers", null),
        ).rejects.toThrow("memory"),
    ],
  ])("does not charge a job for the memory of %s", async (_, allocate) => {
    const [worker, folder] = [start(), temporaryFolder()];
    await worker.run("thread", null);
    const job = worker.run("waitFor", folder.path("end")).catch((error) => error);
    await sleep(100);
    const held = await allocate();
    await sleep(100);
    writeFileSync(folder.path("end"), String(held?.length));
    expect(await job).toBe("done");
  });
});

it("counts buffers also where it may not start a process", async () => {
  const worker = workerWith({ countsBuffers: true }, false);
  expect(await worker.run("process", null)).toBe(process.pid);
  await expect(worker.run("fillBuffers", null)).rejects.toMatchObject({ code: "TOO_LARGE" });
});

it("leaves no process behind when the server is killed during a job", () => {
  const program = `import { JobWorker } from "${pathToFileURL(builtFile("base/process/worker.js")).href}";
    const worker = new JobWorker(${JSON.stringify({ ...OPTIONS, countsBuffers: true })});
    console.log(await worker.run("process", null));
    void worker.run("spin", null);
    setTimeout(() => process.kill(process.pid, "SIGKILL"), 100);`;
  // The child shares the program's standard error, so this returns only once both have ended.
  const { stdout, error } = spawnSync(process.execPath, ["--input-type=module", "-e", program], {
    encoding: "utf8",
    timeout: 60_000,
  });
  expect([stdout, error]).toEqual([expect.stringMatching(/^\d+\n$/), undefined]);
});

it("what earlier jobs left in a worker does not count against the next", async () => {
  const worker = workerWith({});
  const first = await worker.run("thread", null);
  for (let job = 0; job < 12; job++) expect(await worker.run("keepSome", null)).toBe("done");
  expect(await worker.run("thread", null)).not.toBe(first);
});
