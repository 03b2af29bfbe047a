import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { Semaphore } from "../../src/base/semaphore.js";

const { signal } = new AbortController();

test("no more than the capacity runs at once, in order, also when work fails", async () => {
  const semaphore = new Semaphore(2);
  const started: number[][] = [];
  let running = 0;
  const work = (index: number) => async () => {
    started.push([index, ++running]);
    await setImmediate();
    running--;
    throw new Error("failed");
  };
  await Promise.allSettled([0, 1, 2, 3, 4].map((index) => semaphore.run(work(index), signal)));
  expect(started.map(([index]) => index)).toEqual([0, 1, 2, 3, 4]);
  expect(Math.max(...started.map(([, atOnce]) => atOnce))).toBe(2);
});

test("light work does not pass heavy work, until that gives up", async () => {
  const semaphore = new Semaphore(10);
  await semaphore.acquire(signal, 5);
  const leaving = new AbortController();
  const heavy = semaphore.acquire(leaving.signal, 10);
  const light = semaphore.acquire(signal, 1).then(() => "admitted");
  expect(await Promise.race([light, setImmediate("waiting")])).toBe("waiting");
  leaving.abort(new Error("gave up"));
  await expect(heavy).rejects.toThrow("gave up");
  expect(await light).toBe("admitted");
});
