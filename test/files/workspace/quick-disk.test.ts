import { expect, test } from "vitest";
import { QuickDisk } from "../../../src/files/workspace/quick-disk.js";

function diskWithClock() {
  const time = { now: 1 };
  const disk = new QuickDisk(() => time.now);
  return { time, callTaking: (ms) => disk.attempt(() => (time.now += ms)) !== undefined };
}

test("a disk that answers from memory is always asked directly, also after a rare wait", () => {
  const { callTaking } = diskWithClock();
  const calls = Array.from({ length: 100_000 }, (_, index) => callTaking(index % 20_000 === 0 ? 60 : 0.1));
  expect(calls).not.toContain(false);
});

test.each([5, 50, 3_000])("a disk that takes %d ms a call holds up the event loop for under 3% of the time", (ms) => {
  const { time, callTaking } = diskWithClock();
  let blocked = 0;
  while (time.now < 3_600_000) {
    if (callTaking(ms)) blocked += ms;
    else time.now += ms;
  }
  expect(blocked).toBeGreaterThan(ms);
  expect(blocked / time.now).toBeLessThan(0.03);
});
