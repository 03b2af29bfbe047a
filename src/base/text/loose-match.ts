import { differences } from "./differences.js";
import { findText } from "./find-text.js";
import {
  afterLines,
  changeByLines,
  countBreaks,
  countLines,
  endingOf,
  type LineEnd,
  startOfNextLine,
  type TextRange,
  withLineEnds,
  withoutLineEnd,
} from "./lines.js";

const plainEnds = (text: string): string => withLineEnds(text, "\n");
/** The look behind keeps a long run of spaces from being tried once for each of them. */
const trimmed = (text: string): string => text.replaceAll(/(?<![ \t])[ \t]+(?=\r?\n|$)/g, "");
/** NFD and not NFC, since each character decomposes on its own, which lets offsets be mapped back. */
const decomposed = (text: string): string => text.normalize("NFD");

/** A text with LF line ends, no trailing space and decomposed accents. Its number of lines stays the same. */
export function loosened(text: string): string {
  return changeByLines(text, (lines) => decomposed(trimmed(plainEnds(lines))));
}

/** In what two texts differ that are the same once loosened, such as "line ends and trailing space". */
export function describeLooseness(a: string, b: string): string {
  const kinds = [
    trimmed(decomposed(a)) !== trimmed(decomposed(b)) && "line ends",
    plainEnds(trimmed(a)) !== plainEnds(trimmed(b)) && "Unicode form",
    plainEnds(decomposed(a)) !== plainEnds(decomposed(b)) && "trailing space",
  ];
  return kinds.filter(Boolean).join(" and ");
}

/** Turns ascending offsets of a loosened text into offsets of the text itself. */
class OffsetMapper {
  /** The starts of the current line, and a place on it, in each text. */
  private line = { loose: 0, real: 0 };
  private place = { loose: 0, real: 0 };
  private nextLine: number;

  constructor(
    private readonly text: string,
    private readonly loose: string,
  ) {
    this.nextLine = loose.indexOf("\n") + 1;
  }

  /** Undefined in the middle of a character. */
  offsetOf(offset: number, afterTrailingSpace: boolean): number | undefined {
    const { text, loose } = this;
    while (this.nextLine !== 0 && this.nextLine <= offset) {
      this.line = { loose: this.nextLine, real: startOfNextLine(text, this.line.real) };
      this.place = { ...this.line };
      this.nextLine = loose.indexOf("\n", this.nextLine) + 1;
    }
    if (offset < this.place.loose) this.place = { ...this.line };
    const { place, line } = this;
    if (afterTrailingSpace)
      return line.real + withoutLineEnd(text.slice(line.real, startOfNextLine(text, line.real))).length;
    while (place.loose < offset) {
      const character = String.fromCodePoint(text.codePointAt(place.real) ?? 0);
      place.loose += character < "\x80" ? 1 : decomposed(character).length;
      place.real += character.length;
    }
    const beforeAccent = offset > line.loose && /^\p{M}/u.test(loose.slice(offset, offset + 2));
    return place.loose === offset && !beforeAccent ? place.real : undefined;
  }
}

/** Where a needle stands when line ends, Unicode form and trailing space are ignored. Matches may overlap. */
export function findLoosely(text: string, needle: string, most: number): TextRange[] {
  const wanted = loosened(needle);
  if (wanted.trim() === "") return [];
  const loose = loosened(text);
  const [starts, ends] = [new OffsetMapper(text, loose), new OffsetMapper(text, loose)];
  const endsInSpace = /[ \t]/.test(needle.slice(-1));
  return findText(loose, wanted, most).flatMap((at) => {
    // Space at the end of the needle may be ignored only where it would be trailing.
    if (endsInSpace && (loose[at + wanted.length] ?? "\n") !== "\n") return [];
    const start = starts.offsetOf(at, wanted.startsWith("\n"));
    const end = ends.offsetOf(at + wanted.length, endsInSpace);
    return start === undefined || end === undefined ? [] : [{ start, end }];
  });
}

/**
 * The replacement for `found`, which the caller quoted as `known`, loosely but line for line. Lines that the caller did
 * not change keep their own bytes, and new lines take the line ends of those that they replace.
 */
export function keepingUnchangedLines(found: string, known: string, replacement: string, usual: LineEnd): string {
  const [before, after] = [plainEnds(known), plainEnds(replacement)];
  let offset = 0;
  const take = (lines: number): string => {
    const start = offset;
    offset = afterLines(found, lines, start);
    return found.slice(start, offset);
  };
  let result = "";
  let passed = 0;
  for (const difference of differences(before, after)) {
    const kept = take(countBreaks(before, passed, difference.before.start));
    const dropped = take(countLines(before.slice(difference.before.start, difference.before.end)));
    const lineEnd = (endingOf(dropped) || endingOf(kept) || usual) as LineEnd;
    result += kept + withLineEnds(after.slice(difference.after.start, difference.after.end), lineEnd);
    passed = difference.before.end;
  }
  return result + found.slice(offset);
}
