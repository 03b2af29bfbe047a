// A viewer passes raw HTML through, even in a quote, where a stray `<!--` or `</blockquote>` takes over the page. So a
// tag gets a backslash. Code shows a backslash as it is and needs none, so what is certain to be code is left alone.

const FENCE_MARK = /`{3}|~{3}/;
const OPENING_FENCE = /^( {0,3})(`{3,}|~{3,})[^`~]*$/;
const TAG_START = /(?<!\\)(\\*)<(?=[a-z/!?])/gi;

export function escapeHtml(text: string): string {
  return outsideCode(text, (prose) => prose.replaceAll(TAG_START, "$1$1\\<"));
}

export function unescapeHtml(markdown: string): string {
  const halved = (_: string, slashes: string): string => `${slashes.slice(0, Math.floor(slashes.length / 2))}<`;
  return outsideCode(markdown, (prose) => prose.replaceAll(TAG_START, halved));
}

function outsideCode(text: string, convert: (prose: string) => string): string {
  if (!text.includes("<")) return text;
  const lines = text.split("\n");
  const fenced = fencedLines(lines);
  if (fenced === undefined) return convert(text);
  const spansAreClear = lines.every((line, index) => fenced.has(index) || hasOnlyPlainSpans(line));
  const convertLine = (line: string): string => {
    const parts = spansAreClear ? line.split("`") : [line];
    return parts.map((part, index) => (index % 2 === 0 ? convert(part) : part)).join("`");
  };
  return lines.map((line, index) => (fenced.has(index) ? line : convertLine(line))).join("\n");
}

/** Undefined unless every fence is closed as it was opened, and holds no line that could end it early. */
function fencedLines(lines: readonly string[]): Set<number> | undefined {
  const fenced = new Set<number>();
  let open: { indent: string; mark: string } | undefined;
  for (const [index, line] of lines.entries()) {
    if (open === undefined) {
      if (!FENCE_MARK.test(line)) continue;
      const [, indent = "", mark] = OPENING_FENCE.exec(line) ?? [];
      if (mark === undefined) return undefined;
      open = { indent, mark };
    } else if (line === open.indent + open.mark) open = undefined;
    else if (line.includes(open.mark) || (line !== "" && !line.startsWith(open.indent))) return undefined;
    fenced.add(index);
  }
  return open === undefined ? fenced : undefined;
}

/** Single backticks in pairs, with no escape before one, no table's bar between two, and no link's address around one. */
function hasOnlyPlainSpans(line: string): boolean {
  const parts = line.split("`");
  if (parts.length === 1) return true;
  const isClear = parts.length % 2 === 1 && !/``|\\`|\]\(|\]:/.test(line);
  return isClear && parts.every((part, index) => index % 2 === 0 || !part.includes("|"));
}
