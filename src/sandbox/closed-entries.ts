import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { isMissing } from "../base/system-errors.js";
import { childName, type Mount } from "../workspace/checked-path.js";
import type { Protection } from "../workspace/protection.js";

export interface ClosedEntry {
  readonly real: string;
  readonly isFolder: boolean;
  readonly isLink: boolean;
  /** Git's own files stay readable. All others are hidden. */
  readonly isGit: boolean;
}

/** Installed packages hold public certificates and test keys that they need, and must stay free to be replaced. */
const PACKAGE_FOLDERS = new Set(["node_modules", "site-packages"]);

/** All in one served folder that the file tools may not open, ignored by git or not. A link cannot be covered. */
export async function findClosedEntries(mount: Mount, protection: Protection): Promise<ClosedEntry[]> {
  return (await walk(mount, protection)).filter(({ isLink }) => !isLink);
}

/** The host path of every `.git` in one served folder, be it a folder, a file or a link. */
export async function findGitEntries(mount: Mount, protection: Protection): Promise<string[]> {
  return (await walk(mount, protection)).filter(({ isGit }) => isGit).map(({ real }) => real);
}

async function walk(mount: Mount, protection: Protection): Promise<ClosedEntry[]> {
  const found: ClosedEntry[] = [];

  async function visit(folder: string, name: string): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
      if (folder === mount.real) throw error;
      // What cannot be listed may hold anything, and its files could still be opened by name.
      if (!isMissing(error)) found.push({ real: folder, isFolder: true, isLink: false, isGit: false });
      return [];
    });
    const below: Promise<void>[] = [];
    for (const entry of entries) {
      const relative = childName(name, entry.name);
      const closure = protection.closureOf(relative);
      const isFolder = entry.isDirectory();
      if (closure === undefined) {
        if (isFolder && !PACKAGE_FOLDERS.has(entry.name)) below.push(visit(join(folder, entry.name), relative));
      } else if (closure !== "temporary") {
        found.push({
          real: join(folder, entry.name),
          isFolder,
          isLink: entry.isSymbolicLink(),
          isGit: closure === "git",
        });
      }
    }
    await Promise.all(below);
  }

  await visit(mount.real, mount.name || ".");
  return found;
}
