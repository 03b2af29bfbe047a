import { closeSync, constants, fchmodSync, fchownSync, fstatSync, openSync, writeFileSync } from "node:fs";
import {
  appendFile,
  chmod,
  copyFile,
  lchown,
  mkdir,
  open,
  rename,
  rmdir,
  symlink,
  truncate,
  unlink,
  writeFile,
} from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { isMissing, systemCode } from "../../base/system-errors.js";
import { bytesOf, type Content, SMALL_BYTES } from "../journal/content.js";
import type { Ownership } from "../journal/steps.js";

const isWindows = process.platform === "win32";
/** What a file system says when it has no owners, modes or flushes, or keeps them from this user. */
const UNSUPPORTED = new Set(["EPERM", "EACCES", "EINVAL", "ENOTSUP", "ENOSYS", "EISDIR"]);

function unlessUnsupported(error: unknown): void {
  if (!UNSUPPORTED.has(systemCode(error) ?? "")) throw error;
}

function tolerating(operation: () => void): void {
  try {
    operation();
  } catch (error) {
    unlessUnsupported(error);
  }
}

/** On Windows, a virus scanner or an indexer holds a file for a moment after each write. */
async function patiently(operation: () => Promise<void>): Promise<void> {
  for (let wait = 10; ; wait *= 2) {
    try {
      return await operation();
    } catch (error) {
      if (!isWindows || wait > 1_000 || !["EPERM", "EACCES", "EBUSY"].includes(systemCode(error) ?? "")) throw error;
      await sleep(wait);
    }
  }
}

/** A file that is to keep a mode starts private, so that it is never more open than the one that it replaces. */
const firstMode = ({ mode }: Ownership): number => (mode === undefined ? 0o666 : 0o600);

function createSmall(path: string, bytes: Buffer, { mode, uid, gid }: Ownership): void {
  const descriptor = openSync(path, "wx", firstMode({ mode }));
  try {
    writeFileSync(descriptor, bytes);
    if (uid !== undefined && gid !== undefined) {
      const made = fstatSync(descriptor);
      // Apart, since a user who may not give a file away may still keep its group.
      if (made.gid !== gid) tolerating(() => fchownSync(descriptor, -1, gid));
      if (made.uid !== uid) tolerating(() => fchownSync(descriptor, uid, -1));
    }
    if (mode !== undefined) tolerating(() => fchmodSync(descriptor, mode));
  } finally {
    closeSync(descriptor);
  }
}

/** Every way in which the engine changes a disk. The fault tests fail each call of these in turn. */
export const disk = {
  async create(this: void, path: string, content: Content, ownership: Ownership): Promise<void> {
    if (content.size <= SMALL_BYTES) return createSmall(path, await bytesOf(content), ownership);
    await writeFile(path, content.read(), { flag: "wx", mode: firstMode(ownership) });
    await disk.own(path, ownership);
  },

  /** Copies a file with bytes added, or cut to a length. The copy shares the blocks where the file system can. */
  async splice(source: string, path: string, change: Content | number): Promise<void> {
    await copyFile(source, path, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    if (typeof change === "number") return truncate(path, change);
    for await (const chunk of change.read()) await appendFile(path, chunk);
  },

  async own(path: string, { mode, uid, gid }: Ownership): Promise<void> {
    if (gid !== undefined) await lchown(path, -1, gid).catch(unlessUnsupported);
    if (uid !== undefined) await lchown(path, uid, -1).catch(unlessUnsupported);
    if (mode !== undefined) await chmod(path, mode).catch(unlessUnsupported);
  },

  link: (path: string, target: string): Promise<void> => symlink(target, path),
  makeFolder: (path: string): Promise<void> => mkdir(path),
  rename: (from: string, to: string): Promise<void> => patiently(() => rename(from, to)),
  remove: (path: string): Promise<void> => patiently(() => unlink(path)),
  removeFolder: (path: string): Promise<void> => patiently(() => rmdir(path)),

  /** Flushes a file or a folder, if it is still there. */
  async flush(path: string): Promise<void> {
    try {
      const handle = await open(
        path,
        isWindows ? "r+" : constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW,
      );
      await handle.sync().finally(() => handle.close());
    } catch (error) {
      if (!isMissing(error) && !["ELOOP", "ENXIO"].includes(systemCode(error) ?? "")) unlessUnsupported(error);
    }
  },
};
