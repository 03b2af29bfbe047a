import type { Token } from "markdown-it";
import { lazyImport } from "../../base/lazy.js";
import { pace } from "../../base/pace.js";
import { type BlockNode, isBlank, type Markdown, type Slice } from "./document.js";

const KINDS: Readonly<Record<string, BlockNode["kind"]>> = {
  heading_open: "heading",
  list_item_open: "item",
  paragraph_open: "paragraph",
  blockquote_open: "quote",
  thead_open: "table",
  tr_open: "row",
  fence: "fence",
  code_block: "code",
  html_block: "html",
  hr: "rule",
};

const LINES_PER_SLICE = 64;

const loadParser = lazyImport(async () => {
  const { default: Parser } = await import("markdown-it");
  const parser = new Parser({ html: true }).disable("reference");
  // Only the blocks matter here, and the inline rules are most of a parser's cost.
  parser.core.ruler.enableOnly(["normalize", "block"]);
  return parser;
});

/**
 * @param earlier Another version of the file. Where that has the same lines in the same place, they are not parsed again,
 * and their blocks are the very same objects.
 */
export async function parseMarkdown(text: string, earlier?: Markdown): Promise<Markdown> {
  const split = text.split(text.includes("\r") ? /\r\n|\r|\n/ : "\n");
  if (split.at(-1) === "") split.pop();
  // A substring keeps its whole text in memory, so a line that may outlive this version is a copy.
  const lines = earlier
    ? split.map((line, index) => (line === earlier.lines[index] ? earlier.lines[index] : structuredClone(line)))
    : split;

  // A heading put after the text comes out as a block of its own unless something was left open.
  const { blocks, slices } = await parseInSlices(lines.concat("", "# end"), earlier?.slices);
  const last = blocks.pop();
  const unclosed = last !== undefined && last.start < lines.length ? { ...last, end: lines.length } : undefined;
  return { text, lines, blocks: unclosed ? [...blocks, unclosed] : blocks, unclosed, slices };
}

/** Yields to other calls between slices. A slice's last block may be cut short, so the next slice starts with it. */
async function parseInSlices(
  all: readonly string[],
  known: Markdown["slices"] | undefined,
): Promise<{ blocks: BlockNode[]; slices: Markdown["slices"] }> {
  const parser = await loadParser();
  const blocks: BlockNode[] = [];
  const slices = new Map<string, Slice>();
  let table: BlockNode | undefined;
  for (let start = 0, size = LINES_PER_SLICE; ;) {
    // Rows are rows only below the head of their table.
    const head = table && blocks.at(-1)?.end === start ? all.slice(table.start, table.end) : [];
    const lines = head.concat(all.slice(start, start + size));
    const place = `${start - head.length} ${start} ${start + size}`;
    let slice = known?.get(place);
    if (slice?.lines.length !== lines.length || slice.lines.some((line, index) => line !== lines[index])) {
      await pace();
      const found = toBlocks(parser.parse(withPlainSpaces(lines.join("\n")), {}), all, start - head.length);
      slice = { lines, blocks: found.filter((block) => block.start >= start) };
    }
    slices.set(place, slice);

    const isLast = start + size >= all.length;
    for (const block of isLast ? slice.blocks : slice.blocks.slice(0, -1)) {
      blocks.push(block);
      if (block.kind !== "row") table = block.kind === "table" ? block : undefined;
    }
    if (isLast) return { blocks, slices };
    const next = slice.blocks.at(-1)?.start ?? start + size;
    size = next === start ? size * 4 : LINES_PER_SLICE;
    start = next;
  }
}

function toBlocks(tokens: readonly Token[], lines: readonly string[], offset: number): BlockNode[] {
  const top: BlockNode[] = [];
  const open = [top];
  for (const [index, token] of tokens.entries()) {
    if (token.nesting === -1) open.pop();
    let siblings = open.at(-1) ?? top;
    const kind = KINDS[token.type];
    if (kind !== undefined && token.map !== null) {
      const start = offset + token.map[0];
      let end = kind === "table" ? start + 2 : offset + token.map[1];
      while (end > start + 1 && isBlank(lines[end - 1])) end--;
      const depth = kind === "heading" ? Number(token.tag.slice(1)) : 0;
      const title = depth > 0 ? asWritten(tokens[index + 1]?.content ?? "", lines[start] ?? "") : "";
      const children: BlockNode[] = [];
      siblings.push({ kind, start, end, depth, title, children });
      siblings = children;
    }
    if (token.nesting === 1) open.push(siblings);
  }
  return top;
}

/** Pasted text brings no-break spaces, which nobody can see and Markdown does not take for spaces. */
function withPlainSpaces(text: string): string {
  return text.replaceAll("\u00a0", " ");
}

function asWritten(parsed: string, line: string): string {
  const at = withPlainSpaces(line).indexOf(parsed);
  return at === -1 ? parsed : line.slice(at, at + parsed.length);
}
