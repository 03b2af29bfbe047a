import { type BlockNode, bulletOf, dedent, indentWithin, linesOf, type LineSpan, type Markdown } from "./document.js";
import { escapeInline, quote, unescapeHtml, unescapeInline, unquote } from "./escaping.js";

/** A line such as `- **Current Phase**: Building`, with what hangs below it. */
export interface Field extends LineSpan {
  /** In lower case. */
  readonly name: string;
  /** What stands in parentheses after the name. */
  readonly remark: string | undefined;
  /** The first line up to its value. */
  readonly label: string;
  /** The rest of the first line. */
  readonly value: string;
  /** Absent for a line of a paragraph. */
  readonly item: BlockNode | undefined;
}

// The colon may stand inside or outside the emphasis, which may be absent.
const LABEL = /^(\*\*|__|)([a-z][a-z\s-]{0,30})(?::\1|\1(?:\s\(([^()]{1,120})\))?\s?:)\s*/i;
/** Read as details, these would let a task start too early. */
const DEPENDS_ON = /^(depends|dependson|dependency|dependencies|blocked by)$/;

function fieldAt(doc: Markdown, start: number, end: number, item?: BlockNode): Field | undefined {
  const line = doc.lines[start] ?? "";
  const lead = item ? bulletOf(line) : line.slice(0, line.length - line.trimStart().length);
  const match = LABEL.exec(line.slice(lead.length));
  if (match === null) return undefined;
  const label = lead + match[0];
  const written = (match[2] ?? "")
    .replaceAll(/[\s-]+/g, " ")
    .trim()
    .toLowerCase();
  const name = DEPENDS_ON.test(written) ? "depends on" : written;
  return { start, end, name, remark: match[3], label, value: line.slice(label.length).trim(), item };
}

/** The fields among some blocks that have one of these names, as list items or as lines of a paragraph. */
export function fieldsIn(doc: Markdown, blocks: readonly BlockNode[], names: readonly string[]): Field[] {
  const isKnown = (field: Field | undefined): field is Field => field !== undefined && names.includes(field.name);
  return blocks.flatMap((block) => {
    if (block.kind === "item") return [fieldAt(doc, block.start, block.end, block)].filter(isKnown);
    if (block.kind !== "paragraph") return [];
    const found = linesOf(doc, block)
      .map((_, offset) => fieldAt(doc, block.start + offset, block.end))
      .filter(isKnown);
    return found.map((field, index) => ({ ...field, end: found[index + 1]?.start ?? block.end }));
  });
}

/** All the text of a field, over however many lines. */
export function textOf(doc: Markdown, field: Field): string {
  const below = linesOf(doc, { start: field.start + 1, end: field.end });
  const [, only, more] = field.item?.children ?? [];
  if (field.value === "" && only?.kind === "quote" && more === undefined)
    return unescapeHtml(below.map(unquote).join("\n").trim());
  const indent = indentWithin(field.label);
  return [unescapeInline(field.value), ...below.map((line) => dedent(line, indent))].join("\n").trim();
}

export function labelFor(bullet: string, name: string, remark?: string): string {
  return `${bullet}**${name}**${remark === undefined ? "" : ` (${remark})`}: `;
}

/** A field for an agent's text of any length. */
export function textField(label: string, text: string): string[] {
  return text.includes("\n") ? [label.trimEnd(), ...quote(text, indentWithin(label))] : [label + escapeInline(text)];
}

/** A field's first line with another value, in the spelling that it had. */
export function withValue({ label }: Field, value: string): string {
  return `${label.trimEnd()} ${value}`;
}
