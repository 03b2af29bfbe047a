import type { TextRange } from "./lines.js";

/** A stretch of a text and what takes its place. */
export interface Splice extends TextRange {
  readonly text: string;
}

/** The splices are in order and do not overlap. */
export function applySplices(text: string, splices: readonly Splice[]): string {
  const parts = splices.map((splice, index) => text.slice(splices[index - 1]?.end ?? 0, splice.start) + splice.text);
  return parts.join("") + text.slice(splices.at(-1)?.end ?? 0);
}

/** How much longer the splices make a text. */
export function growthOf(splices: readonly Splice[]): number {
  return splices.reduce((sum, { start, end, text }) => sum + text.length - (end - start), 0);
}
