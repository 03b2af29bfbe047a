import { isBlank, type LineSpan, type Markdown } from "./document.js";

interface LineSplice extends LineSpan {
  readonly lines: readonly string[];
}

/** Edits to whole lines of a document, addressed by their original positions. Every other line keeps its bytes. */
export class Revision {
  private readonly splices: LineSplice[] = [];
  private readonly additions: (readonly string[])[] = [];

  constructor(readonly doc: Markdown) {}

  replace({ start, end }: LineSpan, lines: readonly string[]): void {
    this.splices.push({ start, end, lines });
  }

  replaceLine(start: number, line: string): void {
    this.replace({ start, end: start + 1 }, [line]);
  }

  /** Insertions at one place keep the order in which they were made. */
  insert(before: number, lines: readonly string[]): void {
    this.replace({ start: before, end: before }, lines);
  }

  /** Like `replace`, with a blank line on either side, so that the lines join nothing around them. */
  replaceApart(span: LineSpan, lines: readonly string[]): void {
    const above = isBlank(this.doc.lines[span.start - 1]) || lines.length === 0 ? [] : [""];
    const below = isBlank(this.doc.lines[span.end]) ? [] : [""];
    this.replace(span, [...above, ...lines, ...below]);
  }

  /** Adds lines at the very end, after a blank one. */
  append(lines: readonly string[]): void {
    this.additions.push(lines);
  }

  toText(): string {
    const { text, lines } = this.doc;
    const starts = lineStartsOf(this.doc);
    const endingOf = (line: number): string =>
      text.slice((starts[line] ?? text.length) + (lines[line]?.length ?? 0), starts[line + 1]);
    const usual = endingOf(0) || "\n";
    let written = "";
    let last: { line: string | undefined; ending: string } | undefined;
    const write = (piece: string, line: string | undefined, ending: string): void => {
      written += (last?.ending === "" ? usual : "") + piece;
      last = { line, ending };
    };
    let next = 0;
    const keepUpTo = (end: number): void => {
      if (end > next) write(text.slice(starts[next], starts[end]), lines[end - 1], endingOf(end - 1));
    };
    for (const splice of this.splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
      keepUpTo(splice.start);
      const ending = splice.end > splice.start ? endingOf(splice.start) : usual;
      for (const line of splice.lines) write(line + ending, line, ending);
      next = Math.max(next, splice.end);
    }
    keepUpTo(lines.length);
    for (const addition of this.additions)
      for (const line of isBlank(last?.line) ? addition : ["", ...addition]) write(line + usual, line, usual);
    return written;
  }
}

/** Where each line starts in the text, and then where the text ends. */
function lineStartsOf({ text, lines }: Markdown): number[] {
  const starts = [0];
  let at = 0;
  for (const { length } of lines) starts.push((at += length + (text.startsWith("\r\n", at + length) ? 2 : 1)));
  return starts;
}
