import type { CheckedPath } from "../../files/workspace/checked-path.js";
import { openFile } from "../../files/workspace/open-file.js";
import type { Workspace } from "../../files/workspace/workspace.js";

/** A whole file, or undefined when it is larger than `most`. A name from git is never followed as a link. */
export async function readFromDisk(
  workspace: Workspace,
  file: string | CheckedPath,
  most: number,
): Promise<Buffer | undefined> {
  const path = typeof file === "string" ? await workspace.resolve(file, "read", { followLink: false }) : file;
  const { handle, stats } = await openFile(path);
  try {
    return stats.size > most ? undefined : await handle.readFile();
  } finally {
    await handle.close();
  }
}
