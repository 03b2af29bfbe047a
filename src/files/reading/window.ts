import { count, listSome } from "../../base/wording.js";
import { type PageLayout, takePage } from "./page.js";
import { isCheapToScan, type RequestedPart, Selector } from "./select.js";
import type { TextFile } from "./text-file.js";

/** Some lines of a text, and where to read on. */
export interface TextWindow {
  readonly content: string;
  readonly startLine?: number;
  readonly endLine?: number;
  readonly totalLines?: number;
  /** Where `content` starts, when no line number tells. */
  readonly offset?: number;
  readonly truncated: boolean;
  readonly nextLine?: number;
  /** The rest of the last line if that was cut, or else in a large file the next line. */
  readonly nextOffset?: number;
  readonly cutLines?: readonly { readonly line?: number; readonly offset: number }[];
}

function cutNote({ cutLines = [] }: TextWindow): string[] {
  if (cutLines.length === 0) return [];
  const places = cutLines.map(({ line, offset }) => `${offset}${line === undefined ? "" : ` (line ${line})`}`);
  const [amount, each] = [count(cutLines.length, "long line was", "long lines were"), cutLines.length > 1];
  return [`${amount} cut. Read the rest of ${each ? "each" : "it"} with offset ${listSome(places, 25)}.`];
}

export async function readWindow(
  file: TextFile,
  name: string,
  part: RequestedPart,
  layout: PageLayout,
): Promise<{ window: TextWindow; notes: string[] }> {
  const selector = new Selector(file, name, layout);
  const selection = await selector.select(part);
  const { start, line: startLine, startsInLine } = selection;
  const { content, lines, cuts, next } = takePage(file, await file.block(start), selection, layout);

  const lineOf = (index: number): number | undefined => (startLine === undefined ? undefined : startLine + index);
  const endLine = lineOf(lines - 1);
  const isSmall = isCheapToScan(file.size);
  const totalLines = (next === file.size ? endLine : undefined) ?? (isSmall ? await file.countLines() : undefined);
  const linesFollow = next === undefined ? (totalLines ?? 0) > (endLine ?? 0) : next < selection.end;
  const lastCut = cuts.find(({ index }) => index === lines - 1);
  const window: TextWindow = {
    content,
    startLine,
    endLine,
    totalLines,
    offset: startsInLine || startLine === undefined ? start : undefined,
    truncated: linesFollow || cuts.length > 0,
    nextLine: linesFollow ? lineOf(lines) : undefined,
    nextOffset: lastCut?.offset ?? (linesFollow && !isSmall ? next : undefined),
    cutLines: cuts.length > 0 ? cuts.map(({ index, offset }) => ({ line: lineOf(index), offset })) : undefined,
  };

  const notes = [...selector.notes, ...cutNote(window)];
  if (startsInLine) notes.push(`This starts at byte ${start}, inside ${startLine ? `line ${startLine}` : "a line"}.`);
  if (linesFollow && selection.end < file.size && part.tail === undefined) {
    notes.push(`The part that you asked for goes on to line ${await file.lineAt(selection.end - 1)}.`);
  }
  if (linesFollow && part.startText !== undefined) notes.push("To read on, leave out startText.");
  if (lastCut && part.endOffset !== undefined) {
    notes.push(`The symbol ends before byte ${part.endOffset}. To read on, give offset without symbol.`);
  }
  return { window, notes };
}
