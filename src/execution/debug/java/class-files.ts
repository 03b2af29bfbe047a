import { readFile, realpath, stat } from "node:fs/promises";
import { BatonError } from "../../../base/errors.js";
import { filesBelow } from "../../../base/host-files.js";
import { LIMITS } from "../../../base/limits.js";
import { formatBytes } from "../../../base/wording.js";

/**
 * The classes that a compiler left in a folder, by name. An annotation processor is the project's own code and could have
 * left links to what only the server may read, so none is followed.
 */
export async function readClasses(root: string): Promise<Map<string, Buffer>> {
  const classes = new Map<string, Buffer>();
  if ((await realpath(root).catch(() => undefined)) !== root) return classes;
  let bytes = 0;
  for (const { dirent, hostPath, relative } of await filesBelow(root)) {
    if (!dirent.isFile() || !relative.endsWith(".class")) continue;
    bytes += (await stat(hostPath)).size;
    if (bytes > LIMITS.debugSwapBytes) {
      const message = `The new classes are over ${formatBytes(LIMITS.debugSwapBytes)}.`;
      throw new BatonError("TOO_LARGE", message, "Name fewer paths, or start the program again.");
    }
    classes.set(relative.slice(0, -".class".length).replaceAll("/", "."), await readFile(hostPath));
  }
  return classes;
}
