export type LineEnd = "\n" | "\r\n";

/** A stretch of a text, in UTF-16 units. `end` is not part of it. */
export interface TextRange {
  readonly start: number;
  readonly end: number;
}

const LF = 0x0a;
const CR = 0x0d;
const PIECE_LENGTH = 64 * 1024;

/** The first line break from an offset on, or -1. The first test saves a call of `indexOf` for each empty line. */
function nextBreak(text: string, offset: number): number {
  return text.charCodeAt(offset) === LF ? offset : text.indexOf("\n", offset);
}

function countPairs(text: string): number {
  if (!text.includes("\r")) return 0;
  let found = 0;
  for (let at = nextBreak(text, 1); at !== -1; at = nextBreak(text, at + 1))
    if (text.charCodeAt(at - 1) === CR) found++;
  return found;
}

/** The line breaks between two offsets. As in git, a line ends at LF, and a lone CR is an ordinary character. */
export function countBreaks(text: string, start = 0, end = text.length): number {
  const stretch = text.slice(start, end);
  let found = 0;
  for (let at = nextBreak(stretch, 0); at !== -1; at = nextBreak(stretch, at + 1)) found++;
  return found;
}

/**
 * Applies a change that stays within lines to some whole lines at a time. Splitting or replacing in all of a text at
 * once takes tens of bytes for each of its lines, of which there may be millions.
 */
export function changeByLines(text: string, change: (lines: string) => string): string {
  if (text.length <= PIECE_LENGTH) return change(text);
  const pieces: string[] = [];
  let isChanged = false;
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = startOfNextLine(text, start + PIECE_LENGTH);
    const piece = text.slice(start, end);
    const changed = change(piece);
    isChanged ||= changed !== piece;
    pieces.push(changed);
  }
  return isChanged ? pieces.join("") : text;
}

/** A last line counts whether or not it ends in a line break. An empty text has none. */
export function countLines(text: string): number {
  return countBreaks(text) + (text === "" || text.endsWith("\n") ? 0 : 1);
}

/** The number, from 1, of the line that holds an offset. */
export function lineAt(text: string, offset: number): number {
  return countBreaks(text, 0, offset) + 1;
}

export function startOfLine(text: string, offset: number): number {
  return offset <= 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

/** The offset after the line break of the line that holds an offset, or the end of the text. */
export function startOfNextLine(text: string, offset: number): number {
  return nextBreak(text, offset) + 1 || text.length;
}

/** The offset that lies some whole lines after another, or the end of the text. */
export function afterLines(text: string, lines: number, from = 0): number {
  let offset = from;
  for (let line = 0; line < lines && offset < text.length; line++) offset = startOfNextLine(text, offset);
  return offset;
}

/** Each line with its own ending, so that joining them gives the text back. */
export function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (let start = 0; start < text.length;) {
    const end = startOfNextLine(text, start);
    lines.push(text.slice(start, end));
    start = end;
  }
  return lines;
}

export function withoutLineEnd(line: string): string {
  if (!line.endsWith("\n")) return line;
  return line.slice(0, line.endsWith("\r\n") ? -2 : -1);
}

export function lineEndsOf(text: string): "lf" | "crlf" | "cr" | "mixed" | "none" {
  if (!text.includes("\n")) return text.includes("\r") ? "cr" : "none";
  const pairs = countPairs(text);
  if (pairs === 0) return "lf";
  return pairs === countBreaks(text) ? "crlf" : "mixed";
}

/** The ending that most lines have. LF when there is none. */
export function usualLineEnd(text: string): LineEnd {
  const pairs = countPairs(text);
  return pairs > 0 && pairs * 2 > countBreaks(text) ? "\r\n" : "\n";
}

export function withLineEnds(text: string, lineEnd: LineEnd): string {
  if (lineEnd === "\n" && !text.includes("\r")) return text;
  return changeByLines(text, (lines) => lines.split(/\r?\n/).join(lineEnd));
}

/** The offset of each line, and last the length of the text. */
export function lineStarts(text: string): Int32Array {
  const starts = new Int32Array(countLines(text) + 1);
  for (let line = 1, offset = 0; line < starts.length; line++) starts[line] = offset = startOfNextLine(text, offset);
  return starts;
}

/** The line of each of some ascending offsets, in one pass. */
export function linesAt(text: string, offsets: readonly number[]): number[] {
  let line = 1;
  return offsets.map((offset, index) => (line += countBreaks(text, offsets[index - 1] ?? 0, offset)));
}

/** New text for a place whose lines end in `lineEnd`. A CRLF that the caller spelled out is kept. */
export function fitLineEnds(text: string, lineEnd: LineEnd): string {
  return lineEnd === "\n" ? text : withLineEnds(text, lineEnd);
}

export function endingOf(line: string): string {
  return line.slice(withoutLineEnd(line).length);
}

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}
