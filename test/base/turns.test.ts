import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { Turns } from "../../src/base/turns.js";

const { signal } = new AbortController();

test("no more than the capacity runs at once, in order, also when work fails", async () => {
  const turns = new Turns(2);
  const started: number[][] = [];
  let running = 0;
  const work = (index: number) => async () => {
    started.push([index, ++running]);
    await setImmediate();
    running--;
    throw new Error("failed");
  };
  await Promise.allSettled([0, 1, 2, 3, 4].map((index) => turns.during(signal, work(index))));
  expect(started.map(([index]) => index)).toEqual([0, 1, 2, 3, 4]);
  expect(Math.max(...started.map(([, atOnce]) => atOnce))).toBe(2);
});

test("light work does not pass heavy work, until that gives up", async () => {
  const turns = new Turns(10);
  await turns.take(signal, 5);
  const leaving = new AbortController();
  const heavy = turns.take(leaving.signal, 10);
  const light = turns.take(signal, 1).then(() => "admitted");
  expect(await Promise.race([light, setImmediate("waiting")])).toBe("waiting");
  leaving.abort(new Error("gave up"));
  await expect(heavy).rejects.toThrow("gave up");
  expect(await light).toBe("admitted");
});
