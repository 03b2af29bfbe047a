import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const LARGE_BYTES = 1024 * 1024;
const BYTES_BETWEEN_COLLECTIONS = 16 * LARGE_BYTES;

let loadedSinceCollection = 0;
let collectGarbage: (() => void) | undefined;

/**
 * Call it before a file is read or copied whole. An edit leaves four or five copies of its file behind, and V8 lets those
 * of several edits pile up before it frees them, which would take the server past its memory cap.
 */
export function makeRoomFor(size: number): void {
  if (size < LARGE_BYTES || (loadedSinceCollection += size) <= BYTES_BETWEEN_COLLECTIONS) return;
  loadedSinceCollection = size;
  if (collectGarbage === undefined) {
    setFlagsFromString("--expose-gc");
    collectGarbage = runInNewContext("gc") as () => void;
  }
  collectGarbage();
}
