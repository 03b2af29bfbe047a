import { cutToLength, cutToSize, replySize } from "../base/budget.js";
import { LIMITS } from "../base/limits.js";
import { withoutLineEnd } from "../text/lines.js";
import type { TextFile } from "./text-file.js";

/** The stretch of a file that a caller asked for. */
export interface Selection {
  readonly start: number;
  /** The number of the line at `start`, unless finding it would cost a pass over a large file. */
  readonly line: number | undefined;
  /** The line that holds the byte before this offset is the last. */
  readonly end: number;
  /** Then only the rest of that one line is wanted, however long. */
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
  /** Each with its line end. */
  readonly lines: string[];
  readonly cuts: Cut[];
  /** The offset of the first line that is not on the page. Unknown after a line too long to look for its end. */
  readonly next: number | undefined;
}

/** What the list of cut lines and its note take for each. */
const ROOM_FOR_A_CUT = 80;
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

/** Takes as many lines as the shape allows from a block that begins at the selection's start. */
export function takePage(file: TextFile, block: Buffer, selection: Selection, shape: PageShape): Page {
  const { start, line: firstLine, end, startsInLine } = selection;
  const holdsEnd = start + block.length >= file.size;
  const mayOverflow = block.length > LIMITS.densePageBytes / 2;
  let room = mayOverflow && isDense(file, block) ? Math.min(shape.room, LIMITS.densePageBytes) : shape.room;
  const longest = startsInLine ? room : LIMITS.lineCharacters;
  const maxLines = startsInLine ? 1 : shape.maxLines;
  const lines: string[] = [];
  const cuts: Cut[] = [];

  let at = 0;
  while (at < block.length && start + at < end && lines.length < maxLines) {
    const afterBreak = file.afterBreak(block, at);
    const isWhole = afterBreak !== -1 || holdsEnd;
    const lineEnd = afterBreak === -1 ? block.length : afterBreak;
    if (!isWhole && lines.length > 0) break;

    const bytes = block.subarray(at, Math.min(lineEnd, at + 4 * (longest + 2)));
    const number = shape.numbered && firstLine !== undefined ? `${firstLine + lines.length}\t` : "";
    let text = file.decode(bytes);
    let isCut = text.length > longest && withoutLineEnd(text).length > longest;
    if (isCut) text = cutToLength(text, longest);
    const cost = replySize(text) + number.length + (isCut ? ROOM_FOR_A_CUT : -1);
    if (cost > room) {
      if (lines.length > 0) break;
      [text, isCut] = [cutToSize(withoutLineEnd(text), room - ROOM_FOR_A_CUT), true];
    }

    if (isCut) cuts.push({ index: lines.length, offset: start + at + bytesBehind(file, bytes, text) });
    lines.push(number + text + (isCut ? "\n" : ""));
    room -= cost;
    if (!isWhole) return { lines, cuts, next: undefined };
    at = lineEnd;
  }
  return { lines, cuts, next: start + at };
}
