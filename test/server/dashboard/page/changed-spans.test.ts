import { expect, test } from "vitest";
import { changedSpans } from "../../../../src/server/dashboard/page/activity/changed-spans.js";
import type { DiffLine } from "../../../../src/server/dashboard/page/activity/parse-diff.js";

test.each([
  ["a whole word", ["-port = 80;", "+port = 8080;"], ["80", "8080"]],
  ["a space at the end", ["-a", "+a "], ["", " "]],
  ["indentation", ["-\tgo()", "+  go()"], ["\t", "  "]],
  ["a repeated part", ["-a, a", "+a, a, a"], ["", ", a"]],
  ["characters of Japanese", ["-請求書を読む", "+請求書を書く"], ["読む", "書く"]],
  ["a whole emoji", ["-ok 😀", "+ok 😁"], ["😀", "😁"]],
  ["each pair of a block", ["-a 1", "-b 2", "+a 3", "+b 4"], ["1", "2", "3", "4"]],
  ["nothing in unrelated lines", ["-  one", "+  two"], [undefined, undefined]],
  ["nothing where the lines do not pair", ["-a 1", "+a 2", "+a 3"], [undefined, undefined, undefined]],
])("it marks %s", (_name, signed, marked) => {
  const lines = signed.map((line): DiffLine => ({ kind: line[0] === "-" ? "removed" : "added", text: line.slice(1) }));
  const spans = changedSpans(lines);
  expect(lines.map(({ text }, index) => spans.get(index) && text.slice(...spans.get(index)!))).toEqual(marked);
});
