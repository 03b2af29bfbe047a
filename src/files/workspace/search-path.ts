import { realpathSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import type { Environment } from "../../base/process/environment.js";
import { searchFolders } from "../../base/process/find-program.js";
import { segmentsBelow } from "./locate.js";
import type { Mounts } from "./mounts.js";

/**
 * Whether an agent could decide what lies at a host path, or where a link on the way to it leads.
 * @param writable Folders of the host that agents can write to, besides the workspace.
 */
export function isInReach(mounts: Mounts, path: string, writable: readonly string[] = []): boolean {
  const folders = writable.concat(mounts.original?.real ?? []).flatMap((folder) => [folder, realOrSame(folder)]);
  for (let step = path; ; step = dirname(step)) {
    const real = realOrSame(step);
    if (mounts.place(real) !== undefined) return true;
    if (folders.some((folder) => segmentsBelow(folder, real) !== undefined)) return true;
    if (step === dirname(step)) return false;
  }
}

export function realOrSame(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** A PATH on which no agent can have put a program. npx, for one, puts the project's node_modules/.bin first. */
export function searchPathOutside(mounts: Mounts, host: Environment, writable?: readonly string[]): string {
  return searchFolders(host)
    .filter((folder) => !isInReach(mounts, folder, writable))
    .join(delimiter);
}
