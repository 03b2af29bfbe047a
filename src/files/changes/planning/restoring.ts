import { byPath } from "../../../base/paths.js";
import { type Content, joined, sliced } from "../journal/content.js";
import type { Contents } from "../journal/contents.js";
import type { Swap } from "../journal/steps.js";
import type { Node } from "./node.js";

/** An order in which swaps can be sketched: removals from the inside out, then the rest from the outside in. */
export function inWorkingOrder(swaps: readonly Swap[]): Swap[] {
  const sorted = swaps.toSorted(byPath);
  return [...sorted.filter(({ after }) => after === undefined).toReversed(), ...sorted.filter(({ after }) => after)];
}

/** The outcome of a journaled swap, as a node. One with a tail is built on `current`, which must be its `before`. */
export function outcomeOf({ after, tail }: Swap, current: Content | undefined, contents: Contents): Node | undefined {
  if (after?.kind !== "file") return after && { ...after };
  const { hash, size, ...ownership } = after;
  if (tail === undefined || current === undefined) return { ...ownership, content: contents.open(hash) };
  const splice = { base: current, tail: contents.open(tail) };
  const read: Content["read"] = () =>
    size > current.size ? joined(current, splice.tail) : sliced(current.read(), 0, size);
  return { ...ownership, content: { hash, size, splice, read } };
}
