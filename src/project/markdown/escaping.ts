// An agent's text goes into the record in forms that it cannot break out of, and that read back as it was given.

/** Text as the record can hold it: with LF line ends, and no control character that would make a file binary. */
export function tidy(text: string): string {
  return text
    .toWellFormed()
    .replaceAll(/\r\n?|[\u0085\u2028\u2029]/g, "\n")
    .replaceAll(/[^\P{Cc}\n\t]/gu, " ")
    .trim();
}

/** What would otherwise be read as a cell's end, as HTML, as a task's assignee, or as a checkpoint's task. */
const MEANINGFUL = /^(?:\||<[a-z/!?]|\((?:assigned|completed)\b|\*\*T\d)/i;

/** Text for a part of one line, such as a title or a table cell. */
export function escapeInline(text: string): string {
  return text.replaceAll(/(?<!\\)(\\*)([|<(*\n])/g, (match: string, slashes: string, mark: string, offset: number) => {
    const at = offset + match.length - 1;
    const escaped = MEANINGFUL.test(text.slice(at, at + 12)) ? `\\${mark}` : mark;
    return slashes + slashes + (mark === "\n" ? "<br>" : escaped);
  });
}

export function unescapeInline(markdown: string): string {
  return markdown.replaceAll(/(?<!\\)(\\*)(<br>|[|<(*])/g, (_, slashes: string, mark: string) => {
    const kept = slashes.slice(0, Math.floor(slashes.length / 2));
    return kept + (mark === "<br>" && slashes.length % 2 === 0 ? "\n" : mark);
  });
}

/** Text of any form as a block quote, which ends whatever the text leaves open. */
export function quote(text: string, indent = ""): string[] {
  return escapeHtml(text)
    .split("\n")
    .map((line) => (line === "" ? `${indent}>` : `${indent}> ${line}`));
}

export function unquote(line: string): string {
  return line.replace(/^\s*> ?/, "");
}

export function codeSpan(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = "`".repeat(longest + 1);
  return longest === 0 ? fence + text + fence : `${fence} ${text} ${fence}`;
}

const FIRST_CODE_SPAN = /^(`+)(?!`)(.+?)(?<!`)\1(?!`)/s;
/** No longer than a path, so that backticks which never close cannot make the search quadratic. */
const CODE_SPAN = /(?<!`)(`+)(?!`)(.{1,4100}?)(?<!`)\1(?!`)/gs;

/** The content of a value that is one code span and nothing else. */
export function wholeCodeSpan(markdown: string): string | undefined {
  const first = FIRST_CODE_SPAN.exec(markdown);
  return first?.[0] === markdown ? first[2]?.trim() : undefined;
}

/** The items of a list between commas, each in a code span or bare. A comma within braces belongs to its glob. */
export function listItems(markdown: string): string[] {
  const spans = [...markdown.matchAll(CODE_SPAN)].map((match) => match[2] ?? "");
  // Beside code spans, words in parentheses are a remark.
  const rest =
    spans.length === 0 ? markdown : markdown.replaceAll(CODE_SPAN, ",").replaceAll(/\([^()]*\)|\band\b/g, ",");
  const bare = rest.match(/(?:\{[^{}\n]*\}|[^,;\n])+/g) ?? [];
  return [...spans, ...bare.filter((item) => item.trim() !== ".")].map((item) => item.trim()).filter(Boolean);
}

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

/** Single backticks in pairs, with no escape before one, no `|` between two, and no link's address around one. */
function hasOnlyPlainSpans(line: string): boolean {
  const parts = line.split("`");
  if (parts.length === 1) return true;
  const isClear = parts.length % 2 === 1 && !/``|\\`|\]\(|\]:/.test(line);
  return isClear && parts.every((part, index) => index % 2 === 0 || !part.includes("|"));
}
