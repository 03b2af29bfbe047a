import { cutToLength } from "../../budget.js";
import { BatonError } from "../../errors.js";
import { count, showName } from "../../wording.js";
import { indentOf, withLineEnds } from "../lines.js";
import { loosened } from "../loose-match.js";
import { describeLines, noMatch } from "../match-errors.js";
import type { PatchHunk } from "./file-patch.js";
import { LineFinder } from "./line-finder.js";

/** The lines that an anchor heads: down to the first that is indented no deeper, which may close them. */
interface AnchorBlock {
  readonly first: number;
  readonly last: number;
}

const MOST_BLOCKS = 200;

/** Finds where each hunk of one file belongs. It never chooses between two places that fit equally well. */
export class HunkPlacer {
  private readonly lineCount: number;
  private readonly exact: LineFinder;
  private loose: LineFinder | undefined;
  /** The line after the last change so far. Hunks come in order, which tells repeated text apart. */
  private passed = 0;
  /** False once a hunk header's line number has proved wrong. Later numbers are then ignored. */
  private numbersHold = true;

  /** The text is empty or ends in a line break. */
  constructor(
    private readonly text: string,
    starts: Int32Array,
    private readonly path: string,
  ) {
    this.lineCount = starts.length - 1;
    this.exact = new LineFinder(text, starts, (lines) => withLineEnds(lines, "\n"));
  }

  /** The index of the hunk's first line. `old` is the text that it expects there. */
  place(hunk: PatchHunk, old: string, label: string): number {
    const places = old === "" ? this.placesToAdd(hunk, label) : this.placesOf(hunk, old, label);
    const ahead = places.filter((place) => place >= this.passed);
    const [place, ...others] = places.length > 1 && ahead.length > 0 ? ahead : places;
    if (place === undefined) throw this.misplaced(old, label);
    if (others.length > 0) {
      const lines = [place, ...others].map((index) => index + 1);
      throw new BatonError(
        "AMBIGUOUS_MATCH",
        `${label} fits ${count(lines.length, "place")} in ${showName(this.path)}, at ${describeLines(lines)}.`,
        "Give it more lines of context, the right line number, or an anchor such as @@ def name():.",
        { details: { lines: lines.slice(0, 20) } },
      );
    }
    this.numbersHold &&= (hunk.linesBefore ?? place) === place;
    const changed = hunk.lines.slice(0, hunk.lines.findLastIndex(({ sign }) => sign !== " ") + 1);
    this.passed = place + changed.filter(({ sign }) => sign !== "+").length;
    return place;
  }

  private placesToAdd(hunk: PatchHunk, label: string): number[] {
    if (hunk.anchors.length > 0) {
      const blocks = this.blocksOf(hunk.anchors, label);
      return hunk.atEnd ? [this.lineCount] : blocks.map(({ first }) => first + 1);
    }
    if (hunk.atEnd || this.lineCount === 0) return [this.lineCount];
    if (this.numbersHold && hunk.linesBefore !== undefined && hunk.linesBefore <= this.lineCount)
      return [hunk.linesBefore];
    throw new BatonError(
      "NO_MATCH",
      `${label} only adds lines, and has neither context nor a right line number to place them in ${showName(this.path)}.`,
      "Give it lines of context.",
    );
  }

  private placesOf(hunk: PatchHunk, old: string, label: string): number[] {
    const last = this.lineCount - hunk.lines.filter(({ sign }) => sign !== "+").length;
    const stated = hunk.atEnd ? last : this.numbersHold ? hunk.linesBefore : undefined;
    const blocks = hunk.anchors.length > 0 ? this.blocksOf(hunk.anchors, label) : undefined;
    const search = (finder: LineFinder): number[] => {
      if (stated !== undefined && finder.isAt(old, stated)) return [stated];
      const places = hunk.atEnd ? [] : finder.find(old);
      if (blocks === undefined) return places;
      const within = places.filter((place) => blocks.some(({ first, last }) => first <= place && place <= last));
      return within.length > 0 ? within : places.filter((place) => blocks.some(({ first }) => first <= place));
    };
    const places = search(this.exact);
    return places.length > 0 ? places : search((this.loose ??= this.exact.refolded(loosened)));
  }

  private blocksOf(anchors: readonly string[], label: string): AnchorBlock[] {
    let blocks: AnchorBlock[] = [{ first: -1, last: this.lineCount }];
    for (const anchor of anchors) {
      const all = this.exact.findPart(anchor);
      const isInside = (line: number): boolean => blocks.some(({ first, last }) => first < line && line <= last);
      const holding = all.some(isInside) ? all.filter(isInside) : all.filter((line) => line > (blocks[0]?.first ?? 0));
      const whole = holding.filter((line) => this.exact.line(line).trim() === anchor);
      const lines = whole.length > 0 ? whole : holding.filter((line) => this.holdsAsWords(line, anchor));
      const sought = `The anchor ${JSON.stringify(cutToLength(anchor, 80))} of ${label.toLowerCase()}`;
      if (lines.length === 0) throw noMatch(this.text, { label: sought, text: anchor, path: this.path });
      if (lines.length > MOST_BLOCKS) {
        const message = `${sought} is on ${count(lines.length, "line")} of ${showName(this.path)}.`;
        throw new BatonError(
          "AMBIGUOUS_MATCH",
          message,
          "Use a line that names the place, such as a function's first.",
        );
      }
      blocks = lines.map((first) => ({ first, last: this.endOfBlock(first) }));
    }
    return blocks;
  }

  /** `def one` may stand for `def one():`, but not for `def one_more():`. */
  private holdsAsWords(index: number, anchor: string): boolean {
    const line = this.exact.line(index);
    const splitsWord = (at: number): boolean => at > 0 && /^\w\w$/.test(line.slice(at - 1, at + 1));
    const start = line.indexOf(anchor);
    return !splitsWord(start) && !splitsWord(start + anchor.length);
  }

  private endOfBlock(first: number): number {
    const depth = indentOf(this.exact.line(first)).length;
    for (let index = first + 1; index < this.lineCount; index++) {
      const line = this.exact.line(index);
      // A brace on a line of its own, or the end of a long list of parameters, still belongs to the heading.
      if (indentOf(line).length <= depth && !/^\s*(?:[{)]|$)/.test(line)) return index;
    }
    return this.lineCount;
  }

  private misplaced(old: string, label: string): BatonError {
    const lines = this.exact.find(old).map((index) => index + 1);
    if (lines.length === 0) return noMatch(this.text, { label, text: old, path: this.path });
    return new BatonError(
      "NO_MATCH",
      `${label} is in ${showName(this.path)} at ${describeLines(lines)}, but not under its anchor or at the end, as it says.`,
      "Correct its @@ line, or leave out its mark for the end of the file.",
    );
  }
}
