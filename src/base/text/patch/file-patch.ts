import { cutToLength } from "../../budget.js";
import { BatonError, invalid } from "../../errors.js";

export interface HunkLine {
  readonly sign: " " | "-" | "+";
  /** Without its LF, but with a CR before that. */
  readonly text: string;
}

export interface PatchHunk {
  readonly lines: readonly HunkLine[];
  /** How many lines come before the hunk according to its header, which may be wrong. */
  readonly linesBefore?: number | undefined;
  /** The lines that enclose the hunk, outermost first, as in `@@ class Cart`. */
  readonly anchors: readonly string[];
  /** Whether the hunk is at the end of the file. */
  readonly atEnd: boolean;
  /** Whether the file ends in a line break afterwards, if the hunk says. */
  readonly finalBreak?: boolean | undefined;
}

export interface FilePatch {
  readonly action: "add" | "delete" | "update" | "move" | "copy";
  readonly path: string;
  /** For a move or a copy. The hunks apply to it. */
  readonly destination?: string | undefined;
  /** The file to update if `path` does not exist, where a plain diff compared two names. */
  readonly otherPath?: string | undefined;
  readonly executable?: boolean | undefined;
  readonly hunks: readonly PatchHunk[];
}

/** The lines of a patch, and how far they have been read. */
export class PatchLines {
  index = 0;

  constructor(private readonly lines: readonly string[]) {}

  peek(ahead = 0): string | undefined {
    return this.lines[this.index + ahead];
  }

  take(): string {
    return this.lines[this.index++] ?? "";
  }

  /** The error for the line that is next. */
  fault(problem: string, suggestion: string): BatonError {
    const line = this.peek();
    const shown = line === undefined ? "" : `: ${JSON.stringify(cutToLength(line, 80))}`;
    return invalid(`Line ${this.index + 1} of the patch ${problem}${shown}.`, suggestion);
  }

  unsigned(): BatonError {
    return this.fault("is in a hunk but has no sign", "Start each line of a hunk with a space, - or +.");
  }
}

/** Editors strip the space from an empty line of context, so an empty line counts as one. */
export function isHunkLine(line: string | undefined): line is string {
  return line !== undefined && /^(?:[ +\\-]|\r?$)/.test(line);
}

export function withoutTrailingBlanks(lines: readonly string[]): readonly string[] {
  return lines.slice(0, lines.findLastIndex((line) => line !== "") + 1);
}

/** A hunk from lines that pass `isHunkLine`. */
export function hunkOf(body: readonly string[], place: Partial<PatchHunk>): PatchHunk {
  const lines: HunkLine[] = [];
  let finalBreak: boolean | undefined;
  for (const line of body) {
    const sign = line[0];
    if (sign === "\\") finalBreak = finalBreak !== false && lines.at(-1)?.sign === "-";
    else if (sign === " " || sign === "-" || sign === "+") lines.push({ sign, text: line.slice(1) });
    else lines.push({ sign: " ", text: line });
  }
  return { anchors: [], ...place, lines, finalBreak, atEnd: place.atEnd === true || finalBreak !== undefined };
}
