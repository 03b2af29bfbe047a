import { LIMITS } from "../../base/limits.js";
import { count } from "../../base/wording.js";

/** Collects a document's Markdown up to the limit on its length. */
export class MarkdownWriter {
  readonly notes = new Set<string>();
  readonly #lines: string[] = [];
  #room: number = LIMITS.documentCharacters;
  #lastHeading: string | undefined;

  get room(): number {
    return this.#room;
  }

  get isFull(): boolean {
    return this.#room < 0;
  }

  heading(level: number, title: string): void {
    const line = title.replaceAll(/\s+/g, " ").trim();
    this.block(`${"#".repeat(Math.min(level, 6))} ${line}`);
    if (!this.isFull) this.#lastHeading = line.slice(0, 100);
  }

  /** Starts a new block, after a blank line. */
  block(markdown: string): void {
    this.line(this.#lines.length > 0 ? `\n${markdown}` : markdown);
  }

  line(markdown: string): void {
    if (this.isFull) return;
    this.#lines.push(markdown.length < this.#room ? markdown : markdown.slice(0, this.#room).toWellFormed());
    this.#room -= markdown.length + 1;
    if (!this.isFull) return;
    const where = this.#lastHeading === undefined ? "" : `, under "${this.#lastHeading}"`;
    this.notes.add(
      `The text stops at the limit of ${count(LIMITS.documentCharacters, "character")}${where}. Split the file to read the rest.`,
    );
  }

  finish(): { text: string; notes: string[] } {
    return { text: this.#lines.length > 0 ? `${this.#lines.join("\n")}\n` : "", notes: [...this.notes] };
  }
}

/** Escapes only what would open or hide a heading, so that a search finds the text as its author typed it. */
export function plainText(text: string): string {
  return text
    .replaceAll(/\r\n?/g, "\n")
    .replaceAll(/^( {0,3})(?=#{1,6}(?:\s|$)|```|~~~|<(?:!--|pre|script|style|textarea)|[-=]+[ \t]*$)/gim, "$1\\");
}

export function tableRow(cells: readonly string[]): string {
  const escaped = cells.map((cell) =>
    cell
      .trim()
      .replaceAll("|", "\\|")
      .replaceAll(/\r\n?|\n/g, "<br>"),
  );
  return `| ${escaped.join(" | ")} |`;
}

export const tableRule = (columns: number): string => `|${" --- |".repeat(columns)}`;

/** The first row is the header. Short rows are filled up. */
export function writeTable(out: MarkdownWriter, rows: readonly (readonly string[])[]): void {
  const columns = rows.reduce((most, cells) => Math.max(most, cells.length), 1);
  for (const [index, cells] of rows.entries()) {
    if (out.isFull) return;
    const row = tableRow(Array.from({ length: columns }, (_, column) => cells[column] ?? ""));
    if (index === 0) out.block(`${row}\n${tableRule(columns)}`);
    else out.line(row);
  }
}

export function linked(text: string, address: string | undefined): string {
  if (!address || address === text) return text;
  return `[${text}](${address.replaceAll(" ", "%20").replaceAll(")", "%29")})`;
}

/** Stands for what is not text, as in `[Picture: A red door]`. */
export function placeholder(kind: string, description: string | undefined): string {
  const text = description?.replaceAll(/\s+/g, " ").trim();
  return text ? `[${kind}: ${text}]` : `[${kind}]`;
}

export const checkBox = (isChecked: boolean): string => (isChecked ? "[x]" : "[ ]");
