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
    const { lines, endings } = this.doc;
    const usual = endings[0] ?? "\n";
    const written: [line: string, ending: string][] = [];
    let next = 0;
    const keepUpTo = (end: number): void => {
      for (; next < end; next++) written.push([lines[next] ?? "", endings[next] ?? ""]);
    };
    for (const splice of this.splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
      keepUpTo(splice.start);
      const ending = splice.end > splice.start ? (endings[splice.start] ?? "") : usual;
      for (const line of splice.lines) written.push([line, ending]);
      next = Math.max(next, splice.end);
    }
    keepUpTo(lines.length);
    for (const addition of this.additions) {
      if (!isBlank(written.at(-1)?.[0])) written.push(["", usual]);
      for (const line of addition) written.push([line, usual]);
    }
    return written
      .map(([line, ending], index) => line + (ending || (index < written.length - 1 ? usual : "")))
      .join("");
  }
}
