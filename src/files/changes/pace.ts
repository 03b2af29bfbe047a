import { setImmediate } from "node:timers/promises";

const SLICE_MS = 5;
/** One less than Node's thread pool, which leaves a thread to reads. */
const AT_ONCE = 3;
let sliceStart = 0;

/**
 * Lets other calls run when a loop has had the event loop for a while. The engine makes its small system calls
 * synchronously, which costs a fraction of a trip through the thread pool, so each loop over files awaits this.
 */
export async function pace(): Promise<void> {
  if (performance.now() - sliceStart < SLICE_MS) return;
  await setImmediate();
  sliceStart = performance.now();
}

/** Runs work on a few items at a time. After a failure it starts no more, and throws once the others have ended. */
export async function fewAtOnce<T>(items: Iterable<T>, work: (item: T) => Promise<void>): Promise<void> {
  const ahead = [...items].reverse();
  const failures: unknown[] = [];
  const takeSome = async (): Promise<void> => {
    while (ahead.length > 0 && failures.length === 0)
      await work(ahead.pop() as T).catch((error: unknown) => failures.push(error));
  };
  await Promise.all(Array.from({ length: Math.min(AT_ONCE, ahead.length) }, takeSome));
  if (failures.length > 0) throw failures[0];
}
