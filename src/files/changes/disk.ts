import {
  close,
  constants,
  existsSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  openSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { copyFile, type FileHandle, mkdir, open, rename, rmdir, symlink, unlink, writeFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { isMissing, systemCode, systemError } from "../../base/system-errors.js";
import { withOpen } from "../workspace/open-file.js";
import { RESERVED_CHARACTER } from "../workspace/spelling.js";
import { holdIfPossible, pathOfOpen } from "./interference.js";
import { bytesOf, type Content, SMALL_BYTES } from "./journal/content.js";
import type { Ownership } from "./journal/steps.js";

const { COPYFILE_EXCL, COPYFILE_FICLONE, O_APPEND, O_RDONLY, O_WRONLY } = constants;
/** Neither follows a link nor waits for a pipe that someone has put in a file's place. */
const PLAIN = constants.O_NOFOLLOW | constants.O_NONBLOCK;
/** libuv's flag for opening a file on Windows without sharing it. Node does not export it. */
const UV_FS_O_EXLOCK = 0x10000000;
const isWindows = process.platform === "win32";
/** The errors of a file system that lacks owners, modes or fsync, or denies them to this user. */
const UNSUPPORTED = new Set(["EPERM", "EACCES", "EINVAL", "ENOTSUP", "ENOSYS", "EISDIR"]);

function unlessUnsupported(error: unknown): void {
  if (!UNSUPPORTED.has(systemCode(error) ?? "")) throw error;
}

function ifSupported(operation: () => void): void {
  try {
    operation();
  } catch (error) {
    unlessUnsupported(error);
  }
}

/** On Windows, a virus scanner or an indexer holds a file for a moment after each write. */
async function retryIfBusy(path: string, operation: () => Promise<void>): Promise<void> {
  for (let wait = 10; ; wait *= 2) {
    try {
      return await operation();
    } catch (error) {
      if (!isWindows || !["EPERM", "EACCES", "EBUSY"].includes(systemCode(error) ?? "")) throw error;
      if (wait > 1_000) throw (await isOpenElsewhere(path)) ? systemError("EBUSY", error) : error;
      await sleep(wait);
    }
  }
}

/** Windows answers "access denied" to replacing a file that is open. Asking for sole use of it tells the two apart. */
function isOpenElsewhere(path: string): Promise<boolean> {
  return withHandle(open(path, O_RDONLY | UV_FS_O_EXLOCK), async () => {}).then(
    () => false,
    (error: unknown) => systemCode(error) === "EBUSY",
  );
}

/** A disk such as exFAT reports a character that it cannot store as an invalid argument, or as a missing file. */
async function explainBadName(path: string, operation: Promise<void>, source = dirname(path)): Promise<void> {
  try {
    await operation;
  } catch (error) {
    const isSuspect = ["EINVAL", "ENOENT"].includes(systemCode(error) ?? "") && RESERVED_CHARACTER.test(basename(path));
    throw isSuspect && existsSync(dirname(path)) && existsSync(source) ? systemError("EILSEQ", error) : error;
  }
}

/** A file that is to keep a mode starts private, so that it is never more open than the one that it replaces. */
const firstMode = ({ mode }: Ownership): number => (mode === undefined ? 0o666 : 0o600);

function setOwnership(descriptor: number, { mode, uid, gid }: Ownership): void {
  if (uid !== undefined && gid !== undefined) {
    const made = fstatSync(descriptor);
    // Two calls, since a user who may not change a file's owner may still set its group.
    if (made.gid !== gid) ifSupported(() => fchownSync(descriptor, -1, gid));
    if (made.uid !== uid) ifSupported(() => fchownSync(descriptor, uid, -1));
  }
  if (mode !== undefined) ifSupported(() => fchmodSync(descriptor, mode));
}

async function withHandle(opening: Promise<FileHandle>, work: (handle: FileHandle) => Promise<void>): Promise<void> {
  const handle = await opening;
  await work(handle).finally(() => handle.close());
}

/** Freeing a file's blocks may wait for the disk. So the replaced file is held open, and the thread pool frees it. */
async function renameNow(from: string, to: string): Promise<void> {
  const replaced = holdIfPossible(to);
  try {
    renameSync(from, to);
  } finally {
    if (replaced !== undefined) await new Promise((closed) => close(replaced, closed));
  }
}

/** Every system call by which a change writes the disk. None follows a link at the end of its path. */
export const disk = {
  async create(this: void, path: string, content: Content, ownership: Ownership): Promise<void> {
    if (content.size > SMALL_BYTES) {
      return withHandle(open(path, "wx", firstMode(ownership)), async (handle) => {
        await writeFile(handle, content.bytes ?? content.read());
        setOwnership(handle.fd, ownership);
      });
    }
    const bytes = await bytesOf(content);
    withOpen(openSync(path, "wx", firstMode(ownership)), (descriptor) => {
      writeFileSync(descriptor, bytes);
      setOwnership(descriptor, ownership);
    });
  },

  /**
   * Copies a file with bytes added, or cut to a length, sharing its blocks where the file system can. The journal does
   * not hold the rest of such a file, so the copy is flushed before it may replace the original.
   */
  async splice(source: string, path: string, change: Content | number, ownership: Ownership): Promise<void> {
    await withHandle(open(source, O_RDONLY | PLAIN), ({ fd }) =>
      copyFile(pathOfOpen(fd, source), path, COPYFILE_EXCL | COPYFILE_FICLONE),
    );
    await withHandle(open(path, O_WRONLY | PLAIN | (typeof change === "number" ? 0 : O_APPEND)), async (handle) => {
      await (typeof change === "number" ? handle.truncate(change) : writeFile(handle, change.read()));
      setOwnership(handle.fd, ownership);
      await handle.sync();
    });
  },

  async setFolderOwnership(path: string, ownership: Ownership): Promise<void> {
    ifSupported(() => withOpen(openSync(path, O_RDONLY | PLAIN), (descriptor) => setOwnership(descriptor, ownership)));
  },

  link: (path: string, target: string): Promise<void> => symlink(target, path),
  makeFolder: (path: string): Promise<void> => explainBadName(path, mkdir(path)),
  /** @param isQuick Whether both files are small and on a local disk. No editor's save can then slip in while it is queued. */
  rename: (from: string, to: string, isQuick = false): Promise<void> =>
    explainBadName(
      to,
      retryIfBusy(to, () => (isQuick ? renameNow(from, to) : rename(from, to))),
      from,
    ),
  remove: (path: string): Promise<void> => retryIfBusy(path, () => unlink(path)),
  removeFolder: (path: string): Promise<void> => retryIfBusy(path, () => rmdir(path)),

  /** Flushes a file or a folder, if it is still there. */
  async flush(path: string): Promise<void> {
    try {
      await withHandle(open(path, isWindows ? O_WRONLY : O_RDONLY | PLAIN), (handle) => handle.sync());
    } catch (error) {
      if (!isMissing(error) && !["ELOOP", "ENXIO"].includes(systemCode(error) ?? "")) unlessUnsupported(error);
    }
  },
};

/** One less than Node's thread pool, which leaves a thread to reads. */
const WRITES_AT_ONCE = 3;

/** After a failure it starts no more work, and throws only once the rest has ended, so a rollback races no write. */
export async function fewAtOnce<T>(items: Iterable<T>, work: (item: T) => Promise<void>): Promise<void> {
  const [first, ...others] = items;
  if (others.length === 0) return first === undefined ? undefined : work(first);
  const failures: unknown[] = [];
  const attempt = (item: T): unknown =>
    failures.length > 0 || work(item).catch((error: unknown) => failures.push(error));
  await pMap([first as T, ...others], attempt, { concurrency: WRITES_AT_ONCE });
  if (failures.length > 0) throw failures[0];
}
