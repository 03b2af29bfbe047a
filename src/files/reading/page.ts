import { cutToLength, cutToSize, densePageBytes, replySize } from "../../base/budget.js";
import { LIMITS } from "../../base/limits.js";
import { largestPassing } from "../../base/text/bisect.js";
import { withoutLineEnd } from "../../base/text/lines.js";
import type { TextFile } from "./text-file.js";

/** The stretch of a file that a caller asked for. */
export interface ByteSelection {
  readonly start: number;
  /** The number of the line at `start`, unless finding it would cost a pass over a large file. */
  readonly line: number | undefined;
  /** The line that holds the byte before this offset is the last. */
  readonly end: number;
  /** `start` is inside a line. Only the rest of that line is wanted then, however long, up to `end`. */
  readonly startsInLine?: boolean;
}

export interface PageLayout {
  readonly maxLines: number;
  /** The bytes that the page may take in a reply. */
  readonly room: number;
  readonly numbered: boolean;
}

export interface CutLine {
  /** Counted from 0 within the page. */
  readonly index: number;
  /** Where the rest of the line starts. */
  readonly offset: number;
}

export interface TextPage {
  readonly content: string;
  readonly lines: number;
  readonly cuts: CutLine[];
  /** The offset of the first line that is not on the page. Unknown after a line too long to look for its end. */
  readonly next: number | undefined;
}

/** What the list of cut lines and its note take for each. */
const ROOM_FOR_A_CUT = 80;
/** JSON spells a control character in six bytes. */
const MOST_ESCAPED = 6;
const SAMPLE_BYTES = 4_096;

/** Base64, hashes and columns of numbers take about twice the tokens of prose or code. */
function isDense(file: TextFile, block: Buffer): boolean {
  const sample = file.decode(block.subarray(0, SAMPLE_BYTES));
  const dense = sample.match(/[\w+/=]{32,}|[\d.,;:-]{4,}/g)?.join("").length ?? 0;
  return dense * 2 > sample.length;
}

/** The bytes of `line` that its prefix `kept` was decoded from. Encoding `kept` would miscount an invalid byte. */
function byteLengthOf(file: TextFile, line: Buffer, kept: string): number {
  const fits = (units: number): boolean => file.decode(line.subarray(0, units * file.unit)).length <= kept.length;
  return largestPassing(Math.floor(Math.min(line.length, 4 * kept.length) / file.unit), fits) * file.unit;
}

/** The usual page, in which no line needs cutting or numbering and all of them fit, costs one decoding. */
function takeAtOnce(
  file: TextFile,
  block: Buffer,
  { start, end }: ByteSelection,
  layout: PageLayout,
): TextPage | undefined {
  let [at, lines] = [0, 0];
  for (; at < block.length && start + at < end && lines < layout.maxLines; lines++) {
    const afterBreak = file.afterBreak(block, at);
    const lineEnd = afterBreak === -1 ? block.length : afterBreak;
    if (lineEnd - at > LIMITS.lineCharacters || lineEnd > layout.room) return undefined;
    at = lineEnd;
  }
  const content = file.decode(block.subarray(0, at));
  const fits = at * MOST_ESCAPED <= layout.room || replySize(content) <= layout.room;
  return fits ? { content, lines, cuts: [], next: start + at } : undefined;
}

function takeLineByLine(file: TextFile, block: Buffer, selection: ByteSelection, layout: PageLayout): TextPage {
  const { start, line: firstLine, end, startsInLine } = selection;
  const reach = startsInLine ? block.subarray(0, end - start) : block;
  const holdsEnd = start + reach.length >= (startsInLine ? end : file.size);
  const [longest, maxLines] = startsInLine ? [layout.room, 1] : [LIMITS.lineCharacters, layout.maxLines];
  const cuts: CutLine[] = [];
  let [content, lines, at, room] = ["", 0, 0, layout.room];

  while (at < reach.length && start + at < end && lines < maxLines) {
    const afterBreak = file.afterBreak(reach, at);
    const isWhole = afterBreak !== -1 || holdsEnd;
    const lineEnd = afterBreak === -1 ? reach.length : afterBreak;
    if (!isWhole && lines > 0) break;

    const bytes = reach.subarray(at, Math.min(lineEnd, at + 4 * (longest + 3)));
    let text = file.decode(bytes);
    let isCut = withoutLineEnd(text).length > longest;
    if (isCut) text = cutToLength(text, longest);
    const number = layout.numbered && firstLine !== undefined ? `${firstLine + lines}\t` : "";
    const cost = replySize(text) + number.length + (isCut ? ROOM_FOR_A_CUT : -1);
    if (cost > room) {
      if (lines > 0) break;
      [text, isCut] = [cutToSize(withoutLineEnd(text), room - ROOM_FOR_A_CUT), true];
    }

    content += (cuts.at(-1)?.index === lines - 1 ? "\n" : "") + number + text;
    if (isCut) cuts.push({ index: lines, offset: start + at + byteLengthOf(file, bytes, text) });
    lines++;
    room -= cost;
    if (!isWhole) return { content, lines, cuts, next: undefined };
    at = lineEnd;
  }
  return { content, lines, cuts, next: start + at };
}

/** Takes as many lines as the layout allows from a block that begins at the selection's start. */
export function takePage(file: TextFile, block: Buffer, selection: ByteSelection, asked: PageLayout): TextPage {
  const mayOverflow = block.length > densePageBytes() / 2 && asked.room > densePageBytes();
  const layout = mayOverflow && isDense(file, block) ? { ...asked, room: densePageBytes() } : asked;
  const usual = layout.numbered || selection.startsInLine ? undefined : takeAtOnce(file, block, selection, layout);
  return usual ?? takeLineByLine(file, block, selection, layout);
}
