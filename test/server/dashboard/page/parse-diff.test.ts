import fc from "fast-check";
import { expect, test } from "vitest";
import { unifiedDiff } from "../../../../src/base/text/diff.js";
import { parseDiff } from "../../../../src/server/dashboard/page/activity/parse-diff.js";

test("every line has its true number, however much the content looks like a diff", () => {
  const line = fc.constantFrom("", "a", "b", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\ c", "diff --git a/x b/x");
  const file = fc.array(line, { maxLength: 25 });
  const textOf = (lines: string[]) => lines.map((each) => `${each}\n`).join("");
  const property = fc.property(file, file, (old, fresh) => {
    fc.pre(textOf(old) !== textOf(fresh));
    const { text } = unifiedDiff(textOf(old), textOf(fresh), { names: ["a/f", "b/f"], maxBytes: 100_000 });
    const parts = parseDiff(text + text);
    expect(parts.map(({ heading }) => heading)).toEqual(["f", "f"]);
    for (const { text, oldNumber, newNumber } of parts[1]!.lines) {
      if (oldNumber) expect(text).toBe(old[oldNumber - 1]);
      if (newNumber) expect(text).toBe(fresh[newNumber - 1]);
    }
    const amount = (kind: string) => parts[1]!.lines.filter((each) => each.kind === kind).length;
    expect(amount("added") - amount("removed")).toBe(fresh.length - old.length);
  });
  fc.assert(property, { seed: 1 });
});

test("git's headings and the journal's sentences each make one part", () => {
  const diff = [
    "diff --git a/new one.txt b/new one.txt",
    "new file mode 100644",
    "index 0000000..7898192",
    "--- /dev/null",
    "+++ b/new one.txt\t",
    "@@ -0,0 +1 @@",
    "+a\r",
    "diff --git a/logo.png b/logo.png",
    "index 1111111..2222222 100644",
    "Binary files a/logo.png and b/logo.png differ",
    "a.txt moved to b.txt",
  ];
  expect(parseDiff(diff.join("\n"))).toEqual([
    { heading: "new one.txt", fate: "created", lines: [{ kind: "added", text: "a", newNumber: 1 }] },
    { heading: "logo.png", lines: [{ kind: "remark", text: "Binary files a/logo.png and b/logo.png differ" }] },
    { heading: "a.txt moved to b.txt", lines: [] },
  ]);
});

test("a carriage return shows only where nothing else changed in the line", () => {
  const [{ lines }] = parseDiff("--- a/a\n+++ b/a\n@@ -1,3 +1,3 @@\n same\r\n-end\r\n-old\r\n+end\n+new\r\n");
  expect(lines.map(({ text }) => text)).toEqual(["same", "end\r", "old", "end", "new"]);
});
