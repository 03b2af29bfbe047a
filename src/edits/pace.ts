import { setImmediate } from "node:timers/promises";

const TURN_MS = 10;

/** Awaited between the steps of long work, it lets other calls run now and then, and ends the work with its call. */
export type Pace = () => Promise<void>;

export function paceOf(signal: AbortSignal): Pace {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < TURN_MS) return;
    await setImmediate();
    signal.throwIfAborted();
    since = performance.now();
  };
}
