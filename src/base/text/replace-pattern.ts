import { BatonError, invalid, messageOf } from "../errors.js";
import { LIMITS } from "../limits.js";
import { showName } from "../wording.js";
import { resultTooLarge } from "./edited-text.js";
import { fitLineEnds, usualLineEnd, withLineEnds } from "./lines.js";
import { tooManyMatches } from "./locate-text.js";
import type { Splice } from "./splices.js";

export interface PatternEdit {
  readonly pattern: string;
  readonly replacement: string;
  readonly flags?: string | undefined;
}

function compile({ pattern, flags = "" }: PatternEdit): RegExp {
  if (!/^[gimsuv]*$/.test(flags)) {
    throw invalid("flags may hold only g, i, m, s, u and v.", "Leave the others out.");
  }
  try {
    const regex = new RegExp(pattern, [...new Set(`${flags}g`)].join(""));
    // V8 finds a pattern too large only at its first use on text beyond Latin-1.
    "\u0100".search(regex);
    return regex;
  } catch (error) {
    throw invalid(
      `pattern is not a regular expression: ${messageOf(error).split(": ").at(-1)}.`,
      'Use JavaScript\'s syntax, without the slashes, and put options in flags. For literal text use op "replace".',
    );
  }
}

/** V8 keeps each round of a repeated group on a stack of fixed size, and throws a RangeError when that is full. */
function* matchesIn(text: string, pattern: RegExp, path: string): Generator<RegExpExecArray> {
  try {
    yield* text.matchAll(pattern);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new BatonError(
      "TOO_LARGE",
      `The regular expression ran out of stack in ${showName(path)}: a part of it repeats too many times in one match.`,
      "Repeat a character class, as in [ab]*, instead of a group, as in (a|b)*, or match less text at a time.",
    );
  }
}

/** As in JavaScript, a reference to a group that the pattern lacks stays as it is. */
function expand(replacement: string, match: RegExpExecArray, path: string): string {
  let length = 0;
  const valueOf = (reference: string, digits?: string, name?: string): string => {
    if (name !== undefined) return match.groups && name in match.groups ? (match.groups[name] ?? "") : reference;
    if (digits === undefined) return reference === "$&" ? match[0] : "$";
    const used = Number(digits) < match.length ? digits : digits.slice(0, 1);
    const isGroup = Number(used) >= 1 && Number(used) < match.length;
    return isGroup ? (match[Number(used)] ?? "") + digits.slice(used.length) : reference;
  };
  return replacement.replaceAll(/\$(?:[$&]|(\d\d?)|<(\w+)>)/g, (reference, digits?: string, name?: string) => {
    const value = valueOf(reference, digits, name);
    if ((length += value.length) > LIMITS.editableBytes) throw resultTooLarge(path);
    return value;
  });
}

/** Turns ascending offsets of a text with CRLF read as LF into offsets of the text itself. */
function offsetsIn(text: string): (offset: number) => number {
  let passed = 0;
  let next = text.indexOf("\r\n");
  return (offset) => {
    for (; next !== -1 && next - passed < offset; passed++) next = text.indexOf("\r\n", next + 2);
    return offset + passed;
  };
}

/**
 * A splice for each match. The pattern sees CRLF as LF unless it demands a `\r`. This can run for ever, so it belongs
 * in a worker.
 */
export function patternSplices(text: string, edit: PatternEdit, path: string): Splice[] {
  const isLiteral = /(?:\\r|\r)(?!\?)/.test(edit.pattern.replaceAll(/\[[^\]]*\]/g, ""));
  const offsetOf = isLiteral ? (offset: number): number => offset : offsetsIn(text);
  const lineEnd = isLiteral ? "\n" : usualLineEnd(text);
  const splices: Splice[] = [];
  let length = 0;
  for (const match of matchesIn(isLiteral ? text : withLineEnds(text, "\n"), compile(edit), path)) {
    const replacement = fitLineEnds(expand(edit.replacement, match, path), lineEnd);
    if ((length += replacement.length) > LIMITS.editableBytes) throw resultTooLarge(path);
    if (splices.length === LIMITS.editMatches) throw tooManyMatches(path);
    splices.push({ start: offsetOf(match.index), end: offsetOf(match.index + match[0].length), text: replacement });
  }
  return splices;
}
