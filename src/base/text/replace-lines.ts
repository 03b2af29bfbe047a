import { cutToLength } from "../budget.js";
import { BatonError } from "../errors.js";
import { showName } from "../wording.js";
import { commonPrefixLength } from "./bisect.js";
import { describeCharacter } from "./characters.js";
import type { EditedText } from "./edited-text.js";
import { countBreaks, endingOf, fitLineEnds, withLineEnds, withoutLineEnd } from "./lines.js";
import { describeLooseness, loosened } from "./loose-match.js";
import { asLinesAt } from "./replace-text.js";

export interface LineEdit {
  readonly startLine: number;
  readonly endLine: number;
  /** Empty deletes the lines. */
  readonly content: string;
  readonly expectedText?: string | undefined;
}

function checkExpected(file: EditedText, lines: string, startLine: number, expectedText: string): void {
  // With a blank last line, the expected text may end in a line break either way.
  const readings = [withoutLineEnd(expectedText), expectedText];
  const found = withoutLineEnd(lines);
  if (readings.includes(found)) return;
  const loose = readings.find((reading) => loosened(reading) === loosened(found));
  if (loose !== undefined) {
    file.notes.add(
      `expectedText matched in ${showName(file.path)} only when ignoring ${describeLooseness(found, loose)}.`,
    );
    return;
  }
  const [has, wanted] = [withLineEnds(found, "\n"), withLineEnds(withoutLineEnd(expectedText), "\n")];
  const at = commonPrefixLength(has, wanted);
  const line = startLine + countBreaks(has, 0, at);
  throw new BatonError(
    "NO_MATCH",
    `Those lines of ${showName(file.path)} are not expectedText. On line ${line} they have ` +
      `${describeCharacter(has, at)} where it has ${describeCharacter(wanted, at)}. They are:\n${cutToLength(has, 600)}`,
    "Read the file again, and correct the line numbers or expectedText.",
    { details: { line } },
  );
}

/** The last new line ends as the last old one did, so a file with no final line break stays so. */
export function replaceLines(file: EditedText, { startLine, endLine, content, expectedText }: LineEdit): void {
  const { start, end } = file.originalLines(startLine - 1, endLine);
  const lines = file.rope.slice(start, end);
  if (expectedText !== undefined) checkExpected(file, lines, startLine, expectedText);
  const ending = endingOf(lines);
  const text = content === "" ? "" : withoutLineEnd(fitLineEnds(content, file.lineEndAt(start))) + ending;
  // An insertion after an unterminated last line added a line break to it. Deleting the line deletes that too.
  const stranded = text === "" && ending === "" ? (/^\r?\n/.exec(file.rope.slice(end, end + 2))?.[0] ?? "") : "";
  file.splice([{ start, end: end + stranded.length, text }]);
}

export function insertLines(file: EditedText, afterLine: number, content: string): void {
  const { start } = file.originalLines(afterLine, afterLine);
  file.insertAfterOriginalLine(afterLine, asLinesAt(file, start, content));
}
