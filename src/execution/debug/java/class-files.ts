import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { formatBytes } from "../../../base/wording.js";

/**
 * The classes that a compiler left in a folder, by name. An annotation processor is the project's own code and could have
 * left links to what only the server may read, so none is followed.
 */
export async function readClasses(root: string): Promise<Map<string, Buffer>> {
  const classes = new Map<string, Buffer>();
  let bytes = 0;

  async function visit(folder: string, prefix: string): Promise<void> {
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) await visit(path, `${prefix}${entry.name}.`);
      if (!entry.isFile() || !entry.name.endsWith(".class")) continue;
      bytes += (await stat(path)).size;
      if (bytes > LIMITS.debugSwapBytes) {
        const message = `The new classes are over ${formatBytes(LIMITS.debugSwapBytes)}.`;
        throw new BatonError("TOO_LARGE", message, "Name fewer paths, or start the program again.");
      }
      classes.set(prefix + entry.name.slice(0, -".class".length), await readFile(path));
    }
  }

  if ((await realpath(root).catch(() => undefined)) === root) await visit(root, "");
  return classes;
}
