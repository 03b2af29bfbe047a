import { closeSync, constants, fstatSync, openSync, readlinkSync, readSync, realpathSync, type Stats } from "node:fs";
import { type FileHandle, lstat, open, realpath } from "node:fs/promises";
import { BatonError, invalid } from "../../base/errors.js";
import { explainSystemError, systemCode, unlessMissing } from "../../base/system-errors.js";
import { showName } from "../../base/wording.js";
import type { CheckedPath } from "./checked-path.js";

export interface OpenFile {
  /** The caller closes it. */
  readonly handle: FileHandle;
  readonly stats: Stats;
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer. Windows has none of these flags and needs none.
export const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW | constants.O_NOCTTY;

const SYNC_READ_BYTES = 128 * 1024;

/** On a FUSE disk, opening a file at the moment that a rename replaces it fails as if there were none. */
export async function openForReading(real: string, retries = 20): Promise<FileHandle> {
  try {
    return await open(real, READ_FLAGS);
  } catch (error) {
    if (retries === 0 || systemCode(error) !== "ENOENT" || !(await unlessMissing(lstat(real)))) throw error;
    return openForReading(real, retries - 1);
  }
}

/** Opens a regular file for reading, and checks again that it is the one whose path was checked. */
export async function openFile(path: CheckedPath): Promise<OpenFile> {
  let handle: FileHandle | undefined;
  try {
    handle = await openForReading(path.real);
    const stats = await handle.stat();
    if (!(kernelSeesAt(handle.fd, path.real) ?? (await realpath(path.real)) === path.real)) throw moved(path);
    if (stats.isDirectory())
      throw invalid(`${showName(path.relative)} is a folder.`, "Use list_files to see what it holds.");
    if (!stats.isFile()) throw notRegular(path.relative);
    return { handle, stats };
  } catch (error) {
    await handle?.close();
    if (systemCode(error) === "ENXIO") throw notRegular(path.relative);
    throw explainSystemError(error, `read ${showName(path.relative)}`);
  }
}

/** A whole file, or undefined when it is larger than `mostBytes`. */
export async function readUpTo(path: CheckedPath, mostBytes: number): Promise<Buffer | undefined> {
  const { handle, stats } = await openFile(path);
  try {
    return stats.size > mostBytes ? undefined : await handle.readFile();
  } finally {
    await handle.close();
  }
}

/**
 * Reads a small regular file on a local disk synchronously, with the checks of `openFile`. For any other file, and on
 * failure, it gives undefined, and the caller goes on to `openFile` for the content or the error.
 */
export function readIfSmall(path: CheckedPath): Buffer | undefined {
  if (!path.mount.isLocal) return undefined;
  try {
    return withOpen(openSync(path.real, READ_FLAGS), (descriptor) => readSmall(descriptor, path.real));
  } catch {
    return undefined;
  }
}

function readSmall(descriptor: number, real: string): Buffer | undefined {
  const stats = fstatSync(descriptor);
  if (!stats.isFile() || stats.size > SYNC_READ_BYTES) return undefined;
  if (!(kernelSeesAt(descriptor, real) ?? realpathSync.native(real) === real)) return undefined;
  const bytes = Buffer.allocUnsafeSlow(stats.size);
  return readSync(descriptor, bytes, 0, bytes.length, 0) === bytes.length ? bytes : undefined;
}

/** Runs synchronous work on a descriptor, and then closes it. */
export function withOpen<T>(descriptor: number, work: (descriptor: number) => T): T {
  try {
    return work(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Another process may have put a link in place of a folder on the way since the path was checked. Undefined on a
 * system that does not tell where an open file is.
 */
function kernelSeesAt(descriptor: number, real: string): boolean | undefined {
  if (process.platform !== "linux") return undefined;
  try {
    // The kernel answers from memory. A file that an edit has just replaced is still the right one to read.
    const opened = readlinkSync(`/proc/self/fd/${descriptor}`);
    return opened === real || opened === `${real} (deleted)`;
  } catch {
    return undefined;
  }
}

function moved(path: CheckedPath): BatonError {
  return new BatonError("CONFLICT", `${showName(path.relative)} moved while it was being opened.`, "Try again.", {
    retryable: true,
  });
}

export function notRegular(name: string): BatonError {
  const message = `${showName(name)} is a pipe, socket or device, not a file.`;
  return new BatonError("NOT_TEXT", message, "Choose a regular file.");
}
