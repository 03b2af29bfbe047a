import fc from "fast-check";
import { expect, test } from "vitest";
import { newSyntaxError } from "../../../src/files/syntax/syntax.js";

const SOURCES = {
  ts: "const é = `a${1}😀`;\nfunction f(a: number) {\n  // note\n  return a / 2;\n}\nclass C {\n  m() {}\n}\n",
  py: 'def f(a):\n    if a:\n        return "é😀"\n    return [1,\n  2]\n\nclass C:\n    x = 1\n',
};

test.each(Object.entries(SOURCES))(
  "a .%s file that was parsed before gets the verdict of a fresh one",
  async (ending, text) => {
    const piece = fc.constantFrom("", "x", " ", "\n", "{", ")", '"', "`", "/*", "#", "😁");
    let fresh = 0;
    await fc.assert(
      fc.asyncProperty(fc.nat(text.length), fc.nat(3), piece, async (at, removed, added) => {
        const edited = text.slice(0, at) + added + text.slice(at + removed);
        expect(await newSyntaxError(`known.${ending}`, "", text)).toBeUndefined();
        const verdict = await newSyntaxError(`known.${ending}`, text, edited);
        expect(verdict).toEqual(await newSyntaxError(`${fresh++}.${ending}`, "", edited));
      }),
      { seed: 1, numRuns: 150 },
    );
  },
);

test("checks that share a trip to the worker each get their own verdict", async () => {
  const isBroken = Array.from({ length: 70 }, (_, n) => n % 3 === 0);
  const faults = await Promise.all(
    isBroken.map((broken, n) => newSyntaxError(`${n}.ts`, "f();", broken ? "f(;" : "g();")),
  );
  expect(faults.map((fault) => fault !== undefined)).toEqual(isBroken);
});
