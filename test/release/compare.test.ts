import { describe, expect, test } from "vitest";
import { bareSchema, breaks, INPUT, shapeOf } from "./compare.js";

describe("a result", () => {
  const file = { path: "a", status: "added" };
  const result = { total: 1, next: null, files: [file, { path: "b", error: { code: "NOT_FOUND" } }] };
  const after = (change: object) =>
    breaks(shapeOf(result), shapeOf(JSON.parse(JSON.stringify({ ...result, ...change }))));

  test("may have other content, another order, and more fields and items", () => {
    const files = [{ other: true }, result.files[1], { ...file, path: "c", size: 3 }];
    expect(after({ total: 7, more: true, files })).toEqual([]);
  });

  test.each([
    [{ total: undefined }, "/total is gone"],
    [{ total: "1" }, '/total was "number" and is "string"'],
    [{ total: null }, '/total was "number" and is null'],
    [{ next: {} }, "/next was null and is {}"],
    [{ files: {} }, "/files was ["],
    [{ files: [] }, "/files has lost {"],
    [{ files: [file, { path: "b", error: {} }] }, "/files[]/error"],
    [{ files: [{ ...file, status: "new" }, result.files[1]] }, '/files[]/status was "=added" and is "=new"'],
  ])("breaks with %j", (change, report) => {
    expect(after(change)[0]).toContain(report);
  });
});

test("a list of names may grow, but not shrink", () => {
  expect(breaks(["a", "b"], ["c", "b", "a"])).toEqual([]);
  expect(breaks({ tools: ["a", "b"] }, { tools: ["a", "c"] })).toEqual(['/tools has lost "b"']);
});

describe("an argument", () => {
  const tool = (argument?: object) => ({
    [INPUT]: JSON.parse(
      JSON.stringify(bareSchema({ properties: { list: { items: { properties: argument && { argument } } } } })),
    ),
  });
  const between = (then: object, now?: object) => breaks(tool(then), tool(now));

  test("must stay, however deep it lies", () => {
    expect(between({})).toEqual(["/list[]/argument is gone"]);
  });

  test.each([
    [{ type: "integer" }, { type: "number" }],
    [{ type: "string" }, { type: ["string", "array"] }],
    [{ enum: ["a"] }, { enum: ["b", "a"] }],
    [{ enum: ["a"] }, {}],
    [{ required: ["a", "b"] }, { required: ["a"] }],
    [{ required: ["a"] }, {}],
    [{ minimum: 1 }, { minimum: 0 }],
    [{ maximum: 1 }, { maximum: 2 }],
    [{ minItems: 1 }, {}],
    [{ maxItems: 1 }, {}],
    [{ pattern: "^a" }, {}],
    [{ additionalProperties: false }, { additionalProperties: true }],
    [{ items: { type: "string" } }, {}],
    [{ properties: { a: {} } }, { properties: { a: {}, description: {} } }],
    [{}, { default: 1 }],
  ])("may widen from %j to %j, but not narrow back", (narrow, wide) => {
    expect(between(narrow, wide)).toEqual([]);
    expect(between(wide, narrow)).toHaveLength(1);
  });

  test.each([
    ["type", "string", "boolean"],
    ["default", 20, 50],
    ["default", [], ["a"]],
    ["pattern", "^a", "^b"],
  ])("keeps its %s", (keyword, then, now) => {
    expect(between({ [keyword]: then }, { [keyword]: now })).toEqual([
      `/list[]/argument: ${keyword} was ${JSON.stringify(then)} and is ${JSON.stringify(now)}`,
    ]);
  });

  test("may be described in other words", () => {
    expect(between({ description: "Old" }, { description: "New" })).toEqual([]);
  });
});
