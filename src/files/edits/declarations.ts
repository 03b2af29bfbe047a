import type { EditedText } from "../../base/text/edited-text.js";
import { fitLineEnds, indentOf, splitLines, startOfNextLine, withoutLineEnd } from "../../base/text/lines.js";
import { asLinesAt } from "../../base/text/replace-text.js";
import { listSome, showName } from "../../base/wording.js";
import { lineTailOf } from "../syntax/line-tail.js";
import type { FoundSymbol, MarkdownSection } from "../syntax/syntax.js";

const COMMENT = /^(?:\/[/*]|#(?!\[)|=begin)/;
const LEADING_COMMENTS = /^(?:(?:\/\*[^]*?\*\/|=begin[^]*?\n=end|(?:\/\/|#(?![[\w])).*)\s*)+/;
const STRING = /"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|`[^`]*`?/g;
const DECORATOR = /^(?:@|#?\[)/;

/** Whether content with no indentation on its first line was written as if the declaration had none at all. */
function isFlushLeft(lines: readonly string[], indent: string): boolean {
  const filled = lines.filter((line) => line.trim() !== "");
  if (filled.slice(1).some((line) => indentOf(line).length < indent.length && /^\s*(?:[}\])@]|end\b|def )/.test(line)))
    return true;
  const header = filled.findIndex((line) => line.trimEnd().endsWith(":"));
  const body = header === 0 ? filled[1] : undefined;
  return body !== undefined && indentOf(body).length <= indent.length;
}

/** How much of the separator and comment after a declaration the new code has its own version of. */
function repeatedTail(restOfLine: string, code: string): number {
  const { separator = "", commentMark, length = 0 } = lineTailOf(restOfLine) ?? {};
  if (length === 0) return 0;
  if (code.endsWith(restOfLine.slice(0, length))) return length;
  const lastLine = code.slice(code.lastIndexOf("\n") + 1).replaceAll(STRING, "");
  if (commentMark !== undefined && lastLine.includes(` ${commentMark}`)) return length;
  return separator !== "" && code.endsWith(separator.trim()) ? separator.length : 0;
}

/** Puts the old decorators between a new doc comment and the declaration, unless the content has its own. */
function withDecorators(file: EditedText, symbol: FoundSymbol, code: string): string {
  const decorators = file.rope.slice(symbol.decorated.start, symbol.start);
  const [comments = code] = LEADING_COMMENTS.exec(code) ?? [];
  const rest = code.slice(comments.length);
  if (DECORATOR.test(rest) || rest.includes(decorators.split(/[\s(]/, 1)[0] ?? "")) return code;
  const words = rest.slice(0, startOfNextLine(rest, 0)).split(/[^\p{L}\p{N}_$#]+/u);
  if (words.includes(symbol.name)) return comments + decorators + rest;
  // What follows the comment may be another declaration, which must not get them.
  file.notes.add(`The decorators of ${symbol.qualifiedName} in ${showName(file.path)} are gone. Check the diff.`);
  return code;
}

/** The doc comment, the decorators and a comment at the end stay, unless the content has its own. */
export function replaceSymbol(file: EditedText, symbol: FoundSymbol, content: string): void {
  const code = content.trim();
  const old = file.rope.slice(symbol.start, symbol.end).trimEnd();
  // `#count` in JavaScript and `#define` in C are the declaration itself.
  const hasComment = COMMENT.test(code) && !(/^#\w/.test(code) && old.startsWith("#"));
  const { start } = code === "" || hasComment ? symbol.documented : DECORATOR.test(code) ? symbol.decorated : symbol;
  const lineStart = file.startOfLine(start);
  const lead = file.rope.slice(lineStart, start);
  const name = `${symbol.qualifiedName} in ${showName(file.path)}`;
  if (symbol.approximate)
    file.notes.add(`The range of ${name} is approximate, so check the diff. ${symbol.note ?? ""}`.trim());
  const dropped = symbol.alsoDeclared?.filter((other) => !code.includes(other)) ?? [];
  if (dropped.length > 0) file.notes.add(`The declaration of ${name} also held ${listSome(dropped)}. Check the diff.`);

  if (code === "") {
    const lineEnd = file.startOfNextLine(symbol.end - 1);
    const hasOwnLines = (lead + file.rope.slice(symbol.end, lineEnd)).trim() === "";
    return file.splice([
      hasOwnLines ? { start: lineStart, end: lineEnd, text: "" } : { start, end: symbol.end, text: "" },
    ]);
  }
  const indent = indentOf(lead);
  const lines = splitLines(code);
  const shifts = indent !== "" && !/^(?:\r?\n)*[ \t]/.test(content) && isFlushLeft(lines, indent);
  if (shifts) file.notes.add(`The content was indented to the depth of ${name}.`);
  const indented = lines.map((line, index) => (shifts && index > 0 && line.trim() !== "" ? indent + line : line));
  const fitted = fitLineEnds(indented.join(""), file.lineEndAt(start));
  const text = hasComment ? withDecorators(file, symbol, fitted) : fitted;
  const ownEnd = symbol.start + old.length;
  const end = ownEnd + repeatedTail(file.rope.slice(ownEnd, file.startOfNextLine(ownEnd)), code);
  file.splice([{ start, end, text }]);
}

function startsWithHeading(content: string, { level, title }: MarkdownSection): boolean {
  const firstLine = withoutLineEnd(content.slice(0, startOfNextLine(content, 0)));
  const hashes = /^#+(?= )/.exec(firstLine)?.[0].length;
  if (hashes !== undefined) return hashes <= level || firstLine.slice(hashes).trim() === title;
  return (
    firstLine.trim() === title &&
    /^\r?\n(?:=+|-+)[ \t]*\r?$/m.test(content.slice(firstLine.length, firstLine.length + 200))
  );
}

/** The heading stays, unless the content starts with one of its level. So do the blank lines around the text. */
export function replaceSection(file: EditedText, section: MarkdownSection, content: string): void {
  const given = splitLines(content);
  const isFilled = (line: string): boolean => line.trim() !== "";
  const filled = given.slice(Math.max(0, given.findIndex(isFilled)), given.findLastIndex(isFilled) + 1).join("");
  const body = splitLines(file.rope.slice(section.bodyStart, section.end));
  const offsetOf = (line: number): number => section.bodyStart + body.slice(0, Math.max(0, line)).join("").length;
  const end = offsetOf(body.findLastIndex(isFilled) + 1);
  if (filled === "") return file.splice([{ start: section.bodyStart, end, text: "" }]);

  const start = startsWithHeading(filled, section) ? section.start : offsetOf(body.findIndex(isFilled));
  const blankLine = start === section.bodyStart && given[0]?.trim() === "" ? "\n" : "";
  const text = asLinesAt(file, start, blankLine + filled);
  const isOpenEnd = end === file.rope.length && file.rope.slice(end - 1, end) !== "\n";
  file.splice([{ start, end, text: isOpenEnd ? withoutLineEnd(text) : text }]);
}
