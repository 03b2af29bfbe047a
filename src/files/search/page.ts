/** One page of items that have a fixed order. */
export interface ResultPage<Item, Position> {
  readonly items: Item[];
  /** Where the next page starts after. Absent on the last page. */
  readonly next?: Position;
  readonly notes: string[];
}
