import { setImmediate } from "node:timers/promises";

const SLICE_MS = 4;
const ITEMS_BETWEEN_CHECKS = 128;

/** Shared by all loops, since they share the event loop. */
let sliceStart = 0;

/** Await it in each round of a long loop. It throws on cancellation, and yields every few milliseconds. */
export async function pace(signal?: AbortSignal): Promise<void> {
  if (performance.now() - sliceStart >= SLICE_MS) {
    await setImmediate();
    sliceStart = performance.now();
  }
  signal?.throwIfAborted();
}

/** A paced loop for visits so short that an `await` for each would cost more than they do. */
export async function pacedForEach<Item>(
  items: readonly Item[],
  signal: AbortSignal,
  visit: (item: Item) => void,
): Promise<void> {
  let visited = 0;
  for (const item of items) {
    visit(item);
    if (++visited % ITEMS_BETWEEN_CHECKS === 0) await pace(signal);
  }
}
