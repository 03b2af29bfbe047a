const NAMES: Readonly<Record<string, string>> = {
  "\t": "tab",
  "\r": "carriage return",
  "\u00a0": "no-break space",
  "\u00ad": "soft hyphen",
  "\u200b": "zero-width space",
  "\u200c": "zero-width non-joiner",
  "\u200d": "zero-width joiner",
  "\u2013": "en dash",
  "\u2014": "em dash",
  "\u2018": "left single quotation mark",
  "\u2019": "right single quotation mark",
  "\u201c": "left double quotation mark",
  "\u201d": "right double quotation mark",
  "\u2026": "ellipsis",
  "\u202f": "narrow no-break space",
  "\u2212": "minus sign",
  "\u3000": "ideographic space",
  "\ufeff": "byte order mark",
  "\ufffd": "replacement character",
};

/** The character at an offset, in words that tell it from those that look the same. */
export function describeCharacter(text: string, offset: number): string {
  const code = text.codePointAt(offset);
  if (code === undefined) return "the end of the text";
  const character = String.fromCodePoint(code);
  if (character === " ") return "a space";
  if (character === "\n") return "a line break";
  const number = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
  const name = NAMES[character] ?? (/[\p{C}\p{Z}\p{M}]/u.test(character) ? undefined : character);
  return name === undefined ? number : `${number} (${name})`;
}

/** Binary search for the largest number up to `most` that passes a test which all smaller ones pass too, or else 0. */
export function largestPassing(most: number, passes: (value: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (passes(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** How far two sequences agree. It compares slices of doubling size, which is far quicker than a loop over items. */
export function matchingLength(most: number, agree: (from: number, to: number) => boolean): number {
  let length = 0;
  let step = 64;
  for (; length + step <= most && agree(length, length + step); step = Math.min(step * 2, 65_536)) length += step;
  for (step /= 2; step >= 1; step /= 2) if (length + step <= most && agree(length, length + step)) length += step;
  return length;
}

export function commonPrefixLength(a: string, b: string): number {
  return matchingLength(Math.min(a.length, b.length), (from, to) => a.slice(from, to) === b.slice(from, to));
}

export function commonSuffixLength(a: string, b: string): number {
  const fromEnd = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  return matchingLength(Math.min(a.length, b.length), (from, to) => fromEnd(a, from, to) === fromEnd(b, from, to));
}
