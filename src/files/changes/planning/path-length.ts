import { cutToLength } from "../../../base/budget.js";
import { BatonError } from "../../../base/errors.js";
import { showName } from "../../../base/wording.js";

const LONGEST_NAME = 255;
const LONGEST_PATH = process.platform === "linux" ? 4_095 : process.platform === "win32" ? 32_000 : 1_023;
/** For the name of a temporary file beside it. */
const SPARE = 40;

const lengthOf = (text: string): number => (process.platform === "linux" ? Buffer.byteLength(text) : text.length);

export function isWithinReach(real: string): boolean {
  return Buffer.byteLength(real) <= LONGEST_PATH;
}

/** Below a folder that does not exist yet, the system would object only when half of the change has been written. */
export function checkLength(name: string, real: string): void {
  const fits = name.split("/").every((part) => lengthOf(part) <= LONGEST_NAME);
  if (fits && Buffer.byteLength(real) + SPARE <= LONGEST_PATH) return;
  const message = `The path that starts with ${showName(cutToLength(name, 100))} is too long for the file system.`;
  throw new BatonError("INVALID_ARGUMENT", message, "Choose a shorter name, or fewer folders.");
}
