import type { Dirent, PathLike } from "node:fs";
import { access, chmod, lstat, readdir, rmdir, unlink } from "node:fs/promises";
import { join, sep } from "node:path";
import pMap from "p-map";
import { childName } from "./paths.js";
import { unlessMissing } from "./system-errors.js";

export function exists(hostPath: string): Promise<boolean> {
  return access(hostPath).then(
    () => true,
    () => false,
  );
}

export interface WalkedEntry {
  readonly dirent: Dirent;
  readonly hostPath: string;
  /** Its name below the top of the walk, with `/`. */
  readonly relative: string;
}

export interface WalkOptions {
  /** Sees every entry as it is found. Returning false keeps the walk out of a folder. */
  readonly visit: (entry: WalkedEntry) => boolean | void;
  /** Lets the walk go on past a folder that cannot be listed. */
  readonly onUnlisted?: (error: unknown, hostPath: string) => void;
  /** Takes the place of `readdir`, as for a cache. */
  readonly list?: ((hostPath: string, relative: string) => Promise<Dirent[]>) | undefined;
}

/** Walks a folder of the host in no fixed order, and follows no link. It knows nothing of rights or ignore files. */
export async function walk(top: string, { visit, onUnlisted, list }: WalkOptions): Promise<void> {
  async function enter(folder: string, name: string): Promise<void> {
    const dirents = await (list?.(folder, name) ?? readdir(folder, { withFileTypes: true })).catch((error: unknown) => {
      if (onUnlisted === undefined) throw error;
      onUnlisted(error, folder);
      return [];
    });
    // `join` for each entry would be a large part of the walk's time.
    const prefix = join(folder, sep);
    const folders = dirents
      .map((dirent) => ({ dirent, hostPath: prefix + dirent.name, relative: childName(name, dirent.name) }))
      .filter((entry) => visit(entry) !== false && entry.dirent.isDirectory());
    await Promise.all(folders.map(({ hostPath, relative }) => enter(hostPath, relative)));
  }
  await enter(top, ".");
}

/** All but the folders below a folder of the host. */
export async function filesBelow(top: string): Promise<WalkedEntry[]> {
  const entries: WalkedEntry[] = [];
  await walk(top, { visit: (entry) => void entries.push(entry) });
  return entries.filter(({ dirent }) => !dirent.isDirectory());
}

/** The files at or below a name in a folder that were made or changed after a time, as names in that folder. */
export async function writtenSince(top: string, name: string, time: number): Promise<string[]> {
  const isFolder = (await lstat(join(top, name))).isDirectory();
  const files = isFolder
    ? (await filesBelow(join(top, name))).map(({ relative }) => childName(name, relative))
    : [name];
  const isNew = await pMap(files, async (file) => Math.floor((await lstat(join(top, file))).ctimeMs) > time, {
    concurrency: 16,
  });
  return files.filter((_, position) => isNew[position]);
}

/** Lets its owner delete and move a folder's entries. Some tools, such as Go, make their folders read-only. */
export function makeWritable(folder: PathLike): Promise<void> {
  // What the caller does next fails with a better error.
  return chmod(folder, 0o700).catch(() => {});
}

/**
 * Deletes a folder one entry at a time. `rm` would queue them all at once, ahead of every other use of the disk, and fails
 * at a read-only folder. No link is followed, and another process may be deleting the folder too. If something cannot be
 * deleted, it throws once the rest has gone.
 */
export async function removeGently(top: string, signal: AbortSignal): Promise<void> {
  let failure: unknown;
  // Paths are bytes, since a name need not be UTF-8.
  async function remove(path: Buffer, isFolder: boolean): Promise<void> {
    if (!isFolder) return unlink(path);
    await makeWritable(path);
    for (const entry of await readdir(path, { withFileTypes: true, encoding: "buffer" })) {
      signal.throwIfAborted();
      const child = Buffer.concat([path, Buffer.from(sep), entry.name]);
      await unlessMissing(remove(child, entry.isDirectory())).catch((error: unknown) => (failure ??= error));
    }
    await rmdir(path);
  }
  const stats = await unlessMissing(lstat(top));
  if (stats === undefined) return;
  await unlessMissing(remove(Buffer.from(top), stats.isDirectory())).catch((error: unknown) => {
    // The first failure is why the folder is not empty.
    throw failure ?? error;
  });
}
