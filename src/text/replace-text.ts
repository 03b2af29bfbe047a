import { BatonError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { count, showName } from "../base/wording.js";
import { type EditedText, tooLargeToEdit } from "./edited-text.js";
import { endingOf, fitLineEnds, type Range, withLineEnds, withoutLineEnd } from "./lines.js";
import { describeLooseness, findLoosely, keepingUnchangedLines } from "./loose-match.js";
import { noMatch, wrongCount } from "./match-errors.js";

const MOST = LIMITS.editMatches + 1;

export function tooManyMatches(path: string): BatonError {
  return new BatonError(
    "TOO_LARGE",
    `The edit matches more than ${count(LIMITS.editMatches, "place")} in ${showName(path)}.`,
    "Match a longer text, or write the whole file.",
  );
}

function withoutOverlaps(ranges: readonly Range[]): Range[] {
  let end = 0;
  return ranges.filter((range) => {
    if (range.start < end) return false;
    end = range.end;
    return true;
  });
}

function findExactly(file: EditedText, needle: string): Range[] {
  const find = (text: string): Range[] =>
    file.rope.find(text, MOST).map((start) => ({ start, end: start + text.length }));
  const fitted = file.lineEnds === "crlf" ? withLineEnds(needle, "\r\n") : needle;
  const ranges = find(fitted);
  if (file.lineEnds !== "mixed" || !needle.startsWith("\n")) return ranges;
  // A match must not part a CR from its LF.
  return ranges.map(({ start, end }) => ({
    start: file.rope.slice(start - 1, start) === "\r" ? start - 1 : start,
    end,
  }));
}

/** Every place of a needle, also where they overlap: the exact ones, or with none of those the loose ones. */
function findAll(file: EditedText, needle: string): Range[] {
  const exact = findExactly(file, needle);
  const ranges = exact.length > 0 ? exact : findLoosely(file.toString(), needle, MOST);
  if (ranges.length === MOST) throw tooManyMatches(file.path);
  return ranges;
}

function noteLooseness(file: EditedText, label: string, needle: string, { start, end }: Range): void {
  const found = file.rope.slice(start, end);
  if (found === needle) return;
  const ignored = describeLooseness(found, needle) || "trailing space";
  file.notes.add(`${label} matched in ${showName(file.path)} only when ignoring ${ignored}.`);
}

/** The places of a needle, of which there must be as many as expected. One place must also overlap no other. */
export function locate(file: EditedText, label: string, needle: string, expected = 1): [Range, ...Range[]] {
  const all = findAll(file, needle);
  const apart = withoutOverlaps(all);
  const [first, ...others] = expected === 1 && apart.length === 1 ? all : apart;
  const sought = { label, text: needle, path: file.path };
  if (first === undefined) throw noMatch(file.toString(), sought);
  if (others.length + 1 !== expected) {
    const offsets = [first, ...others].map(({ start }) => start);
    const named = offsets.length > apart.length ? `${label}, overlapping itself,` : label;
    throw wrongCount(file.toString(), offsets, expected, { ...sought, label: named });
  }
  noteLooseness(file, label, needle, first);
  return [first, ...others];
}

/** The places of a needle for a replace across files, where only line ends may differ. */
export function locateAll(file: EditedText, needle: string): Range[] {
  const plain = withLineEnds(needle, "\n");
  const isSame = ({ start, end }: Range): boolean => withLineEnds(file.rope.slice(start, end), "\n") === plain;
  const exact = findExactly(file, needle);
  const mayDiffer = plain !== needle || (file.lineEnds === "mixed" && plain.includes("\n"));
  const loose = mayDiffer ? findLoosely(file.toString(), needle, MOST).filter(isSame) : [];
  const ranges = loose.length > exact.length ? loose : exact;
  if (ranges.length === MOST) throw tooManyMatches(file.path);
  return withoutOverlaps(ranges);
}

export function replaceRanges(file: EditedText, ranges: readonly Range[], known: string, replacement: string): void {
  if (ranges.length * replacement.length > LIMITS.editableBytes) throw tooLargeToEdit(file.path);
  const changesLineEnds = withLineEnds(known, "\n") === withLineEnds(replacement, "\n");
  const textFor = ({ start, end }: Range): string => {
    if (changesLineEnds) return replacement;
    const [found, lineEnd] = [file.rope.slice(start, end), file.lineEndAt(start)];
    if (found === known && !found.includes("\r")) return fitLineEnds(replacement, lineEnd);
    return keepingUnchangedLines(found, known, replacement, lineEnd);
  };
  file.splice(ranges.map((range) => ({ ...range, text: textFor(range) })));
}

/** Replaces from the one `startText` through the first `endText` after it. */
export function replaceSpan(file: EditedText, startText: string, endText: string, content: string): void {
  const [{ start, end: from }] = locate(file, "startText", startText);
  const isAfter = (range: Range): boolean => range.start >= from;
  const rest = (): Range[] =>
    findLoosely(file.toString().slice(from), endText, MOST).map((at) => ({
      start: from + at.start,
      end: from + at.end,
    }));
  const last = findExactly(file, endText).find(isAfter) ?? rest()[0];
  if (last === undefined && findAll(file, endText).length > 0) {
    const message = `endText is in ${showName(file.path)}, but not after startText.`;
    throw new BatonError("NO_MATCH", message, "Give an endText that starts after the end of startText.");
  }
  if (last === undefined) throw noMatch(file.toString(), { label: "endText", text: endText, path: file.path });
  noteLooseness(file, "endText", endText, last);
  file.splice([{ start, end: last.end, text: fitLineEnds(content, file.lineEndAt(start)) }]);
}

/** Content as whole lines for an offset at the start of a line, or at the end of a text that has no final line break. */
export function asLinesAt(file: EditedText, offset: number, content: string): string {
  const lineEnd = file.lineEndAt(Math.max(0, offset - 1));
  const lines = fitLineEnds(content, lineEnd);
  const isOpenEnd = offset > 0 && offset === file.rope.length && file.rope.slice(offset - 1, offset) !== "\n";
  return isOpenEnd ? lineEnd + withoutLineEnd(lines) : withoutLineEnd(lines) + (endingOf(lines) || lineEnd);
}

/** Content that ends in a line break goes before or after the anchor's lines. Other content goes right beside it. */
export function insertBeside(file: EditedText, side: "before" | "after", anchor: string, content: string): void {
  const [{ start, end }] = locate(file, side, anchor);
  if (content.endsWith("\n")) {
    const offset = side === "before" ? file.startOfLine(start) : file.startOfNextLine(end - 1);
    return file.splice([{ start: offset, end: offset, text: asLinesAt(file, offset, content) }]);
  }
  const offset = side === "before" ? start : end;
  file.splice([{ start: offset, end: offset, text: fitLineEnds(content, file.lineEndAt(offset)) }]);
}
