import { expect, test } from "vitest";
import { escapeRegex } from "../../src/base/escape-regex.js";

test.each(["", "u"])("each ASCII character stands only for itself, with the flags %j", (flags) => {
  const ascii = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
  for (const character of ascii) {
    const pattern = new RegExp(`^${escapeRegex(character)}$`, flags);
    expect(ascii.filter((other) => pattern.test(other))).toEqual([character]);
  }
});
