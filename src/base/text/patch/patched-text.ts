import { invalid } from "../../errors.js";
import { showName } from "../../wording.js";
import { endingOf, type LineEnd, lineStarts, usualLineEnd, withLineEnds, withoutLineEnd } from "../lines.js";
import { describeLooseness } from "../loose-match.js";
import { applySplices, type Splice } from "../splices.js";
import type { HunkLine, PatchHunk } from "./file-patch.js";
import { HunkPlacer } from "./place-hunk.js";

const BOM = "\ufeff";

const textOf = (lines: readonly HunkLine[]): string => lines.map(({ text }) => `${text}\n`).join("");

/** One file's text with hunks applied to it. Only the lines that a hunk removes or adds change. */
export class PatchedText {
  readonly notes = new Set<string>();
  /** Whether the file starts with a BOM afterwards, if a hunk says. A diff shows it as part of the first line. */
  bom: boolean | undefined;
  /** The text with a final line break, so that every line is alike. */
  private readonly text: string;
  private readonly starts: Int32Array;
  private readonly usual: LineEnd;
  private readonly placer: HunkPlacer;
  private readonly splices: (Splice & { readonly label: string })[] = [];
  private finalBreak: boolean;

  constructor(
    private readonly path: string,
    private readonly original: string,
  ) {
    this.usual = usualLineEnd(original);
    this.finalBreak = original === "" || original.endsWith("\n");
    this.text = this.finalBreak ? original : original + (original.endsWith("\r") ? "\n" : this.usual);
    this.starts = lineStarts(this.text);
    this.placer = new HunkPlacer(this.text, this.starts, path);
  }

  add(given: PatchHunk, label: string): void {
    const hunk = this.withoutBom(given);
    const oldLines = hunk.lines.filter(({ sign }) => sign !== "+");
    const old = textOf(oldLines);
    let line = this.placer.place(hunk, old, label);
    const found = this.text.slice(this.starts[line], this.starts[line + oldLines.length]);
    const isOpenEnd = line + oldLines.length === this.starts.length - 1 && !this.original.endsWith("\n");
    const isExact = old === "" || old === (isOpenEnd ? `${this.original.slice(this.starts[line])}\n` : found);
    if (!isExact) {
      this.notes.add(`The patch matched ${showName(this.path)} only when ignoring ${describeLooseness(found, old)}.`);
    }
    // If the hunk matched the file's line ends exactly, its new lines keep the line ends that they were given.
    const isLiteral = isExact && (this.usual === "\n" || oldLines.length > (isOpenEnd ? 1 : 0));

    for (let index = 0; index < hunk.lines.length; index++, line++) {
      const [first, added] = [line, [] as HunkLine[]];
      for (let next = hunk.lines[index]; next !== undefined && next.sign !== " "; next = hunk.lines[++index]) {
        if (next.sign === "+") added.push(next);
        else line++;
      }
      if (line === first && added.length === 0) continue;
      const text = isLiteral ? textOf(added) : withLineEnds(textOf(added), this.lineEndNear(first));
      this.splices.push({ start: this.starts[first] ?? 0, end: this.starts[line] ?? 0, text, label });
    }
    this.finalBreak = hunk.finalBreak ?? this.finalBreak;
  }

  toString(): string {
    const splices = this.splices.toSorted((a, b) => a.start - b.start || a.end - b.end);
    for (const [index, { start, label }] of splices.entries()) {
      const previous = splices[index - 1];
      if (previous === undefined || previous.end <= start) continue;
      const message = `${previous.label} and ${label.toLowerCase()} change the same lines of ${showName(this.path)}.`;
      throw invalid(message, "Join them into one hunk.");
    }
    const text = applySplices(this.text, splices);
    return this.finalBreak ? text : withoutLineEnd(text);
  }

  private lineEndNear(line: number): LineEnd {
    return (endingOf(this.text.slice(this.starts[line] ?? 0, this.starts[line + 1])) || this.usual) as LineEnd;
  }

  private withoutBom(hunk: PatchHunk): PatchHunk {
    const firstOld = hunk.lines.find(({ sign }) => sign !== "+");
    const firstNew = hunk.lines.find(({ sign }) => sign !== "-");
    const [had, has] = [firstOld?.text.startsWith(BOM) === true, firstNew?.text.startsWith(BOM) === true];
    if ((!had && !has) || (hunk.linesBefore ?? 0) > 0) return hunk;
    this.bom = has;
    const strip = (line: HunkLine): HunkLine =>
      line === firstOld || line === firstNew ? { ...line, text: line.text.replace(/^\ufeff/, "") } : line;
    // To git, a file that holds only a BOM has one line.
    const isPhantom = (line: HunkLine): boolean => this.original === "" && line.sign === "-" && line.text === BOM;
    return { ...hunk, lines: hunk.lines.filter((line) => !isPhantom(line)).map(strip) };
  }
}
