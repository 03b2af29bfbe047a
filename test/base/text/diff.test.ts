import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { replySize } from "../../../src/base/budget.js";
import { unifiedDiff } from "../../../src/base/text/diff.js";
import { anyText, numbered, SEEDED } from "./arbitraries.js";

test("a diff has hunks with context, and marks a missing final newline", () => {
  const before = `${numbered(9)}end`;
  const after = `${before.replace("line 1", "first")}ing`;
  expect(unifiedDiff(before, after, { names: ["a/f", "b/f"], context: 1 })).toEqual({
    truncated: false,
    text:
      "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-line 1\n+first\n line 2\n" +
      "@@ -9,2 +9,2 @@\n line 9\n-end\n\\ No newline at end of file\n+ending\n\\ No newline at end of file\n",
  });
  expect(unifiedDiff(before, before, { names: ["a/f", "b/f"] })).toEqual({ text: "", truncated: false });
});

test("another implementation turns the old text into the new with it", () => {
  fc.assert(
    fc.property(anyText, anyText, fc.integer({ min: 1, max: 3 }), (before, after, context) => {
      const { text } = unifiedDiff(before, after, { names: ["f", "f"], context });
      expect(applyPatch(before, text, { autoConvertLineEndings: false })).toBe(after);
    }),
    SEEDED,
  );
});

test("edits far apart in a large file give small hunks", () => {
  const before = numbered(300_000);
  const after = before.replace("line 2\n", "").replace("line 299999\n", "changed\n");
  expect(unifiedDiff(before, after, { context: 0 }).text).toBe(
    "@@ -2 +1,0 @@\n-line 2\n@@ -299999 +299998 @@\n-line 299999\n+changed\n",
  );
});

test("unrelated files and long lines are cut to the limit", () => {
  const unrelated = unifiedDiff(numbered(300_000), numbered(300_000, "row"), { maxBytes: 1_000 });
  expect(unrelated.truncated).toBe(true);
  expect(replySize(unrelated.text)).toBeLessThanOrEqual(1_000);
  const long = "x".repeat(50_000);
  const minified = unifiedDiff(`${long}OLD${long}\n`, `${long}NEW${long}\n`);
  expect(minified.truncated).toBe(true);
  expect(minified.text).toMatch(/^-…x+OLDx+…\n\+…x+NEWx+…$/m);
});
