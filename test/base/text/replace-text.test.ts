import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BatonError } from "../../../src/base/errors.js";
import { EditedText } from "../../../src/base/text/edited-text.js";
import { locate } from "../../../src/base/text/locate-text.js";
import { findLoosely, loosened } from "../../../src/base/text/loose-match.js";
import { patternSplices } from "../../../src/base/text/replace-pattern.js";
import { replaceRanges } from "../../../src/base/text/replace-text.js";
import { applySplices } from "../../../src/base/text/splices.js";
import { anyText, SEEDED, textWith } from "./arbitraries.js";

function replace(text: string, old: string, replacement: string, expected = 1) {
  const file = new EditedText("f", text);
  replaceRanges(file, locate(file, "old_str", old, expected), old, replacement);
  return { text: file.toString(), notes: [...file.notes].join(" ") };
}

function outcome(work: () => { text: string }) {
  try {
    return work().text;
  } catch (error) {
    if (error instanceof BatonError) return error.code;
    throw error;
  }
}

describe("matching", () => {
  test.each([
    ["a\r\nb\nc\r\nd\n", "a\nb\nc", "a\nb\nC", "a\r\nb\nC\r\nd\n", "line ends"],
    ["a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n", "line ends"],
    ["a  \nb\t\nc \n", "a\nb\nc", "a\nB\nc", "a  \nB\nc \n", "trailing space"],
    ["a\nab\n", "a ", "x", "x\nab\n", "trailing space"],
    ["cafe\u0301\nthe\u0301 x\n", "café\nthé x", "café\ny", "cafe\u0301\ny\n", "Unicode form"],
    ["한 글\n".normalize("NFD"), "글", "x", "한 x\n".normalize("NFD"), "Unicode form"],
  ])("%j with %j", (text, old, replacement, result, ignored) => {
    expect(replace(text, old, replacement)).toEqual({
      text: result,
      notes: `old_str matched in f only when ignoring ${ignored}.`,
    });
  });

  test("an exact match wins over loose ones, and several loose ones are ambiguous", () => {
    expect(replace("a \nb\na\nb\n", "a\nb", "x")).toEqual({ text: "a \nb\nx\n", notes: "" });
    expect(() => replace("a \nb\na  \nb\n", "a\nb", "x")).toThrow("2 times, at lines 1 and 3");
  });

  test("a text that overlaps itself is ambiguous, unless all matches are meant", () => {
    expect(() => replace("}\n}\n}\n", "}\n}\n", "")).toThrow(/overlapping itself/);
    expect(replace("aaaa", "aa", "b", 2).text).toBe("bb");
  });

  test("a CR is never parted from its LF, unless that is the edit", () => {
    expect(replace("a\r\nb\r\n", "\nb", "").text).toBe("a\r\n");
    expect(replace("a\r\nb\nc\n", "\nb", "").text).toBe("a\nc\n");
    expect(replace("a\r\nb\r\n", "\r\n", "\n", 2).text).toBe("a\nb\n");
  });

  test.each([
    [
      "all:\n\tcc main.c\n",
      "    cc main.c",
      /line 2, column 1: the file has U\+0009 \(tab\) where old_str has a space/,
    ],
    ["x\nprice:\u00a010\n", "price: 10", /line 2, column 7: the file has U\+00A0/],
    [
      "one\r\nlet a = 1;\r\nlet b = 2;\r\n",
      "let a = 1;\nlet b = 3;",
      /at line 2 and differs at line 3, column 9[^]*3: let b = 2;/,
    ],
    ["say 😀 now\n", "say 😁 now", /U\+1F600 \(😀\) where old_str has U\+1F601/],
    ["one\rtwo\r", "one\ntwo", /U\+000D \(carriage return\) where old_str has a line break/],
    ["alpha\n", "zzzzzz", /Nothing there is close/],
  ])("the closest text in %j is shown", (text, old, message) => {
    expect(() => replace(text, old, "x")).toThrow(message);
  });
});

describe("properties", () => {
  const cut = (text: string, at: number, length: number) => text.slice(at % (text.length + 1)).slice(0, length);
  const length = fc.integer({ min: 1, max: 12 });

  test("in an LF file, a text that is there is replaced literally or is ambiguous", () => {
    fc.assert(
      fc.property(textWith(["\n"]), fc.nat(), length, textWith(["\n"], 2), (text, at, size, replacement) => {
        const old = cut(text, at, size);
        fc.pre(old !== "");
        const isUnique = text.indexOf(old) === text.lastIndexOf(old);
        expect(outcome(() => replace(text, old, replacement))).toBe(
          isUnique ? text.split(old).join(replacement) : "AMBIGUOUS_MATCH",
        );
      }),
      SEEDED,
    );
  });

  test("a CRLF file gets the result of its LF twin", () => {
    const crlf = (text: string) => text.replaceAll("\n", "\r\n");
    fc.assert(
      fc.property(textWith(["\n"]), fc.nat(), length, textWith(["\n"], 2), (text, at, size, replacement) => {
        const old = cut(text, at, size);
        fc.pre(old !== "" && old !== replacement && text.includes("\n"));
        expect(outcome(() => replace(crlf(text), old, replacement))).toBe(
          crlf(outcome(() => replace(text, old, replacement))),
        );
      }),
      SEEDED,
    );
  });

  test("a loose match is the needle but for what may be ignored, and any needle gets a result or a clear error", () => {
    fc.assert(
      fc.property(anyText, fc.nat(), length, (text, at, size) => {
        const needle = cut(loosened(text), at, size).replace("\n", " \n");
        fc.pre(needle !== "");
        const ranges = findLoosely(text, needle, Infinity);
        if (ranges.length === 1 && !text.replaceAll("\r", "").includes(needle)) {
          expect(locate(new EditedText("f", text), "old_str", needle)).toEqual(ranges);
        }
        for (const { start, end } of ranges) {
          expect(loosened(text.slice(start, end))).toBe(loosened(needle));
        }
        expect(outcome(() => replace(text, needle, "NEW"))).toMatch(/NEW|NO_MATCH|AMBIGUOUS_MATCH/);
      }),
      SEEDED,
    );
  });

  test("a pattern replaces as JavaScript does, and sees CRLF as LF", () => {
    const pattern = fc.constantFrom("^", "$", "(a)|(b)", "(?<x>\\w) (\\w)", "\\n\\n", ".*", "b\\r?\\n", "[^\\r\\n]+");
    const replacement = fc.constantFrom("", "$1$2", "[$&]", "$$1", "$<x>$3", "$10", "$0", "x\ny");
    fc.assert(
      fc.property(
        textWith(["\n"]),
        pattern,
        replacement,
        fc.constantFrom("\n", "\r\n"),
        (text, source, template, end) => {
          fc.pre(text.includes("\n"));
          const saved = text.replaceAll("\n", end);
          const splices = patternSplices(saved, { pattern: source, replacement: template, flags: "m" }, "f");
          expect(applySplices(saved, splices)).toBe(
            text.replace(new RegExp(source, "gm"), template).replaceAll("\n", end),
          );
        },
      ),
      SEEDED,
    );
  });
});
