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
