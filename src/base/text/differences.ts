import { commonPrefixLength, commonSuffixLength } from "./bisect.js";
import { afterLines, startOfLine, startOfNextLine, type TextRange } from "./lines.js";

/** Whole lines of one text that are replaced by whole lines of another. Either range may be empty. */
export interface LineDifference {
  readonly before: TextRange;
  readonly after: TextRange;
}

/** Past this many lines with nothing in common, the search for common lines ends. */
const LOOKAHEAD_LINES = 20_000;

/** Walks down a text, and remembers where each run of `size` lines first stood. */
class SlidingWindow {
  readonly seen = new Map<string, number>();
  start = 0;
  private end: number;

  constructor(
    private readonly text: string,
    size: number,
  ) {
    this.end = afterLines(text, size);
  }

  get done(): boolean {
    return this.start >= this.text.length;
  }

  /** The offset at which the other window saw this one's lines. If it has not, this one moves down a line. */
  meet(other: SlidingWindow): number | undefined {
    if (this.done) return undefined;
    const run = this.text.slice(this.start, this.end);
    const met = other.seen.get(run);
    if (met !== undefined) return met;
    if (!this.seen.has(run)) this.seen.set(run, this.start);
    this.start = startOfNextLine(this.text, this.start);
    this.end = startOfNextLine(this.text, this.end);
    return undefined;
  }
}

/** The nearest offsets at which two texts have `size` lines in common again, or else their ends. */
function nextCommonLines(a: string, b: string, size: number): [number, number] {
  const [left, right] = [new SlidingWindow(a, size), new SlidingWindow(b, size)];
  for (let line = 0; line < LOOKAHEAD_LINES && !(left.done && right.done); line++) {
    const inRight = left.meet(right);
    if (inRight !== undefined) return [left.start, inRight];
    const inLeft = right.meet(left);
    if (inLeft !== undefined) return [inLeft, right.start];
  }
  return [a.length, b.length];
}

function commonFirstLines(a: string, b: string): number {
  const length = commonPrefixLength(a, b);
  return length === a.length && length === b.length ? length : startOfLine(a, length);
}

function commonLastLines(a: string, b: string): number {
  const length = commonSuffixLength(a, b);
  const startsLine = (text: string): boolean => length === text.length || text[text.length - length - 1] === "\n";
  return startsLine(a) && startsLine(b) ? length : a.length - startOfNextLine(a, a.length - length);
}

function* walk(a: string, b: string, aStart: number, bStart: number, size: number): Generator<LineDifference> {
  const head = commonFirstLines(a, b);
  const tail = commonLastLines(a.slice(head), b.slice(head));
  const [aEnd, bEnd] = [a.length - tail, b.length - tail];
  for (let [x, y] = [head, head]; x < aEnd || y < bEnd;) {
    const [removed, added] = nextCommonLines(a.slice(x, aEnd), b.slice(y, bEnd), size);
    const before = { start: aStart + x, end: aStart + x + removed };
    const after = { start: bStart + y, end: bStart + y + added };
    if (size === 1 || removed === 0 || added === 0) yield { before, after };
    else yield* walk(a.slice(x, x + removed), b.slice(y, y + added), before.start, after.start, 1);
    const same = commonFirstLines(a.slice(x + removed, aEnd), b.slice(y + added, bEnd));
    x += removed + same;
    y += added + same;
  }
}

/**
 * Where two texts differ, in order, found only as far as the caller reads. The result is always right but not always
 * the shortest: it lines the texts up on runs of three lines, then on single lines, which takes linear time where a
 * shortest diff takes quadratic time.
 */
export function differences(before: string, after: string): Generator<LineDifference> {
  return walk(before, after, 0, 0, 3);
}
