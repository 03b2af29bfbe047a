import { LIMITS } from "../../limits.js";
import { largestPassing } from "../bisect.js";
import { lineStarts } from "../lines.js";
import { Rope } from "../rope.js";

/** Finds runs of whole lines in a text, after normalising both with `fold`. Lines count from 0. */
export class LineFinder {
  private readonly text: string;
  private readonly rope: Rope;
  private readonly starts: Int32Array;

  constructor(
    text: string,
    starts: Int32Array,
    private readonly fold: (text: string) => string,
  ) {
    this.text = fold(text);
    this.rope = new Rope(this.text);
    this.starts = this.text === text ? starts : lineStarts(this.text);
  }

  /** A finder that applies a second `fold` on top of this one's. */
  refolded(fold: (text: string) => string): LineFinder {
    return new LineFinder(this.text, this.starts, fold);
  }

  line(index: number): string {
    return this.text.slice(this.starts[index], this.starts[index + 1]);
  }

  isAt(lines: string, index: number): boolean {
    const start = this.starts[index];
    return start !== undefined && this.text.startsWith(this.fold(lines), start);
  }

  find(lines: string): number[] {
    const sought = this.fold(lines);
    const later = this.rope.find(`\n${sought}`, LIMITS.editMatches).map((offset) => this.lineHolding(offset + 1));
    return this.text.startsWith(sought) ? [0, ...later] : later;
  }

  findPart(part: string): number[] {
    return [...new Set(this.rope.find(this.fold(part), LIMITS.editMatches).map((at) => this.lineHolding(at)))];
  }

  private lineHolding(offset: number): number {
    return largestPassing(this.starts.length - 1, (line) => (this.starts[line] ?? 0) <= offset);
  }
}
