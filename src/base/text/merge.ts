import { differences } from "./differences.js";
import { splitLines } from "./lines.js";
import type { Splice } from "./splices.js";

/** Orders two texts that both sides added at one place. */
type TextComparator = (one: string, other: string) => number;

/** Splits a replacement line for line as far as that goes, so that a line which both sides changed alike is no conflict. */
function byLine(base: string, { start: from, end, text }: Splice): Splice[] {
  const [removed, added] = [splitLines(base.slice(from, end)), splitLines(text)];
  let start = from;
  const replaced = removed.map((line, at) => ({ start, end: (start += line.length), text: added[at] ?? "" }));
  // Added lines that are indented belong to what stands above, so they must not end up below the other side's.
  const rest = added.slice(removed.length).join("");
  const unindented = rest.search(/^[^\s]/m);
  const hanging = unindented === -1 ? rest : rest.slice(0, unindented).replace(/(?<=^|\n)[\r\n]+$/, "");
  const additions = [hanging, rest.slice(hanging.length)].filter((part) => part !== "");
  return [...replaced, ...additions.map((part) => ({ start, end, text: part }))];
}

/** The edits of all sides, in the order of the base. */
function splicesOf(base: string, sides: readonly string[], inOrder?: TextComparator): Splice[] {
  return sides
    .flatMap((side) =>
      Array.from(differences(base, side), ({ before, after }) => ({
        ...before,
        text: side.slice(after.start, after.end),
      })),
    )
    .flatMap((splice) => (inOrder ? byLine(base, splice) : splice))
    .sort((a, b) => a.start - b.start || a.end - b.end || (inOrder?.(a.text, b.text) ?? 0));
}

/** Whether one side adds lines to a block that the other deletes. They would end up in whatever stands above it. */
function strandsLines(base: string, splices: readonly Splice[]): boolean {
  const depthOf = (text: string): number => /^([ \t]*)\S/m.exec(text)?.[1]?.length ?? Infinity;
  let deleted = { end: -1, depth: Infinity };
  for (const { start, end, text } of splices) {
    const above = start === deleted.end ? deleted.depth : Infinity;
    if (text === "") deleted = { end, depth: Math.min(above, depthOf(base.slice(start, end))) };
    else if (start === end && text.trim() !== "" && depthOf(text) > above) return true;
  }
  return false;
}

/**
 * A three-way merge by lines, or undefined when the sides conflict. As in git, edits to neighbouring lines do.
 * @param inOrder Makes the merge lenient: only different edits of one line conflict, so check what the result means.
 */
export function merge(base: string, sides: readonly string[], inOrder?: TextComparator): string | undefined {
  return applyAll(base, splicesOf(base, sides, inOrder), inOrder !== undefined);
}

function applyAll(base: string, splices: readonly Splice[], lenient: boolean): string | undefined {
  let merged = "";
  let last: Splice | undefined;
  for (const next of splices) {
    const done = last?.end ?? 0;
    if (!lenient && last !== undefined && next.start <= done) return undefined;
    if (next.start === last?.start && next.end === done && next.text === last.text) continue;
    if (next.start < done) return undefined;
    merged += base.slice(done, next.start) + next.text;
    last = next;
  }
  return merged + base.slice(last?.end ?? 0);
}

/** Merges text in any encoding in which a line feed is a single byte. Binary content is a conflict. */
export function mergeBytes(base: Buffer, ours: Buffer, theirs: Buffer, { lenient = false } = {}): Buffer | undefined {
  if ([base, ours, theirs].some((bytes) => bytes.includes(0))) return undefined;
  const sides = [ours.toString("latin1"), theirs.toString("latin1")];
  const text = base.toString("latin1");
  const splices = splicesOf(text, sides, lenient ? () => 0 : undefined);
  const merged = lenient && strandsLines(text, splices) ? undefined : applyAll(text, splices, lenient);
  return merged === undefined ? undefined : Buffer.from(merged, "latin1");
}
