import { lstat, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { walk, type WalkedEntry } from "../../base/host-files.js";
import { LIMITS } from "../../base/limits.js";
import { ancestorsOf, lineage, parentOf } from "../../base/paths.js";
import type { Store } from "../../base/store/store.js";
import { unlessMissing } from "../../base/system-errors.js";
import { type Matcher, matcherFor } from "../../files/workspace/globs.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { Repository } from "../../git/repository.js";
import { isInPackageFolder } from "../sandbox/closed-entries.js";
import { type PackageSet, PackageSets, isLockfile } from "./package-sets.js";
import { mirror, type MirrorOptions } from "./mirror.js";

export interface LenderParts {
  readonly workspace: Workspace;
  readonly store: Store;
  readonly settings: { readonly lentPaths: readonly string[]; readonly unlentPaths: readonly string[] };
}

/** A file or folder that git does not hold, and that a check or a worktree borrows. */
export interface Loan {
  readonly name: string;
  readonly source: string;
  readonly isFolder: boolean;
  /** Whether it is lent at any size: installed packages, a submodule, or what the operator names. */
  readonly isNeeded: boolean;
}

export interface Offer {
  readonly loans: readonly Loan[];
  readonly unlent: readonly string[];
  /** The packages that go with the commit's lockfiles. Without any, the project's are lent, and may be stale. */
  readonly packageSet: PackageSet | undefined;
  readonly changesLockfile: boolean;
}

const PACKAGES =
  /(^|\/)(node_modules|\.?venv|vendor|bower_components|Pods|\.yarn|\.pnp\.[cm]?js|\.bundle|\.pixi|\.tox)(\/|$)/;
export const isPackages = (name: string): boolean => PACKAGES.test(name);

/** Decides which ignored files of the project's folder a checkout of it gets, and copies them. */
export class Lender {
  /** Whether the operator lends a path, even a secret one. */
  readonly isNamed: Matcher;
  readonly packageSets: PackageSets;
  private readonly isUnlent: Matcher;

  constructor(private readonly parts: LenderParts) {
    const { settings, store } = parts;
    this.isNamed = matcherFor(settings.lentPaths, { anyDepth: true });
    this.isUnlent = matcherFor(settings.unlentPaths, { anyDepth: true });
    this.packageSets = new PackageSets(store);
  }

  /** Whether a build or an install makes it again. */
  isDerived(name: string): boolean {
    return PACKAGES.test(name) || this.isUnlent(name);
  }

  /** What a checkout of a commit may borrow, where the project's folder is at `tip`. */
  async offer(repository: Repository, tip: string | null, commit: string): Promise<Offer> {
    const [ignored, submodules, added, packageSet] = await Promise.all([
      repository.ignoredEntries(),
      repository.submodules(),
      repository.changedFiles(tip, commit),
      this.packageSets.find(repository, tip, commit),
    ]);
    const installed = packageSet?.names ?? [];
    const tracked = new Set(added.flatMap(({ path }) => lineage(path)));
    const loans: Loan[] = [];
    const unlent: string[] = [];
    for (const name of new Set([...installed, ...submodules, ...ignored.filter((entry) => !tracked.has(entry))])) {
      const source =
        packageSet && installed.includes(name)
          ? this.packageSets.pathOf(packageSet, name)
          : join(this.parts.workspace.root, name);
      const isNeeded =
        PACKAGES.test(name) || this.isNamed(name) || installed.includes(name) || submodules.includes(name);
      if (name.startsWith("../") && !isNeeded) continue;
      const isFolder = (await unlessMissing(lstat(source)))?.isDirectory() ?? false;
      const isWithheld = submodules.includes(name) ? this.isClosed(name) : this.withholds(name);
      if (!isWithheld && (isNeeded || (await isSmall(source, isFolder))))
        loans.push({ name, source, isFolder, isNeeded });
      else unlent.push(name);
    }
    return { loans, unlent, packageSet, changesLockfile: added.some(({ path }) => isLockfile(path)) };
  }

  /** Copies loans into a checkout's root. Absolute paths in them then lead there, if the options say so. */
  async copy(loans: readonly Loan[], root: string, options: MirrorOptions): Promise<void> {
    const skips = (name: string): boolean => options.skips(name) || this.isClosed(name);
    for (const { name, source } of loans) {
      if (await makeRoomFor(root, name)) await mirror(source, join(root, name), name, { ...options, skips });
    }
  }

  withholds(name: string): boolean {
    // Packages count as such also within a folder that is named like build output.
    const isOutput = this.isUnlent(name) && !(PACKAGES.test(name) && this.isUnlent(parentOf(name)));
    return this.isClosed(name) || (isOutput && !this.isNamed(name));
  }

  /** Installed packages hold certificates and test keys that they need. */
  private isClosed(name: string): boolean {
    const closure = isInPackageFolder(name) ? undefined : this.parts.workspace.protection.closureOf(name);
    return closure === "git" || (closure !== undefined && !this.isNamed(name));
  }
}

/** Makes the folders above a name. False if the commit has a file or a link in their place, which may lead anywhere. */
export async function makeRoomFor(root: string, name: string): Promise<boolean> {
  for (const folder of ancestorsOf(name)) {
    const stats = await unlessMissing(lstat(join(root, folder)));
    if (stats === undefined) await mkdir(join(root, folder));
    else if (!stats.isDirectory()) return false;
  }
  return true;
}

async function isSmall(source: string, isFolder: boolean): Promise<boolean> {
  const files = isFolder ? [] : [source];
  const visit = ({ hostPath }: WalkedEntry): boolean => files.push(hostPath) <= LIMITS.lentFiles;
  if (isFolder) await walk(source, { visit, onUnlisted: () => {} });
  if (files.length > LIMITS.lentFiles) return false;
  const sizes = await Promise.all(files.map(async (file) => (await lstat(file).catch(() => undefined))?.size ?? 0));
  return sizes.reduce((total, size) => total + size, 0) <= LIMITS.lentBytes;
}
