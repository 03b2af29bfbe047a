import fc from "fast-check";
import { expect, test } from "vitest";
import { changedPart } from "../../../src/base/text/changed-part.js";
import { unifiedDiff } from "../../../src/base/text/diff.js";
import { withLineEnds } from "../../../src/base/text/lines.js";
import { loosened } from "../../../src/base/text/loose-match.js";

const LONG = Array.from({ length: 4_000 }, (_, n) => (n % 7 < 2 ? "\n" : `línea ${n} of the long file 日本\r\n`)).join(
  "",
);

test("the changed part of a large file gives the diff that all of it gives", () => {
  const offset = fc.oneof(
    fc.nat(40),
    fc.nat(LONG.length),
    fc.nat(40).map((n) => LONG.length - n),
  );
  const piece = fc.constantFrom("", "\n", "\n\n\n", "é", "ì", "x\r\ny");
  fc.assert(
    fc.property(offset, fc.nat(80), piece, fc.constantFrom("", "\ufeff"), (at, removed, added, bom) => {
      const after = LONG.slice(0, at) + added + LONG.slice(at + removed);
      const part = changedPart(Buffer.from(bom + LONG), Buffer.from(bom + after))!;
      expect(part.before.length).toBeLessThan(1_000);
      expect(unifiedDiff(part.before, part.after, part)).toEqual(unifiedDiff(LONG, after));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("a large file in another encoding is decoded whole", () => {
  const [before, after] = ["a\n".repeat(40_000), "a\n".repeat(40_001)];
  const part = changedPart(Buffer.from(before, "utf16le"), Buffer.from(after, "utf16le"));
  expect(part).toEqual({ before, after, linesAbove: 0 });
});

test("line ends and loose forms are the same across the pieces of a long text", () => {
  expect(withLineEnds(LONG, "\n")).toBe(LONG.replaceAll("\r\n", "\n"));
  expect(withLineEnds(LONG, "\r\n")).toBe(LONG.replaceAll(/\r?\n/g, "\r\n"));
  expect(loosened("é \r\n".repeat(40_000))).toBe("e\u0301\n".repeat(40_000));
});
