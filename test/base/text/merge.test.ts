import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeBytes } from "../../../src/base/text/merge.js";

const latin1 = (text: string) => Buffer.from(text, "latin1");

test("edits to lines that lie apart are both kept, byte for byte", () => {
  const edit = fc.array(fc.constantFrom("x\r\n", "caf\xe9\n", "\n"), { maxLength: 3 }).map((lines) => lines.join(""));
  const text = (top: string, bottom: string) => latin1(`${top}middle 1\r\nmiddle 2\n${bottom}`);
  fc.assert(
    fc.property(edit, edit, (top, bottom) => {
      expect(mergeBytes(text("top\n", "end"), text(top, "end"), text("top\n", bottom))).toEqual(text(top, bottom));
    }),
    { seed: 6 },
  );
});

test.each([
  ["the same line", "a\nb\nc\n", "a\nB\nc\n", "a\n2\nc\n"],
  ["neighbouring lines", "a\nb\nc\n", "A\nb\nc\n", "a\nB\nc\n"],
  ["insertions at one place", "a\nb\n", "a\nx\nb\n", "a\ny\nb\n"],
  ["binary content", "a\n\0\nb\nc\n", "A\n\0\nb\nc\n", "a\n\0\nb\nC\n"],
])("edits to %s are not merged", (_, base, ours, theirs) => {
  expect(mergeBytes(latin1(base), latin1(ours), latin1(theirs))).toBeUndefined();
});

test("a lenient merge keeps a line that was added between deleted lines of its own depth", () => {
  const [base, ours, theirs] = ["a\nb\nd\ne\n", "a\ne\n", "a\nb\nc\nd\ne\n"].map((text) => Buffer.from(text));
  expect(mergeBytes(base!, ours!, theirs!, { lenient: true })?.toString()).toBe("a\nc\ne\n");
});
