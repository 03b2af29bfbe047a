import { createHash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { BatonError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { pace } from "../../base/pace.js";
import { explainSystemError } from "../../base/system-errors.js";
import { showName } from "../../base/wording.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import { notFound } from "../workspace/not-found.js";
import { openFile, readIfSmall } from "../workspace/open-file.js";
import type { Workspace } from "../workspace/workspace.js";

/** A file's content, in memory or on disk. Whatever reads through it works at any size. */
export interface Bytes {
  readonly size: number;
  /** Present when all of it is in memory. */
  readonly whole?: Buffer;
  /** Shorter than asked only at the end. */
  read(start: number, length: number): Buffer | Promise<Buffer>;
}

/** Up to here, one read of everything is quicker than several of parts. */
const KEPT_WHOLE = 2 * 1024 * 1024;
const CHUNK_BYTES = 512 * 1024;

export function inMemory(whole: Buffer): Bytes {
  return { size: whole.length, whole, read: (start, length) => whole.subarray(start, start + length) };
}

async function readRange(handle: FileHandle, start: number, length: number): Promise<Buffer> {
  const buffer = Buffer.allocUnsafeSlow(Math.max(0, length));
  let filled = 0;
  while (filled < length) {
    const { bytesRead } = await handle.read(buffer, filled, length - filled, start + filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return buffer.subarray(0, filled);
}

/** Keeps a file open while `use` runs. A file that grows meanwhile is seen at the size that it had at first. */
export async function withBytes<T>(
  workspace: Workspace,
  path: CheckedPath,
  use: (bytes: Bytes) => Promise<T>,
): Promise<T> {
  const small = readIfSmall(path);
  if (small !== undefined) return use(inMemory(small));
  const { handle, stats } = await openFile(path).catch(async (error: unknown) => {
    throw error instanceof BatonError && error.code === "NOT_FOUND" ? await notFound(workspace, path) : error;
  });
  const { size } = stats;
  try {
    if (size <= KEPT_WHOLE) return await use(inMemory(await readRange(handle, 0, size)));
    return await use({ size, read: (start, length) => readRange(handle, start, Math.min(length, size - start)) });
  } catch (error) {
    throw explainSystemError(error, `read ${showName(path.relative)}`);
  } finally {
    // Nothing was written, so the reply has no reason to wait for this.
    handle.close().catch(() => {});
  }
}

/** Visits a range piece by piece, letting other calls run in between, until the visitor returns a value. */
export async function scan<T>(
  bytes: Bytes,
  range: { readonly from: number; readonly to?: number; readonly overlap?: number; readonly signal: AbortSignal },
  visit: (chunk: Buffer, offset: number) => T | undefined,
): Promise<T | undefined> {
  const { from, to = bytes.size, overlap = 0, signal } = range;
  for (let offset = from; offset < to; offset += CHUNK_BYTES) {
    if (offset > from) await pace(signal);
    const result = visit(await bytes.read(offset, Math.min(CHUNK_BYTES + overlap, to - offset)), offset);
    if (result !== undefined) return result;
  }
  return undefined;
}

export async function checksumOf(bytes: Bytes, signal: AbortSignal): Promise<string> {
  if (bytes.whole && bytes.size <= CHUNK_BYTES) return sha256(bytes.whole);
  const hash = createHash("sha256");
  await scan(bytes, { from: 0, signal }, (chunk) => void hash.update(chunk));
  return hash.digest("hex");
}
