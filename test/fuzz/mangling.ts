import fc from "fast-check";
import { expect } from "vitest";

/** `FUZZ_RUNS=5000 npx vitest run test/fuzz` looks further. */
export const RUNS = { seed: 9, numRuns: Number(process.env.FUZZ_RUNS ?? 100) };

const ODD_TEXT = ["", "\0", "\r", "\n", "\r\n", "\t", " ", "\ufeff", "\u2028", "\ud83d", "é", "😀", "\\", '"', "$&"];
const ODD_NUMBERS = ["0", "-1", "1e9", "4294967296", "9".repeat(400)];

/** A good text in which a few stretches are cut out, repeated or replaced, often by a word of its own grammar. */
export function mangled(originals: string[], words: string[]) {
  const piece = fc.constantFrom(...words, ...ODD_TEXT, ...ODD_NUMBERS);
  const place = fc.noBias(fc.nat(9_999));
  const fault = fc.record({ place, length: fc.nat(30), piece, how: fc.constantFrom("replace", "repeat", "line") });
  return fc
    .tuple(fc.constantFrom(...originals), fc.array(fault, { minLength: 1, maxLength: 4 }))
    .map(([text, faults]) => {
      for (const { place, length, piece, how } of faults) {
        const at = place % (text.length + 1);
        const start = how === "line" ? text.lastIndexOf("\n", at) + 1 : at;
        if (how === "replace") text = text.slice(0, start) + piece + text.slice(start + length);
        else
          text =
            text.slice(0, start) + (how === "line" ? `${piece}\n` : text.slice(at, at + length)) + text.slice(start);
      }
      return text;
    });
}

/** What the disk and git rightly refuse: a loop of links, and a hash that names no commit. */
const RIGHTFUL = /its links form a loop|fatal: bad (object|revision)/;

/** Bad input may be refused, but never by a crash or an unexplained failure, nor with a path of the host. */
export function expectOrderly(result: any, root: string) {
  if (!RIGHTFUL.test(result.text)) expect(result.text).not.toMatch(/^(INTERNAL|IO_FAILED|GIT_FAILED|TIMEOUT)/);
  expect(JSON.stringify(result)).not.toContain(root);
}
