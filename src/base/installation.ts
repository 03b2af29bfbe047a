import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The folder that holds Baton's own package.json. */
export const PACKAGE_ROOT = join(import.meta.dirname, "..", "..");

export const VERSION = (JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")) as { version: string })
  .version;

/** A file of the build, such as a worker's script or a grammar. It is found also when the tests run the source. */
export function builtFile(path: string): string {
  return join(PACKAGE_ROOT, "dist", path);
}
