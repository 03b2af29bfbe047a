import { pageBytes } from "../../base/budget.js";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { encodeLoosely } from "../../base/text/codecs.js";
import { type DetectedEncoding, isGuess } from "../../base/text/detect-encoding.js";
import { adviceOnGuess } from "../../base/text/encoding.js";
import { indentOf, startOfLine, startOfNextLine, withoutLineEnd } from "../../base/text/lines.js";
import { formatBytes, showName } from "../../base/wording.js";
import { lineTailOf } from "../syntax/line-tail.js";
import type { TextSpan } from "../syntax/syntax.js";
import type { PageLayout } from "./page.js";
import type { ReadOptions, ReadResult } from "./reading.js";
import { isCheapToScan, ONE_LINE_BY_CR, type RequestedPart } from "./select.js";
import { LONE_RETURN, outlineRows, type OutlineSource, spanOfSymbol } from "./structure.js";
import { TextFile } from "./text-file.js";
import { readWindow, type TextWindow } from "./window.js";

export interface TextToRead extends Omit<OutlineSource, "text"> {
  readonly file: TextFile;
}

const JOINED_BY_CR =
  "Some lines here end in CR alone, which is no line break here or in git, so they count as one with the next.";

function layoutOf({ tail, maxLines, view, room = pageBytes() }: ReadOptions): PageLayout {
  return { maxLines: tail ?? maxLines, room, numbered: view === "numbered" };
}

function linesShown(window: TextWindow): ReadResult["shown"] {
  const { startLine, endLine, totalLines, offset, cutLines = [] } = window;
  if (startLine === undefined || endLine === undefined || offset !== undefined) return [];
  if (startLine === 1 && endLine === totalLines && cutLines.length === 0) return "all";
  const gaps = [startLine - 1, ...cutLines.map(({ line = 0 }) => line), endLine + 1];
  return gaps
    .slice(1)
    .map((gap, index) => [(gaps[index] ?? 0) + 1, gap - 1] as const)
    .filter(([first, last]) => first <= last);
}

function encodingNotes(encoding: DetectedEncoding, content: string): string[] {
  const { name, basis } = encoding;
  const remedy = "If it reads wrongly, name the true one in encoding.";
  if (basis === "default") return [`The file is not Unicode, and was read as ${name} (DEFAULT_ENCODING). ${remedy}`];
  if (name !== "utf-8" && isGuess(encoding)) {
    return [`The file is not Unicode. Its encoding was guessed to be ${name}. ${adviceOnGuess(encoding)}`];
  }
  const isDamaged = basis !== "certain" && content.includes("\ufffd");
  return isDamaged ? [`Bytes that are not valid ${name} are shown as U+FFFD. ${remedy}`] : [];
}

async function sourceOf({ file, path, isConverted }: TextToRead): Promise<OutlineSource> {
  if (isCheapToScan(file.size)) return { path, text: await file.text(), isConverted };
  throw new BatonError(
    "TOO_LARGE",
    `${showName(path)} is ${formatBytes(file.size)}, which is too large for an outline or a symbol.`,
    "Find the place with search_files, and read it by lines.",
  );
}

async function readOutline(subject: TextToRead, options: ReadOptions): Promise<ReadResult> {
  const source = await sourceOf(subject);
  const { rows, note } = await outlineRows(source, options.signal);
  const outline = TextFile.of(rows.join("\n"), options.signal);
  const { window, notes } = await readWindow(outline, "the outline", options, layoutOf(options));
  if (note !== undefined) notes.push(note);
  if (!source.text.includes("\n") && LONE_RETURN.test(source.text)) notes.push(ONE_LINE_BY_CR);
  if (rows.length === 0) notes.push("The file has no declarations, headings or keys.");
  if (window.truncated) notes.push("In this view, startLine and nextLine count lines of the outline.");
  notes.push(...encodingNotes(subject.file.encoding, window.content));
  return { fields: { ...window, outline: true }, notes, shown: [] };
}

/** Other code on the first and the last line of a symbol, which an edit of the symbol would not replace. */
interface SharedLines {
  readonly first: { readonly line: number; readonly before: string };
  readonly last: { readonly line: number; readonly after: string };
}

function sharedLinesOf(text: string, { start, end, startLine, endLine }: TextSpan): SharedLines | undefined {
  const before = text.slice(startOfLine(text, start), start);
  const rest = text.slice(end, startOfNextLine(text, end - 1));
  const after = lineTailOf(rest) ? "" : rest;
  if (before.trim() === "" && after === "") return undefined;
  return { first: { line: startLine, before }, last: { line: endLine, after } };
}

function withoutOtherCode({ content, startLine, endLine }: TextWindow, { first, last }: SharedLines): string {
  const lineEnd = last.after.slice(withoutLineEnd(last.after).length);
  const hasEnd = endLine === last.line && content.endsWith(last.after);
  const kept = hasEnd ? content.slice(0, content.length - last.after.length) + lineEnd : content;
  return startLine === first.line ? kept.replace(first.before, indentOf(first.before)) : kept;
}

async function locateSymbol(
  subject: TextToRead,
  symbol: string,
  options: ReadOptions,
): Promise<RequestedPart & { note?: string; shared?: SharedLines }> {
  const source = await sourceOf(subject);
  const { text } = source;
  const { span, note } = await spanOfSymbol(source, symbol, options.signal);
  const isMinified = startOfNextLine(text, span.start) - startOfLine(text, span.start) > LIMITS.lineCharacters;
  if (isMinified && span.startLine === span.endLine) {
    const { start, encoding } = subject.file;
    const offsetOf = (index: number): number => start + encodeLoosely(text.slice(0, index), encoding.name).length;
    return { startLine: 1, offset: offsetOf(span.start), endOffset: offsetOf(span.end), note };
  }
  // With the same symbol, a startLine inside it asks for its next page.
  const continues = options.startLine > span.startLine && options.startLine <= span.endLine;
  const shared = sharedLinesOf(text, span);
  return { startLine: continues ? options.startLine : span.startLine, endLine: span.endLine, note, shared };
}

export async function readText(subject: TextToRead, options: ReadOptions): Promise<ReadResult> {
  if (options.view === "outline") return readOutline(subject, options);
  const { file, path } = subject;
  const found = options.symbol === undefined ? undefined : await locateSymbol(subject, options.symbol, options);
  const { window, notes } = await readWindow(file, showName(path), found ?? options, layoutOf(options));

  if (found?.note !== undefined) notes.push(found.note);
  if (window.totalLines === 0) notes.push("The file is empty.");
  if (/\r[^\r\n]/.test(window.content)) notes.push(window.totalLines === 1 ? ONE_LINE_BY_CR : JOINED_BY_CR);
  notes.push(...encodingNotes(file.encoding, window.content));
  if (found?.shared === undefined) return { fields: window, notes, shown: linesShown(window) };
  notes.push("The symbol shares a line with other code, which is left out here and stays when the symbol is replaced.");
  return { fields: { ...window, content: withoutOtherCode(window, found.shared) }, notes, shown: [] };
}
