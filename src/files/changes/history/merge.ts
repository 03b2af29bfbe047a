import { type Difference, differences } from "../../../base/text/differences.js";

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

function editsOf(base: string, other: string): Edit[] {
  const edit = ({ before, after }: Difference): Edit => ({ ...before, text: other.slice(after.start, after.end) });
  return Array.from(differences(base, other), edit);
}

/**
 * Applies both sides' edits of a text, or gives undefined when they meet. Edits to neighbouring lines count as meeting,
 * as in git. It works on bytes, so it needs no encoding, but one in which a line feed is a single byte.
 */
export function merge(base: Buffer, ours: Buffer, theirs: Buffer): Buffer | undefined {
  if ([base, ours, theirs].some((bytes) => bytes.includes(0))) return undefined;
  const text = base.toString("latin1");
  const edits = [ours, theirs].flatMap((side) => editsOf(text, side.toString("latin1")));
  let merged = "";
  let done = -1;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    if (edit.start <= done) return undefined;
    merged += text.slice(Math.max(0, done), edit.start) + edit.text;
    done = edit.end;
  }
  return Buffer.from(merged + text.slice(Math.max(0, done)), "latin1");
}
