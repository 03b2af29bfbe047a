export type LineEnd = "\n" | "\r\n";

/** A stretch of a text, in UTF-16 units. `end` is not part of it. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

function occurrences(text: string, part: string, start = 0, end = text.length): number {
  const stretch = text.slice(start, end);
  let found = 0;
  for (let at = stretch.indexOf(part); at !== -1; at = stretch.indexOf(part, at + part.length)) found++;
  return found;
}

/** The line breaks between two offsets. As in git, a line ends at LF, and a lone CR is an ordinary character. */
export function countBreaks(text: string, start = 0, end = text.length): number {
  return occurrences(text, "\n", start, end);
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
  return text.indexOf("\n", offset) + 1 || text.length;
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
  const breaks = countBreaks(text);
  if (breaks === 0) return text.includes("\r") ? "cr" : "none";
  const pairs = occurrences(text, "\r\n");
  if (pairs === 0) return "lf";
  return pairs === breaks ? "crlf" : "mixed";
}

/** The ending that most lines have. LF when there is none. */
export function usualLineEnd(text: string): LineEnd {
  const pairs = occurrences(text, "\r\n");
  return pairs > 0 && pairs * 2 > countBreaks(text) ? "\r\n" : "\n";
}

export function withLineEnds(text: string, lineEnd: LineEnd): string {
  const plain = text.replaceAll("\r\n", "\n");
  return lineEnd === "\n" ? plain : plain.replaceAll("\n", lineEnd);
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
