import fc from "fast-check";
import { expect, test } from "vitest";
import { basesAfter } from "../../../src/execution/code/hierarchy/bases.js";
import { sourceRootsOf } from "../../../src/execution/code/languages/java/source-project.js";
import { indentationOf } from "../../../src/execution/code/refactor/file-actions.js";
import { applyEdits } from "../../../src/execution/code/refactor/refactoring.js";
import { SourceFile } from "../../../src/execution/code/sources/source.js";
import { parseName } from "../../../src/execution/code/symbols/by-name.js";
import { names } from "./projects.js";

const sourceOf = (text) =>
  new SourceFile({ path: "a", uri: "file:///a", bytes: Buffer.from(text), fingerprint: "", isPlain: true }, text);
const pieces = fc.array(fc.constantFrom("a", " ", "é", "🧾", "\n", "\r\n", "\t"), { maxLength: 20 });

test("a position leads back to its offset, line and column", () => {
  const property = fc.property(pieces, pieces, (head, tail) => {
    const before = head.join("");
    const source = sourceOf(before + tail.join(""));
    const position = source.positionAt(before.length);
    const lines = before.split("\n");
    expect(source.offsetAt(position)).toBe(before.length);
    expect(source.toCaller(position)).toMatchObject({
      line: lines.length,
      column: Array.from(lines.at(-1)!).length + 1,
    });
  });
  fc.assert(property, { seed: 11 });
});

test("edits keep their order and the file's line ends, and may not overlap", () => {
  const edit = (from, to, newText) => ({
    range: { start: { line: 0, character: from }, end: { line: 0, character: to } },
    newText,
  });
  const source = sourceOf("abc\r\nd");
  expect(applyEdits(source, [edit(2, 99, "x\n"), edit(0, 0, "1"), edit(0, 0, "2")])).toBe("12abx\r\n\r\nd");
  expect(() => applyEdits(source, [edit(0, 2, ""), edit(1, 3, "")])).toThrow("overlap");
});

test.for([
  ["A<T extends X<{ a: () => Y }>> extends m.B<T> implements C, /* D */ E { f(): G }", ["B", "C", "E"]],
  ["A extends mix(B) {}", ["mix"]],
  ["A {} class B extends C {}", []],
  ["A[T: X](m.B[T],  # D\n  C, metaclass=abc.M):\n  x: Y", ["B", "C"]],
  ["A:\n  def f(b): pass", []],
] as const)("the bases in %j", ([text, bases]) => expect(names(basesAfter(text, 0))).toEqual(bases));

test.for([
  ["shop.Cart<T>#add(List<T>, int)", { qualifiers: ["shop", "Cart"], name: "add", parameters: "(List<T>, int)" }],
  [" Cart::add@41", { qualifiers: ["Cart"], name: "add", line: 41 }],
  ["Cart.#items", { qualifiers: ["Cart"], name: "#items" }],
  ["größe", { qualifiers: [], name: "größe" }],
] as const)("the name %j", ([text, parsed]) => expect(parseName(text)).toMatchObject(parsed));

test("source roots are told from packages", async () => {
  const files = {
    "a/src/shop/core/A.java": "/* package no; */\r\n// class\r\npackage shop . core;",
    "shop/B.java": "@Deprecated package shop;",
    "tools/C.java": "class C { /* package tools; */ }",
  };
  expect(await sourceRootsOf(Object.keys(files), async (path) => sourceOf(files[path]))).toEqual([
    ".",
    "a/src",
    "tools",
  ]);
});

test("a file's indentation is recognised", () => {
  expect(indentationOf("/**\n * a\n */\nb {\n  c {\n    d\n")).toEqual({ insertSpaces: true, tabSize: 2 });
  expect(indentationOf("b {\r\n\tc\r\n}").insertSpaces).toBe(false);
});
