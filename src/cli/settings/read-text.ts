import { readFileSync } from "node:fs";
import { invalid } from "../../base/errors.js";
import { explainSystemError } from "../../base/system-errors.js";

/** Reads a settings file however an editor saved it. Windows PowerShell, for one, writes UTF-16. */
export function readSettingsFile(path: string): string {
  try {
    const bytes = readFileSync(path);
    const mark = bytes.subarray(0, 2).toString("hex");
    const isLittle = mark === "fffe" || bytes[1] === 0;
    const isBig = mark === "feff" || bytes[0] === 0;
    return new TextDecoder(isBig ? "utf-16be" : isLittle ? "utf-16le" : "utf-8").decode(bytes);
  } catch (error) {
    const { message } = explainSystemError(error, `read ${path}`);
    throw invalid(message, "Name a settings file that this user can read.");
  }
}
