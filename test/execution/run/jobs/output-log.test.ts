import fc from "fast-check";
import { expect, test } from "vitest";
import { replySize } from "../../../../src/base/budget.js";
import { LIMITS } from "../../../../src/base/limits.js";
import { OutputLog } from "../../../../src/execution/run/jobs/output-log.js";

function logOf(text, chunkBytes) {
  const [log, bytes] = [new OutputLog(), Buffer.from(text)];
  for (let at = 0; at < bytes.length; at += chunkBytes) log.append(bytes.subarray(at, at + chunkBytes));
  return log;
}

function pagesOf(log, room) {
  const pages = [log.page(0, room)];
  while (pages.at(-1).resumeAt !== undefined) pages.push(log.page(pages.at(-1).resumeAt, room));
  return pages.map(({ text }) => text);
}

test("pages fit their room, split no character and add up to the output", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "é", "😀", "\n", '"', "\x01"), maxLength: 3_000, size: "max" });
  const property = fc.property(
    text,
    fc.integer({ min: 1, max: 50 }),
    fc.integer({ min: 400, max: 900 }),
    (text, chunk, room) => {
      const log = logOf(text, chunk);
      const excerpts = [...pagesOf(log, room), log.overview(0, room).text];
      expect(excerpts.slice(0, -1).join("")).toBe(text);
      expect(Math.max(...excerpts.map(replySize))).toBeLessThanOrEqual(room);
      expect(excerpts.join("")).not.toContain("\ufffd");
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("of too much output the start and the end are kept, and the gap is stated", () => {
  const text = Array.from({ length: 700_000 }, (_, index) => `${index}\n`).join("");
  const log = logOf(text, 65_521);
  const [head, tail] = pagesOf(log, LIMITS.pageBytes)
    .join("")
    .split(/\[[\d.]+ MiB of output are no longer kept\]\n/);
  expect(text.startsWith(head!) && text.endsWith(tail!)).toBe(true);
  expect(head!.length + tail!.length).toBe(LIMITS.commandKeptBytes);
  expect([log.includes("\n699999\n", 0), log.includes("\n100000\n", 0)]).toEqual([true, false]);
});
