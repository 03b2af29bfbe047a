import fc from "fast-check";
import { expect, test } from "vitest";
import { findText } from "../../../src/base/text/find-text.js";
import { Rope } from "../../../src/base/text/rope.js";
import { numbered, SEEDED } from "./arbitraries.js";

function plainSearch(text: string, needle: string) {
  const found = [];
  for (let at = text.indexOf(needle); at !== -1; at = text.indexOf(needle, at + 1)) found.push(at);
  return found;
}

test("long needles are found in repetitive text, overlaps included", () => {
  const runs = fc.array(fc.constantFrom("a".repeat(130), "ab".repeat(70), "a", "b"), { minLength: 4, maxLength: 20 });
  fc.assert(
    fc.property(runs, fc.nat(300), fc.integer({ min: 251, max: 400 }), (parts, start, length) => {
      const text = parts.join("");
      const needle = text.slice(start, start + length) || "c";
      expect(findText(text, needle, Infinity)).toEqual(plainSearch(text, needle));
    }),
    SEEDED,
  );
});

test("a rope behaves as a string does, across the edges of its blocks", () => {
  const step = fc.record({
    block: fc.nat(8),
    shift: fc.integer({ min: -300, max: 300 }),
    removed: fc.constantFrom(0, 1, 7, 40, 5_000),
    added: fc.constantFrom(0, 1, 3, 900),
    length: fc.constantFrom(2, 6, 9, 30, 300),
  });
  fc.assert(
    fc.property(fc.array(step, { minLength: 60, maxLength: 60 }), (steps) => {
      let text = numbered(4_000);
      const rope = new Rope(text);
      for (const [index, { block, shift, removed, added, length }] of steps.entries()) {
        const start = Math.min(text.length, Math.max(0, block * 4_096 + shift));
        const splice = { start, end: Math.min(text.length, start + removed), text: numbered(added, `new${index}`) };
        rope.splice([splice]);
        text = text.slice(0, start) + splice.text + text.slice(splice.end);
        const from = Math.max(0, start - (length >> 1));
        const needle = text.slice(from, from + length) || "none";
        expect(rope.find(needle, Infinity)).toEqual(plainSearch(text, needle));
        expect(rope.slice(from, from + length)).toBe(text.slice(from, from + length));
      }
      expect([rope.toString(), rope.length]).toEqual([text, text.length]);
    }),
    { ...SEEDED, numRuns: 25 },
  );
});
