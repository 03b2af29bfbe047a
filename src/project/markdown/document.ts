/** Whole lines, counted from 0. `end` is not among them. */
export interface LineSpan {
  readonly start: number;
  readonly end: number;
}

/**
 * A block without its trailing blank lines. A list is no block: its items stand in its place. Likewise a `table` is only
 * the two lines of a table's head, which its rows follow.
 */
export interface BlockNode extends LineSpan {
  readonly kind: "heading" | "item" | "paragraph" | "quote" | "fence" | "code" | "html" | "table" | "row" | "rule";
  /** The level and text of a heading. */
  readonly depth: number;
  readonly title: string;
  readonly children: readonly BlockNode[];
}

/** A Markdown file as lines and the blocks that they form. */
export interface Markdown {
  readonly text: string;
  /** Without their endings. */
  readonly lines: readonly string[];
  readonly blocks: readonly BlockNode[];
  /** A fence or comment that is never closed, and so would swallow whatever is added after it. */
  readonly unclosed: BlockNode | undefined;
  /** The pieces that it was parsed in, by their place. A later version of the file reuses those that it leaves alone. */
  readonly slices: ReadonlyMap<string, Slice>;
}

export interface Slice {
  readonly lines: readonly string[];
  readonly blocks: readonly BlockNode[];
}

export function isBlank(line: string | undefined): boolean {
  return line === undefined || /^[ \t\u00a0]*$/.test(line);
}

export function linesOf(doc: Markdown, { start, end }: LineSpan): string[] {
  return doc.lines.slice(start, end);
}

export function isComment(doc: Markdown, block: BlockNode): boolean {
  return block.kind === "html" && /^\s*<!--/.test(doc.lines[block.start] ?? "");
}

const BULLET = /^[ \t\u00a0]*(?:[-*+]|\d{1,9}[.)])(?:[ \t\u00a0]+|$)/;

/** The start of a list item's first line, up to its text. */
export function bulletOf(line: string): string {
  return BULLET.exec(line)?.[0] ?? "";
}

const columnAfter = (column: number, character: string): number =>
  character === "\t" ? column + 4 - (column % 4) : column + 1;

/** The spaces that put a line inside the list item that starts with this one. */
export function indentWithin(line: string): string {
  return " ".repeat(bulletOf(line).split("").reduce(columnAfter, 0));
}

export function dedent(line: string, indent: string): string {
  let at = 0;
  for (let column = 0; column < indent.length && /[ \t\u00a0]/.test(line.charAt(at)); at++) {
    column = columnAfter(column, line.charAt(at));
  }
  return line.slice(at);
}
