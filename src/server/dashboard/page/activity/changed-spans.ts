import type { DiffLine } from "./parse-diff.js";

export type ChangedSpan = readonly [start: number, end: number];

/** A word, or any other character with the marks that belong to it. Chinese and Japanese put no spaces between words. */
const TOKEN = /(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])[\p{L}\p{M}\p{N}_])+|.\p{M}*/gsu;

function sharedTokens(one: readonly string[], other: readonly string[]): string[] {
  const end = one.findIndex((token, index) => token !== other[index]);
  return one.slice(0, end === -1 ? undefined : end);
}

/** Undefined for lines with no more in common than their indentation. */
function spansOf(old: string, fresh: string): [ChangedSpan, ChangedSpan] | undefined {
  const [before, after] = [old.match(TOKEN) ?? [], fresh.match(TOKEN) ?? []];
  const head = sharedTokens(before, after);
  const tail = sharedTokens(before.slice(head.length).toReversed(), after.slice(head.length).toReversed());
  const [start, end] = [head.join(""), tail.join("")];
  if ((start + end).trim() === "" && old.trim() !== fresh.trim()) return undefined;
  return [
    [start.length, old.length - end.length],
    [start.length, fresh.length - end.length],
  ];
}

/** What differs within each line, by its index, where some lines were replaced by as many others. */
export function changedSpans(lines: readonly DiffLine[]): Map<number, ChangedSpan> {
  const spans = new Map<number, ChangedSpan>();
  const kinds = lines.map(({ kind }) => (kind === "removed" ? "-" : kind === "added" ? "+" : " ")).join("");
  for (const { 1: removed = "", 2: added = "", index } of kinds.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let old = index; old < index + removed.length; old++) {
      const fresh = old + removed.length;
      const pair = spansOf(lines[old]?.text ?? "", lines[fresh]?.text ?? "");
      if (pair) spans.set(old, pair[0]).set(fresh, pair[1]);
    }
  }
  return spans;
}
