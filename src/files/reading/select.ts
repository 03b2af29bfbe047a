import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { largestPassing } from "../../base/text/bisect.js";
import { count } from "../../base/wording.js";
import { type ByteSelection, type PageLayout, takePage } from "./page.js";
import { LONE_RETURN } from "./structure.js";
import type { TextFile } from "./text-file.js";

/** The ways to name a part of a text. At most one of `tail`, `offset` and `startText` is set. */
export interface RequestedPart {
  readonly startLine: number;
  readonly endLine?: number | undefined;
  readonly tail?: number | undefined;
  readonly offset?: number | undefined;
  readonly endOffset?: number | undefined;
  readonly startText?: string | undefined;
  readonly endText?: string | undefined;
}

/** Whether a pass over all of a file, for its hash or its line numbers, is cheap enough to make unasked. */
export const isCheapToScan = (size: number): boolean => size <= LIMITS.editableBytes;

export const ONE_LINE_BY_CR =
  "The file's lines end in CR alone, which is no line break here or in git, so it counts as one line.";

/** Turns a part into byte offsets, and says in `notes` where it had to choose. */
export class Selector {
  readonly notes: string[] = [];

  constructor(
    private readonly file: TextFile,
    /** What to call the text in an error. */
    private readonly name: string,
    private readonly layout: PageLayout,
  ) {}

  async select(part: RequestedPart): Promise<ByteSelection> {
    const { startLine, endLine, tail, offset, endOffset, startText, endText } = part;
    if (tail !== undefined) return this.lastLines(tail);
    const from = offset === undefined ? await this.fromLine(startLine) : await this.fromOffset(offset);
    if (endOffset !== undefined) return { ...from, end: endOffset };
    if (endLine !== undefined) return { ...from, end: (await this.file.offsetOfLine(endLine + 1)) ?? from.end };
    const opening = startText === undefined ? undefined : await this.findOrThrow("startText", startText, from.start);
    const closing =
      endText === undefined ? from : await this.findOrThrow("endText", endText, opening?.end ?? from.start);
    if (startText === undefined || opening === undefined) return { ...from, end: closing.end };

    const other = isCheapToScan(this.file.size) ? await this.file.find(startText, opening.end) : undefined;
    if (other) {
      const line = await this.file.lineAt(other.start);
      this.notes.push(`startText occurs again on line ${line}. Add startLine to look from a later line.`);
    }
    const [lineStart = -Infinity] = await this.file.lineStartsBefore(opening.start, 1);
    // From the start of a very long line, the cut would come before the text that was asked for.
    const startsInLine = opening.start - lineStart >= LIMITS.lineCharacters * this.file.unit;
    const start = startsInLine ? opening.start : lineStart;
    return { start, line: await this.file.lineAt(start), end: closing.end, startsInLine };
  }

  private async fromLine(line: number): Promise<ByteSelection> {
    const start = await this.file.offsetOfLine(line);
    if (start !== undefined) return { start, line, end: this.file.size };
    const { file } = this;
    const totalLines = await file.countLines();
    const endsInReturns = totalLines === 1 && LONE_RETURN.test(file.decode(await file.block(file.start)));
    throw new BatonError(
      "INVALID_ARGUMENT",
      `startLine ${line} is past the end: ${this.name} has ${count(totalLines, "line")}.`,
      endsInReturns ? `${ONE_LINE_BY_CR} Read on with offset.` : "Give an earlier line, or use tail for the last ones.",
      { details: { totalLines } },
    );
  }

  private async fromOffset(offset: number): Promise<ByteSelection> {
    const { file } = this;
    if (offset >= file.size) throw offsetPastEnd(offset, this.name, file.size);
    const start = await file.startOfCharacter(offset);
    const [lineStart] = await file.lineStartsBefore(start, 1);
    return { start, line: await this.cheapLineAt(start), end: file.size, startsInLine: lineStart !== start };
  }

  private async lastLines(wanted: number): Promise<ByteSelection> {
    const { file } = this;
    const starts = await file.lineStartsBefore(Math.max(file.start, file.size - 1), wanted);
    const earliest = starts.at(-1);
    if (earliest === undefined) {
      this.notes.push("The last line is very long, so this is only its end. For more of it, give a smaller offset.");
      return this.fromOffset(file.size - LIMITS.lineCharacters * file.unit);
    }

    // Where the lines do not all fit, it is the first ones that have to go.
    const block = await file.block(earliest);
    // The real line number is not known yet, so room is left for the largest possible one.
    const selectionOf = (lines: number): ByteSelection => ({
      start: starts[lines - 1] ?? 0,
      line: LIMITS.editableBytes,
      end: file.size,
    });
    const fits = (lines: number): boolean => {
      const selection = selectionOf(lines);
      return takePage(file, block.subarray(selection.start - earliest), selection, this.layout).next === file.size;
    };
    const shown = fits(starts.length) ? starts.length : 1 + largestPassing(starts.length - 1, (more) => fits(1 + more));
    const { start, end } = selectionOf(shown);
    const line = await this.cheapLineAt(start);
    if (shown < wanted && start > file.start) {
      const way = line === undefined ? `an offset below ${start}` : `a startLine below ${line}`;
      this.notes.push(`There was room for only the last ${count(shown, "line")}. For earlier ones, give ${way}.`);
    }
    return { start, line, end };
  }

  private async cheapLineAt(offset: number): Promise<number | undefined> {
    return isCheapToScan(this.file.size) ? this.file.lineAt(offset) : undefined;
  }

  private async findOrThrow(argument: string, text: string, from: number): Promise<{ start: number; end: number }> {
    const found = await this.file.find(text, from);
    if (found) return found;
    const where = from > this.file.start ? ` from line ${await this.file.lineAt(from)} on` : "";
    throw new BatonError(
      "NO_MATCH",
      `${argument} is not in ${this.name}${where}.`,
      "It must match exactly, in letter case and spaces too. Find the wording with search_files.",
    );
  }
}

export function offsetPastEnd(offset: number, name: string, size: number): BatonError {
  const message = `offset ${offset} is past the end: ${name} has ${count(size, "byte")}.`;
  return invalid(message, "Give a smaller offset. It counts bytes, from 0.");
}
