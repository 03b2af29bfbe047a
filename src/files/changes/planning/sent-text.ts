import { splitLines } from "../../../base/text/lines.js";
import { count } from "../../../base/wording.js";

/** A shorter run of lines stays in a diff, since folding it would save next to nothing. */
const LEAST_FOLDED_CHARACTERS = 160;

const withoutEnding = (line: string): string => line.replace(/\r?\n?$/, "");

function folded(run: readonly string[]): string {
  const text = run.join("");
  if (text.length < LEAST_FOLDED_CHARACTERS) return text;
  const signed = (sign: string): number => run.filter((line) => line.startsWith(sign)).length;
  return `\\ ${count(run.length, "line")} that you sent: ${signed("+")} added, ${signed("-")} removed\n`;
}

/** The text that a caller sent for a change, which the reply's diff need not repeat. */
export class SentText {
  /** The files that were edited as text. Any other new file is just what was sent, or a copy. */
  readonly editedFiles = new Set<string>();
  private lines: ReadonlySet<string> | undefined;

  constructor(private readonly texts: readonly string[]) {}

  /** Puts one line in place of each run of a diff's lines that the caller sent. */
  fold(diff: string): string {
    this.lines ??= new Set(this.texts.flatMap((text) => splitLines(text).map(withoutEnding)));
    let shown = "";
    let run: string[] = [];
    for (const line of splitLines(diff)) {
      if (/^[ +-]/.test(line) && this.lines.has(withoutEnding(line.slice(1)))) {
        run.push(line);
      } else {
        shown += folded(run) + line;
        run = [];
      }
    }
    return shown + folded(run);
  }
}
