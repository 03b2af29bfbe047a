import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";

export interface SearchQuery {
  readonly text: string;
  readonly kind: "literal" | "regex" | "identifier";
  readonly caseSensitive: boolean;
}

const CASED = String.raw`[\p{Lu}\p{Ll}]`;
/** Where a word of an identifier may start or end: beside a non-letter, at `aB`, or before the `Bc` of `ABc`. */
const WORD_EDGE = String.raw`(?:(?<!${CASED})|(?!${CASED})|(?<=\p{Ll})(?=\p{Lu})|(?=\p{Lu}\p{Ll}))`;

function invalid(problem: string, suggestion: string): BatonError {
  return new BatonError("INVALID_ARGUMENT", `query ${problem}.`, suggestion);
}

/** Both ways to store an accent, which look the same. */
export function unicodeForms(text: string): string[] {
  return [...new Set([text, text.normalize("NFC"), text.normalize("NFD")])];
}

function identifierPattern(identifier: string): string {
  const words = identifier
    .normalize()
    .replaceAll(/(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\p{N})/gu, " ")
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  if (words === null) throw invalid("holds no letter or digit", "Give a name such as userId, or use another mode.");
  return `${WORD_EDGE}(?i:${unicodeForms(words.join("[_-]?")).join("|")})${WORD_EDGE}`;
}

/** Whether an ASCII query has a part, such as `.`, `\w` or `[^x]`, that can stand for other characters too. */
export function hasWildcard({ text, kind }: SearchQuery): boolean {
  return kind === "regex" && /\.|\[\^|\[:|\\/.test(text.replaceAll(/\\[^a-z\d]/gi, ""));
}

/** Whether a regular expression looks for a CR. One in a set, as in `[^\r\n]`, is left to the usual rule. */
function asksForReturn(regex: string): boolean {
  const tokens = regex.match(/\[(?:\\.|[^\\\]])*\]|\\x0d|\\./gis) ?? [];
  return tokens.some((token) => /^\\(?:r|x0[dD])$/.test(token));
}

/** The second byte of a character in Shift JIS, GBK or Big5 can look like ASCII, as that of 表 looks like `\`. */
export function mayMatchHalfCharacter({ text, kind }: SearchQuery): boolean {
  return kind === "literal" && /^[@-~]$|^\\/.test(text);
}

export function checkQuery({ text }: SearchQuery): void {
  if (text.length > LIMITS.queryCharacters) {
    throw invalid(`is longer than ${LIMITS.queryCharacters} characters`, "Search for a telling part of it.");
  }
  if (text.includes("\0")) throw invalid("holds a NUL character", "Only text files are searched: leave it out.");
  if (text.includes("\n")) {
    throw invalid("holds a line break, and each line is searched alone", "Search for one line, and set context.");
  }
}

/** The query as ripgrep's arguments. It is always joined to its option, so it can never become one. */
export function patternArguments({ text, kind, caseSensitive }: SearchQuery): string[] {
  if (text === "") throw invalid("is empty", 'Give the text to find. To find files by glob alone, use mode "names".');
  if (kind === "identifier") return ["--pcre2", `--regexp=${identifierPattern(text)}`];
  const letterCase = caseSensitive ? "--case-sensitive" : "--ignore-case";
  if (kind === "regex") {
    // --crlf lets `$` match before CRLF, but then nothing matches the CR itself.
    return [letterCase, ...(asksForReturn(text) ? [] : ["--crlf"]), "--engine=auto", `--regexp=${text}`];
  }
  return [letterCase, "--fixed-strings", ...unicodeForms(text).map((form) => `--regexp=${form}`)];
}
