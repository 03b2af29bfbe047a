import { isUtf8 } from "node:buffer";
import { constants, type Stats } from "node:fs";
import {
  access,
  copyFile,
  lstat,
  mkdir,
  readdir,
  readFile,
  readlink,
  rm,
  stat,
  symlink,
  utimes,
  writeFile,
} from "node:fs/promises";
import { join } from "node:path";
import pMap from "p-map";
import { childName } from "../../base/paths.js";
import { systemCode, unlessMissing } from "../../base/system-errors.js";

export interface MirrorOptions {
  /** Whether an entry is left out, by its workspace name. */
  readonly skips: (name: string) => boolean;
  /** Rewrites the absolute paths in links, and in the files of installed packages that hold some. */
  readonly relocate: (text: string) => string;
  readonly signal: AbortSignal;
}

/** Launchers, and what ties a Python environment to its folder and to editable installs. */
const HOLDS_PATHS = /(\.pth|\.egg-link|\/pyvenv\.cfg|\/__editable__[^/]*\.py|\/(\.?bin|Scripts)\/[^/]+)$/;
const LARGEST_LAUNCHER = 1024 * 1024;
const AT_ONCE = 8;

/**
 * Makes `target` a copy of `source`, writing only what differs. Files are cloned where the disk can, and never linked:
 * `npm ci` through a link would empty the original. What the server may not read, such as a database's folder, is left out.
 */
export async function mirror(source: string, target: string, name: string, options: MirrorOptions): Promise<void> {
  try {
    await mirrorEntry(source, target, name, options);
  } catch (error) {
    if ((await access(source, constants.R_OK).catch(systemCode)) !== "EACCES") throw error;
    await rm(target, { recursive: true, force: true });
  }
}

async function mirrorEntry(source: string, target: string, name: string, options: MirrorOptions): Promise<void> {
  options.signal.throwIfAborted();
  const [from, to] = await Promise.all([
    options.skips(name) ? undefined : unlessMissing(lstat(source)),
    unlessMissing(lstat(target)),
  ]);
  const holdsPaths = from !== undefined && from.size <= LARGEST_LAUNCHER && HOLDS_PATHS.test(name);
  if (from?.isFile() && to?.isFile() && !holdsPaths && isCopyOf(from, to)) return;
  const keepsFolder = from?.isDirectory() && to?.isDirectory();
  if (to !== undefined && !keepsFolder) await rm(target, { recursive: true, force: true });
  if (from?.isDirectory()) {
    if (!keepsFolder) await mkdir(target);
    const entries = new Set([...((await unlessMissing(readdir(source))) ?? []), ...(await readdir(target))]);
    const copy = (entry: string): Promise<void> =>
      mirror(join(source, entry), join(target, entry), childName(name, entry), options);
    await pMap(entries, copy, { concurrency: AT_ONCE });
  } else if (from?.isSymbolicLink()) {
    // Windows lets anyone make a junction, which can only lead to a folder.
    const isToFile = (await stat(source).catch(() => undefined))?.isFile();
    await symlink(options.relocate(await readlink(source)), target, isToFile ? "file" : "junction");
  } else if (from?.isFile()) {
    const bytes = holdsPaths ? await readFile(source) : undefined;
    if (bytes !== undefined && isUtf8(bytes))
      await writeFile(target, options.relocate(bytes.toString()), { mode: from.mode });
    else await copyFile(source, target, constants.COPYFILE_FICLONE);
    await utimes(target, from.atime, from.mtime);
  }
}

/** Package managers may give every file one time of modification, so the original must also be older than the copy. */
function isCopyOf(from: Stats, to: Stats): boolean {
  return (
    from.size === to.size &&
    from.mode === to.mode &&
    Math.abs(from.mtimeMs - to.mtimeMs) <= 1 &&
    from.ctimeMs < to.ctimeMs
  );
}
