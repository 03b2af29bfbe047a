import { differences } from "../../base/text/differences.js";

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

function editsOf(base: string, side: string): Edit[] {
  return [...differences(base, side)].flatMap(({ before, after }) => {
    const linesIn = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
    const [removed, added] = [
      linesIn(base.slice(before.start, before.end)),
      linesIn(side.slice(after.start, after.end)),
    ];
    // Line for line as far as that goes, so that what both sides did alike is seen to be so.
    let start = before.start;
    const edits = removed.map((line, at) => ({ start, end: (start += line.length), text: added[at] ?? "" }));
    // Added lines that are indented belong to what stands above, so they must not end up below the other side's.
    const rest = added.slice(removed.length).join("");
    const unindented = rest.search(/^[^\s]/m);
    const hanging = unindented === -1 ? rest : rest.slice(0, unindented).replace(/(?<=^|\n)[\r\n]+$/, "");
    const additions = [hanging, rest.slice(hanging.length)].filter((text) => text !== "");
    return [...edits, ...additions.map((text) => ({ start, end: start, text }))];
  });
}

/**
 * Applies the edits of two sides, or gives undefined when they change one line in different ways. Unlike git, it lets
 * edits to neighbouring lines pass, so the caller has to check what the result means.
 * @param inOrder Arranges what both sides added at one place.
 */
export function mergeLines(
  base: string,
  sides: readonly string[],
  inOrder: (one: string, other: string) => number,
): string | undefined {
  const edits = sides
    .flatMap((side) => editsOf(base, side))
    .sort((a, b) => a.start - b.start || a.end - b.end || inOrder(a.text, b.text));
  let merged = "";
  let last: Edit | undefined;
  for (const edit of edits) {
    const done = last?.end ?? 0;
    if (edit.start === last?.start && edit.end === done && edit.text === last.text) continue;
    if (edit.start < done) return undefined;
    merged += base.slice(done, edit.start) + edit.text;
    last = edit;
  }
  return merged + base.slice(last?.end ?? 0);
}
