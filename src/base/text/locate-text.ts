import { BatonError } from "../errors.js";
import { LIMITS } from "../limits.js";
import { count, showName } from "../wording.js";
import type { EditedText } from "./edited-text.js";
import { countBreaks, type TextRange, withLineEnds } from "./lines.js";
import { describeLooseness, findLoosely, loosened } from "./loose-match.js";
import { noMatch, wrongCount } from "./match-errors.js";

const MOST = LIMITS.editMatches + 1;
const FEW = 16;

export function tooManyMatches(path: string): BatonError {
  return new BatonError(
    "TOO_LARGE",
    `The edit matches more than ${count(LIMITS.editMatches, "place")} in ${showName(path)}.`,
    "Match a longer text, or write the whole file.",
  );
}

function withoutOverlaps(ranges: readonly TextRange[]): TextRange[] {
  let end = 0;
  return ranges.filter((range) => {
    if (range.start < end) return false;
    end = range.end;
    return true;
  });
}

function findExactly(file: EditedText, needle: string): TextRange[] {
  const find = (text: string): TextRange[] =>
    file.rope.find(text, MOST).map((start) => ({ start, end: start + text.length }));
  const ranges = find(file.lineEnds === "crlf" ? withLineEnds(needle, "\r\n") : needle);
  if (file.lineEnds !== "mixed" || !needle.startsWith("\n")) return ranges;
  // A match must not part a CR from its LF.
  return ranges.map(({ start, end }) => ({
    start: file.rope.slice(start - 1, start) === "\r" ? start - 1 : start,
    end,
  }));
}

/** Loosening a whole file for each of many edits would be slow, so this looks only around the needle's longest ASCII run. */
function findInvisiblyDifferent(file: EditedText, needle: string): TextRange[] {
  const runs = loosened(needle.slice(0, 2_000)).match(/[!-~](?:[ -~]*[!-~])?(?!\p{M})/gu) ?? [];
  const landmark = runs.reduce((longest, run) => (run.length > longest.length ? run : longest), "");
  const places = landmark === "" ? undefined : file.rope.find(landmark, FEW + 1);
  const breaks = countBreaks(needle);
  if (places === undefined || places.length > FEW || breaks > 100) return findLoosely(file.toString(), needle, MOST);
  const found = new Map<number, TextRange>();
  for (const place of places) {
    let [from, to] = [file.startOfLine(place), file.startOfNextLine(place)];
    for (let line = 0; line < breaks; line++)
      [from, to] = [file.startOfLine(Math.max(0, from - 1)), file.startOfNextLine(to)];
    for (const range of findLooselyWithin(file, needle, from, to)) found.set(range.start, range);
  }
  return [...found.values()].sort((a, b) => a.start - b.start);
}

function findLooselyWithin(file: EditedText, needle: string, from: number, to: number): TextRange[] {
  const ranges = findLoosely(file.rope.slice(from, to), needle, MOST);
  return ranges.map(({ start, end }) => ({ start: from + start, end: from + end }));
}

/** Every place of a needle, also where they overlap: the exact ones, or with none of those the loose ones. */
function findAll(file: EditedText, needle: string): TextRange[] {
  const exact = findExactly(file, needle);
  const ranges = exact.length > 0 ? exact : findInvisiblyDifferent(file, needle);
  if (ranges.length === MOST) throw tooManyMatches(file.path);
  return ranges;
}

function noteLooseness(file: EditedText, label: string, needle: string, { start, end }: TextRange): void {
  const found = file.rope.slice(start, end);
  if (found === needle) return;
  const ignored = describeLooseness(found, needle) || "trailing space";
  file.notes.add(`${label} matched in ${showName(file.path)} only when ignoring ${ignored}.`);
}

/** The places of a needle, of which there must be as many as expected. One place must also overlap no other. */
export function locate(file: EditedText, label: string, needle: string, expected = 1): [TextRange, ...TextRange[]] {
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
export function locateAll(file: EditedText, needle: string): TextRange[] {
  const plain = withLineEnds(needle, "\n");
  const isSame = ({ start, end }: TextRange): boolean => withLineEnds(file.rope.slice(start, end), "\n") === plain;
  const exact = findExactly(file, needle);
  const mayDiffer = plain !== needle || (file.lineEnds === "mixed" && plain.includes("\n"));
  const loose = mayDiffer ? findLoosely(file.toString(), needle, MOST).filter(isSame) : [];
  const ranges = loose.length > exact.length ? loose : exact;
  if (ranges.length === MOST) throw tooManyMatches(file.path);
  return withoutOverlaps(ranges);
}

/** From the one `startText` through the first `endText` after it. */
export function locateSpan(file: EditedText, startText: string, endText: string): TextRange {
  const [{ start, end: from }] = locate(file, "startText", startText);
  const isAfter = (range: TextRange): boolean => range.start >= from;
  const exact = findExactly(file, endText).find(isAfter);
  const [loose] = findLooselyWithin(file, endText, from, exact?.end ?? file.rope.length);
  // Trailing space or a CR in the file must not carry the span past its end. In endText itself they count.
  const isEarlier = exact && loose && loose.end <= exact.start && loosened(endText) === endText;
  const last = isEarlier ? loose : (exact ?? loose);
  if (last === undefined && findAll(file, endText).length > 0) {
    const message = `endText is in ${showName(file.path)}, but not after startText.`;
    throw new BatonError("NO_MATCH", message, "Give an endText that starts after the end of startText.");
  }
  if (last === undefined) throw noMatch(file.toString(), { label: "endText", text: endText, path: file.path });
  noteLooseness(file, "endText", endText, last);
  return { start, end: last.end };
}
