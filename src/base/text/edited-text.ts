import { BatonError, invalid } from "../errors.js";
import { LIMITS } from "../limits.js";
import { count, formatBytes, showName } from "../wording.js";
import { LineTracker } from "./line-tracker.js";
import { countLines, type LineEnd, lineEndsOf, type TextRange, usualLineEnd } from "./lines.js";
import { Rope } from "./rope.js";
import { growthOf, type Splice } from "./splices.js";

const WINDOW = 1_024;

export function resultTooLarge(path: string): BatonError {
  return new BatonError(
    "TOO_LARGE",
    `The edit would make ${showName(path)} larger than ${formatBytes(LIMITS.editableBytes)}.`,
    'Split the file, or add to its end with write_file and mode "append".',
  );
}

/** One file's text through the edits of one call. Offsets mean the text as it is now, and line numbers as it was. */
export class EditedText {
  readonly rope: Rope;
  readonly lineEnds: ReturnType<typeof lineEndsOf>;
  /** What the reply should say about how the edits were made. */
  readonly notes = new Set<string>();
  /** The number of the edit in progress, by which a later one that overlaps it names it. */
  edit = 1;
  private readonly usual: LineEnd;
  private readonly tracker: LineTracker | undefined;

  /** `cuts` are the lines, in ascending order, after which an edit by line number will start or end. */
  constructor(
    public path: string,
    readonly original: string,
    cuts: readonly number[] = [],
  ) {
    this.rope = new Rope(original);
    this.lineEnds = lineEndsOf(original);
    this.usual = this.lineEnds === "lf" ? "\n" : usualLineEnd(original);
    this.tracker = cuts.length === 0 ? undefined : new LineTracker(original, cuts);
  }

  toString(): string {
    return this.rope.toString();
  }

  /** The ending for new lines at an offset: in a file that mixes them, that of the line there. */
  lineEndAt(offset: number): LineEnd {
    if (this.lineEnds !== "mixed") return this.usual;
    const near = this.rope.slice(offset - 1, offset + WINDOW);
    const at = near.indexOf("\n", Math.min(offset, 1));
    if (at === -1) return this.usual;
    return near[at - 1] === "\r" ? "\r\n" : "\n";
  }

  startOfLine(offset: number): number {
    for (let reach = WINDOW; ; reach *= 4) {
      const from = Math.max(0, offset - reach);
      const at = this.rope.slice(from, offset).lastIndexOf("\n");
      if (at !== -1 || from === 0) return from + at + 1;
    }
  }

  startOfNextLine(offset: number): number {
    for (let reach = WINDOW; ; reach *= 4) {
      const at = this.rope.slice(offset, offset + reach).indexOf("\n");
      if (at !== -1) return offset + at + 1;
      if (offset + reach >= this.rope.length) return this.rope.length;
    }
  }

  /** Where the original's lines after `afterLine` up to `lastLine` are now. They must be as they were. */
  originalLines(afterLine: number, lastLine: number): TextRange {
    const place = this.tracker?.find(afterLine, lastLine);
    if (place === undefined) {
      throw invalid(
        `There is no line ${lastLine}: ${showName(this.path)} had ${count(countLines(this.original), "line")} before this call.`,
        "Line numbers mean the file as it was before the call. Read it again to see them.",
      );
    }
    if (place.changedBy === undefined) return place.range;
    throw invalid(
      `It overlaps edit ${place.changedBy}, which changes the same lines of ${showName(this.path)}.`,
      "Join the two into one edit. Line numbers mean the file as it was before the call.",
    );
  }

  /** The splices are in order and do not overlap. */
  splice(splices: readonly Splice[]): void {
    this.spliceRope(splices);
    for (const splice of splices.toReversed()) this.tracker?.record(splice, this.edit);
  }

  insertAfterOriginalLine(line: number, text: string): void {
    this.spliceRope([{ ...this.originalLines(line, line), text }]);
    this.tracker?.recordInsertion(line, text.length, this.edit);
  }

  private spliceRope(splices: readonly Splice[]): void {
    if (this.rope.length + growthOf(splices) > LIMITS.editableBytes) throw resultTooLarge(this.path);
    this.rope.splice(splices);
  }
}
