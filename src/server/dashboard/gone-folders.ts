import { ancestorsOf, isWithin } from "../../base/paths.js";
import { Tree } from "../../files/changes/planning/tree.js";
import type { Workspace } from "../../files/workspace/workspace.js";

/**
 * The outermost folders that held some deleted files and are gone themselves. A folder that is still there is never
 * named, since purging it would take the history of the files that it still holds.
 */
export async function goneFolders(workspace: Workspace, files: readonly string[], within: string): Promise<string[]> {
  const tree = new Tree(workspace.mounts);
  const folders = [...new Set(files.flatMap(ancestorsOf))].filter((folder) => isWithin(within, folder));
  const gone: string[] = [];
  for (const folder of folders.toSorted()) {
    if (!gone.some((outer) => isWithin(outer, folder)) && (await tree.find(folder)) === undefined) gone.push(folder);
  }
  return gone;
}
