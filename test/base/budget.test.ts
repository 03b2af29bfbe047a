import { expect, test } from "vitest";
import { fitting } from "../../src/base/budget.js";

test("a page takes the first items that fit, and always one", () => {
  expect(fitting(["ab", "cd", "ef"], 10)).toEqual(["ab", "cd"]);
  expect(fitting(["ab", "far too long", "c"], 10)).toEqual(["ab"]);
  expect(fitting(["far too long", "c"], 10)).toEqual(["far too long"]);
  expect(fitting([], 10)).toEqual([]);
});
