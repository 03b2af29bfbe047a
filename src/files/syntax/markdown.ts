// A scan by lines. A full Markdown parser takes seconds and hundreds of megabytes over a long converted document.
import { type Declaration, compactSource } from "./declaration.js";
import { LineIndex } from "./line-index.js";

export interface Heading extends Declaration {
  readonly level: number;
  readonly bodyStart: number;
  readonly children: readonly Heading[];
}

interface HeadingLine {
  readonly title: string;
  readonly level: number;
  readonly start: number;
  readonly bodyStart: number;
}

const FRONT_MATTER = /^\ufeff?---[ \t]*(?:\r\n?|\n)(?=[\w"'#-][^\r\n]*:|#)[^]*?^(?:---|\.\.\.)[ \t]*$/my;
const HASHES = /^ {0,3}(#{1,6})(?:[ \t]|$)/;
const UNDERLINE = /^ {0,3}(?:(=+)|-+)[ \t]*$/;
const RULE = /^ {0,3}([-*_])(?:[ \t]*\1){2,}[ \t]*$/;
const CONTAINER = /^ {0,3}(?:[>|]|(?:[-*+]|\d{1,9}[.)])(?:[ \t]|$))/;
const FENCE = /^( {0,3}|[ \t]*(?:[-*+]|\d{1,9}[.)]) +)(`{3,}(?=[^`]*$)|~{3,})/;
const RAW_HTML = /^ {0,3}<(?:!--|(pre|script|style|textarea)(?:[\s>]|$))/i;

/** If the line opens a block in which nothing is a heading, the pattern of the line that closes it. */
function literalBlockEnd(line: string): RegExp | undefined {
  const [, lead = "", fence] = FENCE.exec(line) ?? [];
  if (fence) return new RegExp(`^ {0,${lead.trim() ? lead.length + 3 : 3}}${fence[0]}{${fence.length},}[ \\t]*$`);
  const html = RAW_HTML.exec(line);
  if (!html) return undefined;
  const end = new RegExp(html[1] ? `</${html[1]}>` : "-->", "i");
  return end.test(line) ? undefined : end;
}

function* headingLinesOf(text: string): Generator<HeadingLine> {
  FRONT_MATTER.lastIndex = 0;
  const lines = /([^\r\n]*)(?:\r\n?|\n|$)/y;
  lines.lastIndex = FRONT_MATTER.exec(text)?.[0].length ?? (text.startsWith("\ufeff") ? 1 : 0);
  let blockEnd: RegExp | undefined;
  let blockIsInList = false;
  let paragraph: number | "contained" | undefined;
  while (lines.lastIndex < text.length) {
    const start = lines.lastIndex;
    const line = lines.exec(text)?.[1] ?? "";
    const bodyStart = lines.lastIndex;
    // A block that a list item opened ends with that item.
    if (blockEnd && !(blockIsInList && /^\S/.test(line))) {
      if (blockEnd.test(line)) blockEnd = undefined;
      continue;
    }
    const above = paragraph;
    paragraph = undefined;
    const hashes = HASHES.exec(line);
    const underline = UNDERLINE.exec(line);
    blockEnd = literalBlockEnd(line);
    blockIsInList = CONTAINER.test(line);
    if (hashes) {
      const title = line
        .slice(hashes[0].length)
        .trim()
        .replace(/(?:^|[ \t])#+$/, "")
        .trimEnd();
      yield { title, level: hashes[1]?.length ?? 1, start, bodyStart };
    } else if (underline && typeof above === "number") {
      const title = text.slice(above, start).trim().replaceAll(/\s+/g, " ");
      yield { title, level: underline[1] ? 1 : 2, start: above, bodyStart };
    } else if (!blockEnd && line.trim() !== "" && !RULE.test(line) && !RAW_HTML.test(line)) {
      const marker = CONTAINER.exec(line)?.[0];
      if (marker === undefined) paragraph = above ?? (/^(?: {4}|\t)/.test(line) ? undefined : start);
      // Plain lines after a quote or list item continue its paragraph, so no underline makes them a heading.
      else if (!HASHES.test(line.slice(marker.length))) paragraph = "contained";
    }
  }
}

/** The headings of a Markdown text as a tree. Each spans its whole section. */
export function headingsOf(text: string): Heading[] {
  const lines = new LineIndex(text);
  const marks = [...headingLinesOf(text)];
  let next = 0;
  const below = (parentLevel: number): Heading[] => {
    const headings: Heading[] = [];
    for (let mark = marks[next]; mark && mark.level > parentLevel; mark = marks[next]) {
      next++;
      const { title, level, start, bodyStart } = mark;
      const children = below(level);
      const signature = compactSource(`${"#".repeat(level)} ${title}`);
      const spans = lines.spans(start, marks[next]?.start ?? text.length);
      headings.push({ name: title, kind: "heading", signature, ...spans, level, bodyStart, children });
    }
    return headings;
  };
  return below(0);
}
