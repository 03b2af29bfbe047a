import { LIMITS } from "../limits.js";
import { type EditedText, resultTooLarge } from "./edited-text.js";
import { endingOf, fitLineEnds, type TextRange, withLineEnds, withoutLineEnd } from "./lines.js";
import { locate, locateSpan } from "./locate-text.js";
import { keepingUnchangedLines } from "./loose-match.js";

export function replaceRanges(
  file: EditedText,
  ranges: readonly TextRange[],
  known: string,
  replacement: string,
): void {
  if (ranges.length * replacement.length > LIMITS.editableBytes) throw resultTooLarge(file.path);
  const changesLineEnds = withLineEnds(known, "\n") === withLineEnds(replacement, "\n");
  const textFor = ({ start, end }: TextRange): string => {
    if (changesLineEnds) return replacement;
    const [found, lineEnd] = [file.rope.slice(start, end), file.lineEndAt(start)];
    if (found === known && !found.includes("\r")) return fitLineEnds(replacement, lineEnd);
    return keepingUnchangedLines(found, known, replacement, lineEnd);
  };
  file.splice(ranges.map((range) => ({ ...range, text: textFor(range) })));
}

export function replaceSpan(file: EditedText, startText: string, endText: string, content: string): void {
  const span = locateSpan(file, startText, endText);
  file.splice([{ ...span, text: fitLineEnds(content, file.lineEndAt(span.start)) }]);
}

/** Content as whole lines for an offset at the start of a line, or at the end of a text that has no final line break. */
export function asLinesAt(file: EditedText, offset: number, content: string): string {
  const lineEnd = file.lineEndAt(Math.max(0, offset - 1));
  const lines = fitLineEnds(content, lineEnd);
  const isOpenEnd = offset > 0 && offset === file.rope.length && file.rope.slice(offset - 1, offset) !== "\n";
  return isOpenEnd ? lineEnd + withoutLineEnd(lines) : withoutLineEnd(lines) + (endingOf(lines) || lineEnd);
}

/** Content that ends in a line break goes before or after the anchor's lines. Other content goes right beside it. */
export function insertBeside(file: EditedText, side: "before" | "after", anchor: string, content: string): void {
  const [{ start, end }] = locate(file, side, anchor);
  if (content.endsWith("\n")) {
    const offset = side === "before" ? file.startOfLine(start) : file.startOfNextLine(end - 1);
    return file.splice([{ start: offset, end: offset, text: asLinesAt(file, offset, content) }]);
  }
  const offset = side === "before" ? start : end;
  file.splice([{ start: offset, end: offset, text: fitLineEnds(content, file.lineEndAt(offset)) }]);
}
