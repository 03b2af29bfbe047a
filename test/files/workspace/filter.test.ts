import { expect, test } from "vitest";
import { filterFor } from "../../../src/files/workspace/filter.js";

const TEXTS = [
  "src/math.js",
  "src/Math.json",
  "my notes/a.txt",
  "app/[id].tsx",
  "dan-1",
  "dan-10",
  "Mend cafe\u0301.js now",
];

test.for([
  [" ", TEXTS],
  ["MATH.js", ["src/math.js", "src/Math.json"]],
  ["./src/ json", ["src/Math.json"]],
  ["*.js", ["src/math.js", TEXTS[6]]],
  ["src/*.{json,ts}", ["src/Math.json"]],
  ["[id]", ["app/[id].tsx"]],
  ["dan-1", ["dan-1", "dan-10"]],
  ['"Dan-1"', ["dan-1"]],
  ['"dan-1', ["dan-1", "dan-10"]],
  ['"my notes/a.txt"', ["my notes/a.txt"]],
  ["café", [TEXTS[6]]],
] as const)("the filter %s finds its texts", ([typed, found]) => {
  expect(TEXTS.filter((text) => filterFor(typed)(text))).toEqual(found);
});

test("each word may be in another of an item's texts", () => {
  expect([filterFor("dan math")("dan", null, "math.js"), filterFor("dan math")("dan")]).toEqual([true, false]);
});
