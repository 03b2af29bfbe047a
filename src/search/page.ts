import { Budget } from "../base/budget.js";

/** One page of items that have a fixed order. */
export interface Page<Item, Position> {
  readonly items: Item[];
  /** Where the next page starts after. Absent on the last page. */
  readonly next?: Position;
  readonly notes: string[];
}

/** By UTF-16 unit, which is the same on every machine and in every language. */
export function byPath(a: { readonly path: string }, b: { readonly path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

/** The first items that fit in a reply. There is always one, so that paging cannot stall. */
export function fitting<Item>(items: readonly Item[]): Item[] {
  const budget = new Budget();
  const firstTooMany = items.findIndex((item) => !budget.take(item));
  return items.slice(0, firstTooMany === -1 ? undefined : Math.max(1, firstTooMany));
}
