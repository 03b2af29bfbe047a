import { setImmediate } from "node:timers/promises";

const SLICE_MS = 5;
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
