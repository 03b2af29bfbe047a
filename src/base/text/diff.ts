import { replySize } from "../budget.js";
import { LIMITS } from "../limits.js";
import { showName } from "../wording.js";
import { commonPrefixLength } from "./bisect.js";
import { differences } from "./differences.js";
import { afterLines, countBreaks, startOfLine, startOfNextLine, withoutLineEnd } from "./lines.js";

export interface DiffOptions {
  /** The names for the `---` and `+++` lines, such as `a/x` and `/dev/null`. With none, the diff is only hunks. */
  readonly names?: readonly [string, string];
  /** Unchanged lines around each change. The default is 3. */
  readonly context?: number;
  /** The lines that come before both texts, when those are only a part of a file. */
  readonly linesAbove?: number;
  /** About the most that the diff may take in a reply. The default is 4,000. */
  readonly maxBytes?: number;
}

export interface Diff {
  /** Empty when the texts are the same. */
  readonly text: string;
  /** Whether lines were left out or cut. The text does not say so itself. */
  readonly truncated: boolean;
}

const HUNK_HEADER_BYTES = 40;
const EXCERPT_LENGTH = 300;

/** A little of a line that is too long to show, from around the place that matters. */
function excerptOf(line: string, focus: number): string {
  const start = Math.max(0, Math.min(focus, line.length) - EXCERPT_LENGTH / 3);
  const part = withoutLineEnd(line.slice(start, start + EXCERPT_LENGTH)).toWellFormed();
  return `${start > 0 ? "…" : ""}${part}${start + EXCERPT_LENGTH < line.length ? "…" : ""}\n`;
}

/** Collects hunks until the room runs out. */
class HunkWriter {
  text = "";
  full = false;
  cutLine = false;
  private body = "";
  /** The lines of each text that come before the open hunk, and those in it. */
  private passed = { before: 0, after: 0 };
  private held = { before: 0, after: 0 };

  constructor(private room: number) {}

  /** `focus` is the column that matters on the first line. */
  add(sign: " " | "-" | "+", lines: string, focus = 0): void {
    for (let start = 0; start < lines.length && !this.full;) {
      const end = startOfNextLine(lines, start);
      this.addLine(sign, lines.slice(start, end), start === 0 ? focus : 0);
      start = end;
    }
  }

  /** Ends the open hunk, and passes over unchanged lines. */
  close(skipped: number): void {
    const { passed, held } = this;
    const span = (side: "before" | "after"): string =>
      held[side] === 1 ? `${passed[side] + 1}` : `${passed[side] + Math.min(held[side], 1)},${held[side]}`;
    if (this.body !== "") this.text += `@@ -${span("before")} +${span("after")} @@\n${this.body}`;
    this.passed = { before: passed.before + held.before + skipped, after: passed.after + held.after + skipped };
    this.held = { before: 0, after: 0 };
    this.body = "";
  }

  private addLine(sign: string, line: string, focus: number): void {
    const isLong = line.length > LIMITS.lineCharacters + 2;
    const content = isLong ? excerptOf(line, focus) : line;
    const shown = sign + content + (content.endsWith("\n") ? "" : "\n\\ No newline at end of file\n");
    this.room -= replySize(shown) - 2 + (this.body === "" ? HUNK_HEADER_BYTES : 0);
    this.full = this.room < 0;
    if (this.full) return;
    this.cutLine ||= isLong;
    this.body += shown;
    if (sign !== "+") this.held.before++;
    if (sign !== "-") this.held.after++;
  }
}

function beforeLastLines(text: string, lines: number): number {
  let offset = text.length;
  for (let line = 0; line < lines && offset > 0; line++) offset = startOfLine(text, offset - 1);
  return offset;
}

/** A unified diff. The work stops when `maxBytes` is reached, so it is quick whatever the texts are. */
export function unifiedDiff(before: string, after: string, options: DiffOptions = {}): Diff {
  const { names, context = 3, linesAbove = 0, maxBytes = 4_000 } = options;
  const header = names ? `--- ${showName(names[0])}\n+++ ${showName(names[1])}\n` : "";
  const hunks = new HunkWriter(maxBytes - replySize(header));
  hunks.close(linesAbove);
  let shownTo: number | undefined;
  for (const difference of differences(before, after)) {
    const same = before.slice(shownTo ?? 0, difference.before.start);
    const trailEnd = shownTo === undefined ? 0 : afterLines(same, context);
    const leadStart = Math.max(trailEnd, beforeLastLines(same, context));
    hunks.add(" ", same.slice(0, trailEnd));
    if (leadStart > trailEnd) hunks.close(countBreaks(same, trailEnd, leadStart));
    hunks.add(" ", same.slice(leadStart));
    const removed = before.slice(difference.before.start, difference.before.end);
    const added = after.slice(difference.after.start, difference.after.end);
    const focus = commonPrefixLength(removed, added);
    hunks.add("-", removed, focus);
    hunks.add("+", added, focus);
    shownTo = difference.before.end;
    if (hunks.full) break;
  }
  if (shownTo === undefined) return { text: "", truncated: false };
  const rest = before.slice(shownTo);
  hunks.add(" ", rest.slice(0, afterLines(rest, context)));
  hunks.close(0);
  return { text: header + hunks.text, truncated: hunks.full || hunks.cutLine };
}
