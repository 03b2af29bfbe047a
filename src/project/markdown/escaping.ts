// An agent's text goes into the artifacts in forms that it cannot break out of, and that read back as it was given.

import { escapeHtml } from "./raw-html.js";

/** Text as the artifacts can hold it: with LF line ends, and no control character that would make a file binary. */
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
