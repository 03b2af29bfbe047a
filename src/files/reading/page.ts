import { cutToLength, cutToSize, replySize } from "../../base/budget.js";
import { LIMITS } from "../../base/limits.js";
import { withoutLineEnd } from "../../base/text/lines.js";
import type { TextFile } from "./text-file.js";

/** The stretch of a file that a caller asked for. */
export interface Selection {
  readonly start: number;
  /** The number of the line at `start`, unless finding it would cost a pass over a large file. */
  readonly line: number | undefined;
  /** The line that holds the byte before this offset is the last. */
  readonly end: number;
  /** Then only the rest of that one line is wanted, however long, and nothing of it past `end`. */
  readonly startsInLine?: boolean;
}

export interface PageShape {
  readonly maxLines: number;
  /** Bytes in a reply. */
  readonly room: number;
  readonly numbered: boolean;
}

export interface Cut {
  /** Counted from 0 within the page. */
  readonly index: number;
  /** Where the rest of the line starts. */
  readonly offset: number;
}

export interface Page {
  readonly content: string;
  readonly lines: number;
  readonly cuts: Cut[];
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

/** The number of bytes that a start of a line was decoded from. To encode it again would go wrong after a bad byte. */
function bytesBehind(file: TextFile, line: Buffer, kept: string): number {
  let [low, high] = [0, Math.floor(Math.min(line.length, 4 * kept.length) / file.unit)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (file.decode(line.subarray(0, middle * file.unit)).length <= kept.length) low = middle;
    else high = middle - 1;
  }
  return low * file.unit;
}

/** The usual page, in which no line needs cutting or numbering and all of them fit, costs one decoding. */
function takeAtOnce(file: TextFile, block: Buffer, { start, end }: Selection, shape: PageShape): Page | undefined {
  let [at, lines] = [0, 0];
  for (; at < block.length && start + at < end && lines < shape.maxLines; lines++) {
    const afterBreak = file.afterBreak(block, at);
    const lineEnd = afterBreak === -1 ? block.length : afterBreak;
    if (lineEnd - at > LIMITS.lineCharacters || lineEnd > shape.room) return undefined;
    at = lineEnd;
  }
  const content = file.decode(block.subarray(0, at));
  const fits = at * MOST_ESCAPED <= shape.room || replySize(content) <= shape.room;
  return fits ? { content, lines, cuts: [], next: start + at } : undefined;
}

function takeLineByLine(file: TextFile, block: Buffer, selection: Selection, shape: PageShape): Page {
  const { start, line: firstLine, end, startsInLine } = selection;
  const reach = startsInLine ? block.subarray(0, end - start) : block;
  const holdsEnd = start + reach.length >= (startsInLine ? end : file.size);
  const [longest, maxLines] = startsInLine ? [shape.room, 1] : [LIMITS.lineCharacters, shape.maxLines];
  const cuts: Cut[] = [];
  let [content, lines, at, room] = ["", 0, 0, shape.room];

  while (at < reach.length && start + at < end && lines < maxLines) {
    const afterBreak = file.afterBreak(reach, at);
    const isWhole = afterBreak !== -1 || holdsEnd;
    const lineEnd = afterBreak === -1 ? reach.length : afterBreak;
    if (!isWhole && lines > 0) break;

    const bytes = reach.subarray(at, Math.min(lineEnd, at + 4 * (longest + 3)));
    let text = file.decode(bytes);
    let isCut = withoutLineEnd(text).length > longest;
    if (isCut) text = cutToLength(text, longest);
    const number = shape.numbered && firstLine !== undefined ? `${firstLine + lines}\t` : "";
    const cost = replySize(text) + number.length + (isCut ? ROOM_FOR_A_CUT : -1);
    if (cost > room) {
      if (lines > 0) break;
      [text, isCut] = [cutToSize(withoutLineEnd(text), room - ROOM_FOR_A_CUT), true];
    }

    content += (cuts.at(-1)?.index === lines - 1 ? "\n" : "") + number + text;
    if (isCut) cuts.push({ index: lines, offset: start + at + bytesBehind(file, bytes, text) });
    lines++;
    room -= cost;
    if (!isWhole) return { content, lines, cuts, next: undefined };
    at = lineEnd;
  }
  return { content, lines, cuts, next: start + at };
}

/** Takes as many lines as the shape allows from a block that begins at the selection's start. */
export function takePage(file: TextFile, block: Buffer, selection: Selection, asked: PageShape): Page {
  const mayOverflow = block.length > LIMITS.densePageBytes / 2 && asked.room > LIMITS.densePageBytes;
  const shape = mayOverflow && isDense(file, block) ? { ...asked, room: LIMITS.densePageBytes } : asked;
  const usual = shape.numbered || selection.startsInLine ? undefined : takeAtOnce(file, block, selection, shape);
  return usual ?? takeLineByLine(file, block, selection, shape);
}
