import { largestPassing } from "./bisect.js";
import { startOfNextLine, type TextRange } from "./lines.js";
import type { Splice } from "./splices.js";

/** A list of lengths whose prefix sums stay quick to find while the lengths change. */
class FenwickTree {
  private readonly sums: Int32Array;

  constructor(readonly count: number) {
    this.sums = new Int32Array(count + 1);
  }

  add(index: number, amount: number): void {
    for (let at = index + 1; at <= this.count; at += at & -at) this.sums[at] = (this.sums[at] ?? 0) + amount;
  }

  startOf(index: number): number {
    let sum = 0;
    for (let at = index; at > 0; at -= at & -at) sum += this.sums[at] ?? 0;
    return sum;
  }

  /** The first item that ends after an offset, or else the last item. */
  holding(offset: number): number {
    return largestPassing(this.count - 1, (index) => this.startOf(index) <= offset);
  }
}

export interface TrackedLines {
  /** Where the lines are now. */
  readonly range: TextRange;
  /** The edit that has changed them already, if any. */
  readonly changedBy: number | undefined;
}

/**
 * Follows the lines of an original text through edits. The text is cut after each line that an edit will name. Even
 * parts are the cuts, which hold what is inserted there, and odd parts are the lines between two cuts.
 */
export class LineTracker {
  private readonly partOfCut = new Map<number, number>();
  private readonly lengths: FenwickTree;
  private readonly changedBy = new Map<number, number>();
  private readonly filledBy = new Map<number, number>();

  /** `cuts` are line numbers in ascending order. Those past the end of the text are ignored. */
  constructor(text: string, cuts: readonly number[]) {
    const offsets = [0];
    this.partOfCut.set(0, 0);
    let [line, offset] = [0, 0];
    for (const cut of cuts) {
      for (; line < cut && offset < text.length; line++) offset = startOfNextLine(text, offset);
      if (line < cut) break;
      if (!this.partOfCut.has(cut)) this.partOfCut.set(cut, 2 * (offsets.push(offset) - 1));
    }
    offsets.push(text.length);
    this.lengths = new FenwickTree(2 * offsets.length - 1);
    for (const [index, end] of offsets.slice(1).entries()) this.lengths.add(2 * index + 1, end - (offsets[index] ?? 0));
  }

  /** The lines after `afterLine` up to `lastLine`, which are none when both are equal. Undefined past the end. */
  find(afterLine: number, lastLine: number): TrackedLines | undefined {
    const [first, last] = [this.partOfCut.get(afterLine), this.partOfCut.get(lastLine)];
    if (first === undefined || last === undefined) return undefined;
    const start = this.lengths.startOf(first + 1);
    if (first === last) return { range: { start, end: start }, changedBy: this.changedBy.get(first) };
    let changedBy: number | undefined;
    for (let part = first + 1; part < last; part++) changedBy ??= this.changedBy.get(part) ?? this.filledBy.get(part);
    return { range: { start, end: this.lengths.startOf(last) }, changedBy };
  }

  /** Notes an insertion after a line. Its offset alone would not say which cut is meant where lines were deleted. */
  recordInsertion(afterLine: number, length: number, edit: number): void {
    const part = this.partOfCut.get(afterLine) ?? 0;
    this.lengths.add(part, length);
    this.filledBy.set(part, edit);
  }

  record({ start, end, text }: Splice, edit: number): void {
    const { lengths } = this;
    const first = lengths.holding(start);
    if (start === end) {
      const part = first % 2 === 1 && lengths.startOf(first) === start ? first - 1 : first;
      (part % 2 === 0 ? this.filledBy : this.changedBy).set(part, edit);
      return lengths.add(part, text.length);
    }
    for (let part = first, from = lengths.startOf(first); from < end && part < lengths.count; part++) {
      const to = from + lengths.startOf(part + 1) - lengths.startOf(part);
      lengths.add(part, Math.max(from, start) - Math.min(to, end));
      if (part % 2 === 1 || (start < from && to < end)) this.changedBy.set(part, edit);
      from = to;
    }
    lengths.add(first, text.length);
  }
}
