import { cutToLength } from "../budget.js";
import { commonPrefixLength, largestPassing } from "./bisect.js";
import { describeCharacter } from "./characters.js";
import { findText } from "./find-text.js";
import { countLines, lineAt, startOfLine, startOfNextLine, withLineEnds, withoutLineEnd } from "./lines.js";

export interface ClosestText {
  /** Where the closest text first differs, both from 1. */
  readonly line: number;
  readonly column: number;
  /** Sentences that name the difference, and then the lines around it. */
  readonly description: string;
}

const PROBE_LENGTH = 200;
const PROBED_LINES = 8;
const PLACES_PER_PROBE = 50;
const COMPARED_LENGTH = 4_000;
const SHOWN_LINES = 8;
const SHOWN_LENGTH = 200;

/** The longest prefix or suffix of a line that occurs in the text. */
function longestPart(text: string, line: string, side: "start" | "end"): string {
  const part = (length: number): string =>
    side === "start" ? line.slice(0, length) : line.slice(line.length - length);
  return part(largestPassing(Math.min(line.length, PROBE_LENGTH), (length) => text.includes(part(length))));
}

/** Where the needle would start in the text if its offset `within` were the text's offset `at`. */
function alignedStart(text: string, needle: string, at: number, within: number): number {
  const lineStart = startOfLine(needle, within);
  let start = startOfLine(text, at);
  if (lineStart === 0) {
    const startsWithIndent = /^[ \t]/.test(needle) && text.slice(start, at).trim().length <= within;
    return startsWithIndent ? start : Math.max(start, at - within);
  }
  for (let lines = lineAt(needle, lineStart) - 1; lines > 0 && start > 0; lines--) start = startOfLine(text, start - 1);
  const opening = needle.slice(0, startOfNextLine(needle, 0));
  const line = text.slice(start, startOfNextLine(text, start));
  return /^[ \t]/.test(needle) || !line.endsWith(opening) ? start : start + line.length - opening.length;
}

function trigramsOf(text: string): Set<string> {
  const plain = text.replaceAll(/\s+/g, " ");
  return new Set(Array.from({ length: Math.max(1, plain.length - 2) }, (_, index) => plain.slice(index, index + 3)));
}

function bestStart(text: string, needle: string): number | undefined {
  const starts = new Set<number>();
  const lines = [...needle.matchAll(/\S(?:.*\S)?/g)].toSorted((a, b) => b[0].length - a[0].length);
  // Each probe may read the whole text several times, so a large text gets fewer.
  for (const { 0: line, index } of lines.slice(0, text.length > 1_000_000 ? 1 : PROBED_LINES)) {
    for (const side of ["start", "end"] as const) {
      const part = longestPart(text, line, side);
      if (part.length < Math.min(3, line.length / 2)) continue;
      const within = side === "start" ? index : index + line.length - part.length;
      for (const at of findText(text, part, PLACES_PER_PROBE)) starts.add(alignedStart(text, needle, at, within));
    }
  }
  const wanted = trigramsOf(needle);
  let best: { start?: number; score: number } = { score: 0 };
  for (const start of starts) {
    const offered = text.slice(start, start + Math.ceil(needle.length * 1.2));
    const shared = [...trigramsOf(offered)].filter((triple) => wanted.has(triple)).length / wanted.size;
    const agreed = commonPrefixLength(offered, needle) / needle.length;
    const score = shared + agreed / 10;
    if (Math.max(shared, agreed) >= 0.3 && score > best.score) best = { start, score };
  }
  return best.start;
}

function excerpt(text: string, start: number, differsAt: number, needleLines: number): string {
  const differingLine = lineAt(text, differsAt);
  let [from, line] = [startOfLine(text, differsAt), differingLine];
  for (; from > start && line > differingLine - 3; line--) from = startOfLine(text, from - 1);
  const rows: string[] = [];
  for (; from < text.length && rows.length < Math.min(needleLines + 1, SHOWN_LINES); line++) {
    const end = startOfNextLine(text, from);
    const shownFrom = line === differingLine && differsAt - from > SHOWN_LENGTH ? differsAt - SHOWN_LENGTH / 2 : from;
    const rest = withoutLineEnd(text.slice(shownFrom, end));
    const shown = cutToLength(rest, SHOWN_LENGTH).toWellFormed();
    rows.push(`${line}: ${shownFrom > from ? "…" : ""}${shown}${shown.length < rest.length ? "…" : ""}`);
    from = end;
  }
  return rows.join("\n");
}

/** The place that a needle which is not in a text most likely meant. `label` is the needle's name for the caller. */
export function closestText(fileText: string, wanted: string, label: string): ClosestText | undefined {
  const [text, needle] = [withLineEnds(fileText, "\n"), withLineEnds(wanted, "\n")];
  const start = bestStart(text, needle.slice(0, COMPARED_LENGTH));
  if (start === undefined) return undefined;
  let same = commonPrefixLength(text.slice(start), needle);
  if (same === needle.length) return undefined;
  if ((needle.codePointAt(same - 1) ?? 0) > 0xffff) same--;
  const at = start + same;
  const [line, column] = [lineAt(text, at), at - startOfLine(text, at) + 1];
  const description =
    `The closest text is at line ${lineAt(text, start)} and differs at line ${line}, column ${column}: ` +
    `the file has ${describeCharacter(text, at)} where ${label} has ${describeCharacter(needle, same)}.\n` +
    excerpt(text, start, at, countLines(needle.slice(0, COMPARED_LENGTH)));
  return { line, column, description };
}
