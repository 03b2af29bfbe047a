import { walk, type WalkOptions } from "../../base/host-files.js";
import { childName } from "../../base/paths.js";
import { isMissing } from "../../base/system-errors.js";
import type { Mount } from "../../files/workspace/checked-path.js";
import { matcherFor } from "../../files/workspace/globs.js";
import type { Protection } from "../../files/workspace/protection.js";
import type { Listings } from "./listings.js";

export interface ClosedEntry extends ScannedPath {
  readonly isFolder: boolean;
  readonly isLink: boolean;
  /** Git's own files stay readable. All others are hidden. */
  readonly isGit: boolean;
}

export interface GitEntries {
  /** Read-only to every program that starts from now on. */
  readonly guarded: string[];
  /** Never read-only, since a package must stay free to be replaced. */
  readonly inPackages: string[];
}

/** Installed packages hold public certificates and test keys that they need, and a covered file cannot be removed. */
const PACKAGE_FOLDER = /^(node_modules|site-packages)$/;
const NAMES_PACKAGE_FOLDER = /node_modules|site-packages/i;

export const isInPackageFolder = (name: string): boolean => name.split("/").some((part) => PACKAGE_FOLDER.test(part));

interface MountScan {
  readonly closed: ClosedEntry[];
  readonly packageFolders: ScannedPath[];
}

interface ScannedPath {
  readonly real: string;
  readonly relative: string;
}

/**
 * The entries of a mount that the file tools may not open, ignored or not, except links, which cannot be covered. In an
 * installed package only a protected path counts, and only if its glob names the package folder.
 */
export async function findClosedEntries(
  mount: Mount,
  protection: Protection,
  protectedPaths: readonly string[],
  listings?: Listings,
): Promise<ClosedEntry[]> {
  const { closed, packageFolders } = await scanMount(mount, protection, listings);
  const globs = protectedPaths.filter((glob) => NAMES_PACKAGE_FOLDER.test(glob));
  const isNamed = matcherFor(globs, { anyDepth: true, ignoreCase: true });
  const inPackages = packageFolders.map(async (folder) => {
    const isDirectChild = ({ relative }: ScannedPath): boolean => !relative.includes("/", folder.relative.length + 1);
    return closedBelow(folder, (entry, isFolder) => {
      // A file that lies beside the packages belongs to none of them.
      const isStray = !isFolder && isDirectChild(entry) && protection.closureOf(entry.relative) === "secret";
      return isStray || isNamed(entry.relative) ? "hidden" : globs.length > 0 ? "enter" : "pass";
    });
  });
  return [...closed, ...(await Promise.all(inPackages)).flat()].filter(({ isLink }) => !isLink);
}

/** The host path of every `.git` in a mount, be it a folder, a file or a link. */
export async function findGitEntries(mount: Mount, protection: Protection, withPackages: boolean): Promise<GitEntries> {
  const { closed, packageFolders } = await scanMount(mount, protection);
  const inPackages = (withPackages ? packageFolders : []).map((folder) =>
    closedBelow(folder, ({ relative }) => (relative.slice(-5).toLowerCase() === "/.git" ? "git" : "enter")),
  );
  const pathsOf = (entries: ClosedEntry[]): string[] => entries.filter(({ isGit }) => isGit).map(({ real }) => real);
  return { guarded: pathsOf(closed), inPackages: pathsOf((await Promise.all(inPackages)).flat()) };
}

async function scanMount({ real, name }: Mount, protection: Protection, listings?: Listings): Promise<MountScan> {
  const top = { real, relative: name || "." };
  if (isInPackageFolder(name)) return { closed: [], packageFolders: [top] };
  const packageFolders: ScannedPath[] = [];
  const classify: Classifier = (entry, isFolder, entryName) => {
    const closure = protection.closureOf(entry.relative, [entryName]);
    if (closure !== undefined) return closure === "temporary" ? "pass" : closure === "git" ? "git" : "hidden";
    if (!isFolder || !PACKAGE_FOLDER.test(entryName)) return "enter";
    packageFolders.push(entry);
    return "pass";
  };
  const list: WalkOptions["list"] =
    listings &&
    ((folder, relative) =>
      listings.of(folder, (entry) => {
        const path = childName(top.relative, childName(relative, entry.name));
        return entry.isDirectory() || protection.closureOf(path, [entry.name]) !== undefined;
      }));
  return { closed: await closedBelow(top, classify, true, list), packageFolders };
}

type Classifier = (entry: ScannedPath, isFolder: boolean, name: string) => "git" | "hidden" | "enter" | "pass";

async function closedBelow(
  top: ScannedPath,
  classify: Classifier,
  mustBeListed = false,
  list?: WalkOptions["list"],
): Promise<ClosedEntry[]> {
  const found: ClosedEntry[] = [];

  await walk(top.real, {
    list,
    visit({ dirent, hostPath: real, relative }) {
      const isFolder = dirent.isDirectory();
      const entry = { real, relative: childName(top.relative, relative) };
      const treatment = classify(entry, isFolder, dirent.name);
      if (treatment === "git" || treatment === "hidden") {
        found.push({ ...entry, isFolder, isLink: dirent.isSymbolicLink(), isGit: treatment === "git" });
      }
      return treatment === "enter";
    },
    onUnlisted(error, real) {
      if (real === top.real && mustBeListed) throw error;
      // A folder that cannot be listed may hold anything, and its files could still be opened by name.
      if (!isMissing(error)) found.push({ real, relative: top.relative, isFolder: true, isLink: false, isGit: false });
    },
  });
  return found;
}
