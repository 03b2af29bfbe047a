import type { ChangedPart } from "../../../base/text/changed-part.js";
import { commonPrefixLength, commonSuffixLength } from "../../../base/text/characters.js";
import { countBreaks } from "../../../base/text/lines.js";
import type { LineRange } from "../types/history.js";

/** Past this many separate ranges the shortest are forgotten, which only makes a guard more careful. */
const MOST_RANGES = 64;

export function joinRanges(ranges: readonly LineRange[]): LineRange[] {
  const joined: [number, number][] = [];
  for (const [first, last] of ranges.toSorted(([a], [b]) => a - b)) {
    const previous = joined.at(-1);
    if (previous !== undefined && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else if (first <= last) joined.push([first, last]);
  }
  if (joined.length <= MOST_RANGES) return joined;
  return joinRanges(joined.toSorted((a, b) => b[1] - b[0] - (a[1] - a[0])).slice(0, MOST_RANGES));
}

/** Where lines of one text are in an edit of it. All the edits count as one, from the first to the last. */
export function shiftRanges(ranges: readonly LineRange[], { before, after, linesAbove }: ChangedPart): LineRange[] {
  const prefix = commonPrefixLength(before, after);
  const suffix = commonSuffixLength(before.slice(prefix), after.slice(prefix));
  const firstEdited = linesAbove + countBreaks(before, 0, prefix) + 1;
  const lastEdited = firstEdited + countBreaks(before, prefix, before.length - suffix);
  const growth = firstEdited + countBreaks(after, prefix, after.length - suffix) - lastEdited;
  return joinRanges(
    ranges.map(([first, last]) => [
      first <= firstEdited ? first : Math.max(firstEdited, first + growth),
      last >= lastEdited ? last + growth : Math.min(last, lastEdited + growth),
    ]),
  );
}
