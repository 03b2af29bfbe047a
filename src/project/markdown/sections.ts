import { type BlockNode, isComment, linesOf, type LineSpan, type Markdown } from "./document.js";
import { escapeHtml, quote, unescapeHtml, unquote } from "./escaping.js";
import { parseMarkdown } from "./parse.js";
import type { Revision } from "./revision.js";

const SECTION_NAMES = ["goal", "status", "handoff directives", "objectives", "architecture blueprint"] as const;
export type SectionName = (typeof SECTION_NAMES)[number];

/** The span is the body, from below the heading to the end of the last block. */
export interface DocSection extends LineSpan {
  readonly heading: BlockNode;
  readonly blocks: readonly BlockNode[];
}

/** People number, decorate and qualify headings: `## 2. **Objectives** (draft)` is still that section. */
function nameOf({ title }: BlockNode): SectionName | undefined {
  const words = /\p{L}[\p{L}\s]*/u.exec(title)?.[0] ?? "";
  const name = words.trim().replaceAll(/\s+/g, " ").toLowerCase();
  return SECTION_NAMES.find((known) => known === name);
}

/** The sections whose headings pass a test. Each runs to the next heading of its level, or that starts another. */
export function sectionsWhere(blocks: readonly BlockNode[], starts: (heading: BlockNode) => boolean): DocSection[] {
  const found: { heading: BlockNode; blocks: BlockNode[] }[] = [];
  let current: (typeof found)[number] | undefined;
  for (const block of blocks) {
    if (block.kind === "heading" && starts(block)) found.push((current = { heading: block, blocks: [] }));
    else if (block.kind === "heading" && current !== undefined && closes(block, current.heading)) current = undefined;
    else current?.blocks.push(block);
  }
  return found.map((one) => ({ ...one, start: one.heading.end, end: (one.blocks.at(-1) ?? one.heading).end }));
}

/** A `### Status` within a section is only a part of it. */
function closes(heading: BlockNode, opener: BlockNode): boolean {
  return heading.depth <= opener.depth || (heading.depth <= 2 && nameOf(heading) !== undefined);
}

/** Where a name is used at several levels, only the highest counts. */
export function sectionsNamed(doc: Markdown, name: SectionName): DocSection[] {
  const headings = doc.blocks.filter((block) => block.kind === "heading" && nameOf(block) === name);
  const highest = headings.reduce((least, { depth }) => Math.min(least, Math.max(2, depth)), Infinity);
  return sectionsWhere(doc.blocks, (heading) => heading.depth <= highest && nameOf(heading) === name);
}

/** The text of some blocks, without comments. A lone block quote is unquoted, since `proseLines` quotes unsafe text. */
export function proseOf(doc: Markdown, blocks: readonly BlockNode[]): string {
  const shown = blocks.filter((block) => !isComment(doc, block));
  const [first] = shown;
  if (shown.length === 1 && first?.kind === "quote")
    return unescapeHtml(linesOf(doc, first).map(unquote).join("\n").trim());
  const spans = shown.map((block, index) => {
    const previousEnd = shown[index - 1]?.end ?? block.start;
    const gap = doc.lines.slice(previousEnd, block.start);
    return [...(gap.join("").trim() === "" ? gap : [""]), ...linesOf(doc, block)].join("\n");
  });
  return unescapeHtml(spans.join("\n").trim());
}

/** A checkbox, a bold field, a merge marker or a checkpoint's row. */
const LOOKS_LIKE_THE_RECORD = /^\W*\[[ x]?\]|^\W*\*\*(?:current|active|last|timestamp)|^[<>|]{7}|\|\s*CP-\d/i;

/**
 * An agent's text as the body of a section: as it is where that is harmless, and else as a quote.
 * @param belowDepth Headings deeper than this may stand.
 */
export async function proseLines(text: string, belowDepth = 6): Promise<string[]> {
  if (text === "") return [];
  const doc = await parseMarkdown(escapeHtml(text));
  const escapes = (block: BlockNode): boolean =>
    block.kind === "html" || (block.kind === "heading" && (block.depth <= belowDepth || nameOf(block) !== undefined));
  const isHarmless =
    doc.unclosed === undefined &&
    !doc.blocks.some(escapes) &&
    !doc.lines.some((line) => LOOKS_LIKE_THE_RECORD.test(line.slice(0, 200))) &&
    proseOf(doc, doc.blocks) === text;
  return isHarmless ? [...doc.lines] : quote(text);
}

/** Replaces a section's body, and keeps its HTML comments. */
export function replaceBody(revision: Revision, section: DocSection, lines: readonly string[]): void {
  const { doc } = revision;
  const comments = section.blocks.filter((block) => isComment(doc, block)).flatMap((block) => linesOf(doc, block));
  revision.replaceApart(
    section,
    comments.length > 0 && lines.length > 0 ? [...comments, "", ...lines] : [...comments, ...lines],
  );
}
