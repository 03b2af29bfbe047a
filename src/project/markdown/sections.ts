import { quote, unquote } from "./escaping.js";
import { type Block, isComment, linesOf, type Page, parsePage, type Span } from "./page.js";
import { escapeHtml, unescapeHtml } from "./raw-html.js";
import type { Revision } from "./revision.js";

const SECTION_NAMES = ["goal", "status", "handoff directives", "objectives", "architecture blueprint"] as const;
export type SectionName = (typeof SECTION_NAMES)[number];

/** The span is the body, from below the heading to the end of the last block. */
export interface Section extends Span {
  readonly heading: Block;
  readonly blocks: readonly Block[];
}

/** People number, decorate and qualify headings: `## 2. **Objectives** (draft)` is still that section. */
function nameOf({ title }: Block): SectionName | undefined {
  const words = /\p{L}[\p{L}\s]*/u.exec(title)?.[0] ?? "";
  const name = words.trim().replaceAll(/\s+/g, " ").toLowerCase();
  return SECTION_NAMES.find((known) => known === name);
}

/** The sections whose headings pass a test. Each runs to the next heading of its level, or that starts another. */
export function sectionsWhere(blocks: readonly Block[], starts: (heading: Block) => boolean): Section[] {
  const found: { heading: Block; blocks: Block[] }[] = [];
  let current: (typeof found)[number] | undefined;
  for (const block of blocks) {
    if (block.kind === "heading" && starts(block)) found.push((current = { heading: block, blocks: [] }));
    else if (block.kind === "heading" && current !== undefined && closes(block, current.heading)) current = undefined;
    else current?.blocks.push(block);
  }
  return found.map((one) => ({ ...one, start: one.heading.end, end: (one.blocks.at(-1) ?? one.heading).end }));
}

/** A `### Status` within a section is only a part of it. */
function closes(heading: Block, opener: Block): boolean {
  return heading.depth <= opener.depth || (heading.depth <= 2 && nameOf(heading) !== undefined);
}

/** Where a name is used at several levels, only the highest counts. */
export function sectionsNamed(page: Page, name: SectionName): Section[] {
  const headings = page.blocks.filter((block) => block.kind === "heading" && nameOf(block) === name);
  const highest = headings.reduce((least, { depth }) => Math.min(least, Math.max(2, depth)), Infinity);
  return sectionsWhere(page.blocks, (heading) => heading.depth <= highest && nameOf(heading) === name);
}

/** What some blocks say, without comments. A lone quote is the form of text that could not stand as it was. */
export function proseOf(page: Page, blocks: readonly Block[]): string {
  const shown = blocks.filter((block) => !isComment(page, block));
  const [first] = shown;
  if (shown.length === 1 && first?.kind === "quote")
    return unescapeHtml(linesOf(page, first).map(unquote).join("\n").trim());
  const spans = shown.map((block, index) => {
    const previousEnd = shown[index - 1]?.end ?? block.start;
    const gap = page.lines.slice(previousEnd, block.start);
    return [...(gap.join("").trim() === "" ? gap : [""]), ...linesOf(page, block)].join("\n");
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
  const page = await parsePage(escapeHtml(text));
  const escapes = (block: Block): boolean =>
    block.kind === "html" || (block.kind === "heading" && (block.depth <= belowDepth || nameOf(block) !== undefined));
  const isHarmless =
    page.unclosed === undefined &&
    !page.blocks.some(escapes) &&
    !page.lines.some((line) => LOOKS_LIKE_THE_RECORD.test(line.slice(0, 200))) &&
    proseOf(page, page.blocks) === text;
  return isHarmless ? [...page.lines] : quote(text);
}

/** Replaces a section's body. Comments are not a part of what it says, so they stay. */
export function replaceBody(revision: Revision, section: Section, lines: readonly string[]): void {
  const { page } = revision;
  const comments = section.blocks.filter((block) => isComment(page, block)).flatMap((block) => linesOf(page, block));
  revision.replaceApart(
    section,
    comments.length > 0 && lines.length > 0 ? [...comments, "", ...lines] : [...comments, ...lines],
  );
}
