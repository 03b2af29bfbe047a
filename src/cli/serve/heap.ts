import { setFlagsFromString } from "node:v8";

/**
 * On a machine with memory to spare, V8 lets garbage grow to three times what is live before it collects, which takes a
 * busy server past pm2's cap. This costs a few percent of CPU time, and unlike a ceiling it can never end the process.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--optimize-for-size");
}
