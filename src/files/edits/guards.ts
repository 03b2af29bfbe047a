// Checks for the ways in which a model loses content by mistake. `force` skips each of them.
import { cutToLength } from "../../base/budget.js";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { commonPrefixLength, commonSuffixLength } from "../../base/text/bisect.js";
import { countLines, startOfLine, startOfNextLine } from "../../base/text/lines.js";
import { count, formatBytes, showName } from "../../base/wording.js";
import type { LineRange } from "../changes/conflicts/read-versions.js";

export const SIZEABLE_BYTES = 2_000;
const SIZEABLE_LINES = 100;

export function guarded(message: string, suggestion: string): BatonError {
  return new BatonError(
    "GUARDED",
    message,
    `${suggestion} If this is what you mean, repeat the call with force: true.`,
  );
}

/** A file before an edit. Its lines matter only if it has few bytes. */
export interface FormerSize {
  readonly size: number;
  readonly text?: string | undefined;
}

/** Words such as `a.ts: 9 bytes in place of 4 KiB` when under a fifth of a sizeable file is left. */
export function describeGutting(path: string, before: FormerSize, size: number): string | undefined {
  if (size * 5 >= before.size) return undefined;
  if (before.size < SIZEABLE_BYTES && countLines(before.text ?? "") < SIZEABLE_LINES) return undefined;
  return `${showName(path)}: ${formatBytes(size)} in place of ${formatBytes(before.size)}`;
}

export function guardSize(path: string, before: FormerSize, size: number): void {
  const gutting = describeGutting(path, before, size);
  if (gutting === undefined) return;
  throw guarded(
    `This would keep under a fifth of ${gutting}.`,
    'To change a part of it use str_replace, and to add to it use mode "append".',
  );
}

const trimmedLines = (text: string): string[] => text.split("\n").map((line) => line.trim());

/** The lines of one text that the other lacks or has fewer of, in any order. Empty lines do not count. */
function lostLines(before: readonly string[], after: readonly string[]): number[] {
  const left = new Map<string, number>();
  for (const line of after) left.set(line, (left.get(line) ?? 0) + 1);
  const lost: number[] = [];
  for (const [index, line] of before.entries()) {
    const copies = left.get(line) ?? 0;
    if (copies > 0) left.set(line, copies - 1);
    else if (line !== "") lost.push(index + 1);
  }
  return lost;
}

export function guardUnseenLines(path: string, before: string, after: string, seen: readonly LineRange[]): void {
  const lines = trimmedLines(before);
  const wasSeen = new Uint8Array(lines.length + 1);
  for (const [first, last] of seen) wasSeen.fill(1, first, last + 1);
  const unseen = lines.map((line, index) => (wasSeen[index + 1] === 1 ? "" : line));
  const lost = lostLines(unseen, trimmedLines(after));
  if (lost.length === 0) return;
  throw guarded(
    `This would drop ${count(lost.length, "line")} of ${showName(path)} that your reads never showed, from line ${lost[0]} on.`,
    "Read the rest first, or change only your part with str_replace or edit_files.",
  );
}

const OPENING = String.raw`(?:\/\/|\{?\/\*|<!--|--|<?\.{3}|[#*;%…[(])`;
const REMARK = new RegExp(`^${OPENING}`);
const SHORT_REMARKS = new RegExp(`^[ \\t]*${OPENING}.{0,120}$`, "gm");
const ONLY_DOTS = /^(?:\/\/|#|\{?\/\*|<!--) ?(?:\.{3}|…) ?(?:\*\/\}?|-->)?$/;
const THINGS = "(?:code|file|content|class|function|method|implementation|logic|import|component|test|document|config)";
const LEAVES_OUT = new RegExp(
  [
    String.raw`^(?:keep |all )?(?:the )?(?:rest|remainder) of\b.{0,30}\b${THINGS}`,
    String.raw`^(?:keep |all |your )?(?:the )?(?:existing|previous|original|remaining|other|unchanged)(?: \w+)? ${THINGS}\w*(?: (?:goes? )?here)?$`,
    String.raw`\b(?:rest|remainder|everything else|${THINGS}\w*)\b.{0,30}\b(?:unchanged|(?:stays?|remains?) the same|as before|omitted)$`,
    String.raw`\b(?:omitted|truncated|skipped) for brevity|^(?:same as before|unchanged)$`,
  ].join("|"),
  "i",
);

function isPlaceholder(line: string): boolean {
  return ONLY_DOTS.test(line) || LEAVES_OUT.test(line.replaceAll(/^[^\p{L}]+|[^\p{L}]+$/gu, ""));
}

/** The whole lines of each text between their common start and their common end. */
function changedParts(before: string, after: string): [string, string] {
  const head = startOfLine(before, commonPrefixLength(before, after));
  const tail = commonSuffixLength(before.slice(head), after.slice(head));
  const part = (text: string): string => text.slice(head, startOfNextLine(text, text.length - tail));
  return [part(before), part(after)];
}

export function guardPlaceholder(path: string, before: string, after: string): void {
  const [removed, added] = changedParts(before, after);
  const remarks: string[] = [];
  for (const [line] of added.matchAll(SHORT_REMARKS)) if (isPlaceholder(line.trim())) remarks.push(line.trim());
  if (remarks.length === 0) return;
  const newLines = trimmedLines(added);
  const oldLines = trimmedLines(removed);
  const placeholder = remarks[(lostLines(remarks, oldLines)[0] ?? 0) - 1];
  const lost = lostLines(oldLines, newLines).filter((line) => !REMARK.test(oldLines[line - 1] ?? "")).length;
  // One line that is changed beside a new comment is an ordinary edit.
  if (placeholder === undefined || lost === 0 || (lost === 1 && newLines.length > oldLines.length)) return;
  throw guarded(
    `The new text of ${showName(path)} has the placeholder ${JSON.stringify(cutToLength(placeholder, 120))}, and lacks ${count(lost, "line")} of the old.`,
    "A placeholder is written as it stands. Send the full text, or replace only the part that changes.",
  );
}

export function guardBreadth(matches: number, files: number): void {
  if (files <= LIMITS.unconfirmedFiles && matches <= LIMITS.unconfirmedMatches) return;
  throw guarded(
    `This would replace ${count(matches, "match", "matches")} in ${count(files, "file")}.`,
    `Confirm that with expectedMatches: ${matches}, or narrow the glob. dryRun with expectedMatches shows the change.`,
  );
}
