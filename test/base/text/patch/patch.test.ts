import { createTwoFilesPatch } from "diff";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BatonError } from "../../../../src/base/errors.js";
import { unifiedDiff } from "../../../../src/base/text/diff.js";
import { parsePatch } from "../../../../src/base/text/patch/parse-patch.js";
import { PatchedText } from "../../../../src/base/text/patch/patched-text.js";
import { anyText, numbered, SEEDED } from "../arbitraries.js";

function apply(text: string, patch: string) {
  const result = new PatchedText("f", text);
  for (const [index, hunk] of parsePatch(patch)[0].hunks.entries()) result.add(hunk, `Hunk ${index + 1}`);
  return result.toString();
}

const unified = (hunks: string) => `--- a/f\n+++ b/f\n${hunks}`;
const begin = (hunks: string) => `*** Begin Patch\n*** Update File: f\n${hunks}*** End Patch\n`;
const TWINS = "def one():\n    return 1\n\ndef two():\n    return 1\n";

describe("placing a hunk", () => {
  test.each([
    ["wrong numbers and counts", "a\nb\nc\n", unified("@@ -40,9 +40,1 @@\n a\n-b\n+B\n"), "a\nB\nc\n"],
    ["no numbers", "a\nb\n", unified("@@ ... @@\n-b\n+B\n\n"), "a\nB\n"],
    ["a right number among twins", "x\nx\nx\n", unified("@@ -2 +2 @@\n-x\n+y\n"), "x\ny\nx\n"],
    ["hunks out of order", "a\nb\nc\n", unified("@@\n-c\n+C\n@@\n-a\n+A\n"), "A\nb\nC\n"],
    ["context whose space was stripped", "a\n\nb\n", unified("@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n"), "a\n\nB\n"],
    ["signs in prose after a fence", "a\n", `${unified("@@ -1 +1 @@\n-a\n+b\n")}\`\`\`\n-v shows it.\n+1`, "b\n"],
    ["a list after a fence and wrong counts", "a\n", `${unified("@@ -1,2 +1,2 @@\n-a\n+b\n")}\`\`\`\n- Done.`, "b\n"],
    ["a fence and prose", "a\n", `Here:\n\`\`\`diff\n${unified("@@ -1 +1 @@\n-a\n+b\n")}\`\`\`\n- Done.`, "b\n"],
    ["an LF patch for a CRLF file", "a\r\nb", unified("@@ -1,2 +1,3 @@\n a\n b\n+c\n"), "a\r\nb\r\nc"],
    ["a patch saved with CRLF", "a\nb\n", unified("@@ -1 +1 @@\n-a\n+A\n").replaceAll("\n", "\r\n"), "A\nb\n"],
    ["trailing space in context", "a  \nb\n", unified("@@ -1,2 +1,2 @@\n a\n-b\n+B\n"), "a  \nB\n"],
    ["an anchor", TWINS, begin("@@ def one():\n-    return 1\n+    return 0\n"), TWINS.replace("1", "0")],
    [
      "a part of a line as anchor",
      TWINS,
      begin("@@ def two\n+    pass\n"),
      TWINS.replace("two():\n", "two():\n    pass\n"),
    ],
    ["nested anchors", "A\n f\n  x\nB\n f\n  x\n", begin("@@ B\n@@ f\n-  x\n+  y\n"), "A\n f\n  x\nB\n f\n  y\n"],
    ["the end of the file", "x\nx\n", begin("@@\n-x\n+y\n*** End of File\n"), "x\ny\n"],
    ["only new lines and no anchor", "a\n", begin("@@\n+b\n"), "a\nb\n"],
  ])("with %s", (_name, text, patch, result) => {
    expect(apply(text, patch)).toBe(result);
  });

  test.each([
    ["twins and a wrong number", "x\ny\nx\n", unified("@@ -2 +2 @@\n-x\n+z\n"), /2 places in f, at lines 1 and 3/],
    [
      "twins after a number that proved wrong",
      "a\nx\nx\n",
      unified("@@ -7 +7 @@\n-a\n+A\n@@ -3 +3 @@\n-x\n+z\n"),
      /Hunk 2 fits 2/,
    ],
    ["twins and no anchor", TWINS, begin("@@\n-    return 1\n+    return 0\n"), /lines 2 and 5/],
    ["an absent anchor", TWINS, begin("@@ def three():\n+    pass\n"), /anchor "def three\(\):" of hunk 1 is not in f/],
    ["an anchor that is part of a word", TWINS, begin("@@ def on\n+    pass\n"), /anchor/],
    [
      "context that differs",
      "alpha\nbeta\n",
      unified("@@ -1,2 +1,2 @@\n alpha\n-betta\n+x\n"),
      /differs at line 2, column 4/,
    ],
    ["two hunks for one line", "a\n", unified("@@\n-a\n+b\n@@\n-a\n+c\n"), /change the same lines/],
    [
      "a fence without its sign",
      "a\n```\nb\n",
      unified("@@ -1,3 +1,3 @@\n-a\n+A\n```\n-b\n+B\n"),
      /Line 6 .* has no sign/,
    ],
    [
      "a block without its signs",
      "a\n```\nx\n```\nb\n",
      unified("@@ -1,5 +1,5 @@\n-a\n+A\n```\nx\n```\n-b\n+B\n"),
      /has no sign/,
    ],
    ["a line without its sign", "a\nb\n", unified("@@ -1,2 +1,2 @@\n-a\n+A\nb\n+c\n"), /Line 6 .* has no sign/],
    ["a cut end", "a\n", begin("@@\n-a\n").replace("*** End Patch\n", ""), /cut short/],
    ["no file", "a\n", "@@ -1 +1 @@\n-a\n+b\n", /hunk of no file/],
    [
      "binary content",
      "a\n",
      "diff --git a/f b/f\nindex 1..2 100644\nBinary files a/f and b/f differ\n",
      /binary file/,
    ],
    ["a link", "a\n", "diff --git a/f b/f\nnew file mode 120000\n", /link or a submodule/],
  ])("is refused with %s", (_name, text, patch, message) => {
    expect(() => apply(text, patch)).toThrow(message);
  });
});

describe("properties", () => {
  test("a diff from either of two implementations applies exactly", () => {
    fc.assert(
      fc.property(anyText, anyText, fc.integer({ min: 1, max: 3 }), (before, after, context) => {
        fc.pre(before !== after);
        expect(apply(before, createTwoFilesPatch("f", "f", before, after, undefined, undefined, { context }))).toBe(
          after,
        );
        expect(apply(before, unifiedDiff(before, after, { names: ["a/f", "b/f"], context }).text)).toBe(after);
      }),
      { ...SEEDED, numRuns: 1_000 },
    );
  });

  test("where lines are unique, the numbers in headers do not matter", () => {
    const before = numbered(60);
    fc.assert(
      fc.property(
        fc.uniqueArray(fc.integer({ min: 1, max: 60 }), { minLength: 1 }),
        fc.nat(99),
        fc.nat(9),
        (lines, start, size) => {
          const after = lines.reduce((text, line) => text.replace(`line ${line}\n`, "new\n".repeat(line % 3)), before);
          const { text } = unifiedDiff(before, after, { names: ["a/f", "b/f"] });
          expect(apply(before, text.replaceAll(/^@@.*/gm, `@@ -${start},${size} +${start},${size} @@`))).toBe(after);
        },
      ),
      SEEDED,
    );
  });

  test("any jumble of patch lines gives a result or a clear error", () => {
    const kinds = [
      [
        "--- a/f",
        "+++ b/f",
        "--- /dev/null",
        "+++ /dev/null",
        "diff --git a/f b/f",
        'diff --git "a/\\303',
        "rename to g",
      ],
      [
        "*** Begin Patch",
        "*** End Patch",
        "*** Update File: f",
        "*** Add File: f",
        "*** Move to: g",
        "*** End of File",
      ],
      [
        "@@",
        "@@ a",
        "@@ -1 +1 @@",
        "@@ -0,0 +1,99999999999 @@",
        "@@ -9,0 +9 @@",
        "\\ No newline",
        "-- ",
        "\r",
        "",
        "?",
      ],
      [" a", " b", "-a", "-b", "+c", "+\ufeff"],
    ];
    const line = fc.constantFrom(...kinds.flat());
    const opening = fc.constantFrom("", unified("@@\n"), unified(""), "*** Update File: f\n");
    fc.assert(
      fc.property(anyText, opening, fc.array(line), (text, start, lines) => {
        try {
          expect(apply(text, `${start}${lines.join("\n")}\n*** End Patch`)).not.toContain("undefined");
        } catch (error) {
          expect(error).toBeInstanceOf(BatonError);
        }
      }),
      { ...SEEDED, numRuns: 3_000 },
    );
  });
});
