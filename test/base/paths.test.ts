import { expect, test } from "vitest";
import { byPath, lineage } from "../../src/base/paths.js";

test("paths are ordered the same in every language, with a folder before what it holds", () => {
  const files = ["é", "a/b", "z", "a", "B"].map((path) => ({ path }));
  expect(files.toSorted(byPath).map(({ path }) => path)).toEqual(["B", "a", "a/b", "z", "é"]);
});

test("a lineage ends at the root, and names it once", () => {
  expect(lineage("a/b/c.txt")).toEqual(["a/b/c.txt", "a/b", "a", "."]);
  expect(lineage(".")).toEqual(["."]);
});
