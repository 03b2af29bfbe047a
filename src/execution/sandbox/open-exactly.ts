import { constants } from "node:fs";
import { type FileHandle, open, readlink } from "node:fs/promises";
import { asUnreadable } from "../../base/descriptors.js";

const PLAIN_OPEN = constants.O_NOFOLLOW | constants.O_NONBLOCK;
const GIT_FILE_BYTES = 1024 * 1024;

/** A path to an open file that no later rename or link can redirect. Linux only. */
export const pathOfHandle = ({ fd }: FileHandle): string => `/proc/self/fd/${fd}`;

/** Opens a path only if no part of it is a link. */
export async function openExactly(path: string, access = constants.O_RDONLY): Promise<FileHandle | undefined> {
  const handle = await open(path, access | PLAIN_OPEN).catch(asUnreadable);
  if (handle === undefined || (await readlink(pathOfHandle(handle))) === path) return handle;
  await handle.close();
  return undefined;
}

/** The text of one of git's small files. Undefined for a link, a folder or a very large file. */
export async function readGitFile(path: string): Promise<string | undefined> {
  const handle = await openExactly(path);
  try {
    const stats = await handle?.stat();
    return stats?.isFile() && stats.size <= GIT_FILE_BYTES ? await handle?.readFile("utf8") : undefined;
  } finally {
    await handle?.close();
  }
}
