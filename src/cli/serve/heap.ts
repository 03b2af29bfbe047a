import { setFlagsFromString } from "node:v8";
import { SECOND } from "../../base/clock.js";

/** Small calls stay below this however many come, so only heavy work pays for thrift. */
const THRIFTY_FROM_BYTES = 170 * 1024 * 1024;
/** Heavy work comes in bursts, and the heap must not grow back between two of them. */
const THRIFTY_FOR_MS = 15 * SECOND;
const CHECK_MS = 250;

/** It saves up to 60 MB, and costs a small call a third more CPU time. The space for young objects only shrinks. */
const THRIFTY = "--optimize-for-size --semi-space-growth-factor=1";
const USUAL = "--no-optimize-for-size --semi-space-growth-factor=2";

/**
 * On a machine with memory to spare, V8 lets garbage grow to three times what is live, which takes a busy server past
 * pm2's cap. Unlike a ceiling on the heap, these settings can never end the process.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=30");
  let flags = USUAL;
  let thriftyUntil = 0;
  const adjust = (): void => {
    const now = performance.now();
    if (process.memoryUsage.rss() > THRIFTY_FROM_BYTES) thriftyUntil = now + THRIFTY_FOR_MS;
    const wanted = now < thriftyUntil ? THRIFTY : USUAL;
    if (wanted !== flags) setFlagsFromString((flags = wanted));
  };
  setInterval(adjust, CHECK_MS).unref();
}
