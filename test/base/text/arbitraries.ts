import fc from "fast-check";

export const SEEDED = { seed: 20_240_611, numRuns: 400 };

/** Few and short lines, so that texts repeat themselves as real ones do. */
export const line = fc.constantFrom("", "a", "b", "c", "a b", "  d", "}", "é", "-- e", "++ f", "@@", "g  ");

export const textWith = (ends: string[], maxLength = 14) =>
  fc
    .tuple(fc.array(fc.tuple(line, fc.constantFrom(...ends)), { maxLength }), fc.constantFrom("", "", "z"))
    .map(([lines, last]) => lines.flat().join("") + last);

export const anyText = fc.oneof(textWith(["\n"]), textWith(["\r\n"]), textWith(["\n", "\r\n"]));

export const numbered = (count: number, word = "line") =>
  Array.from({ length: count }, (_, index) => `${word} ${index + 1}\n`).join("");
