const MOST_NAMES = 200;
/** Windows allows a command line 32,000 characters. */
const MOST_CHARACTERS = 16_000;

/** As many of the items from `start` on as one command line can name, and at least one. */
export function batchFrom<Item extends { readonly path: string }>(items: readonly Item[], start: number): Item[] {
  const batch = items.slice(start, start + MOST_NAMES);
  let characters = 0;
  const tooLong = batch.findIndex(({ path }) => (characters += path.length) > MOST_CHARACTERS);
  return tooLong === -1 ? batch : batch.slice(0, Math.max(1, tooLong));
}

/** All the items, in batches that a command line can name. */
export function* batchesOf<Item extends { readonly path: string }>(items: readonly Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length;) {
    const batch = batchFrom(items, start);
    start += batch.length;
    yield batch;
  }
}
