import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { exists } from "../../base/host-files.js";
import type { Store } from "../../base/store/store.js";
import type { Repository } from "../../git/repository.js";
import { relocate } from "../sandbox/relocation.js";
import { mirror } from "./mirror.js";

/** Packages that go with the lockfiles of a commit. With no slot, they are those in the project's own folder. */
export interface PackageSet {
  readonly commit: string;
  readonly slot?: number;
  readonly names: readonly string[];
}

const KEY = "checks.installations";
const LOCKFILE =
  /(^|\/)([^/]+\.lockb?|[^/]+-lock\.(json|yaml)|npm-shrinkwrap\.json|requirements[^/]*\.txt|go\.sum|pom\.xml|build\.gradle(\.kts)?)$/;

export const isLockfile = (name: string): boolean => LOCKFILE.test(name);

function lockfilesDiffer(repository: Repository, one: string | null, other: string): Promise<boolean> {
  // A commit that never landed may have been pruned. Its lockfiles then count as different.
  return repository.changedFiles(one, other).then(
    (files) => files.some(({ path }) => isLockfile(path)),
    () => true,
  );
}

/**
 * The packages that were installed for a changed lockfile, kept apart from the project's own. There are two slots, so
 * that a task which does not land never costs the branch its packages.
 */
export class PackageSets {
  constructor(private readonly store: Store) {}

  /** The project's own packages are taken to go with the tip at which this is first asked. */
  async find(repository: Repository, tip: string | null, commit: string): Promise<PackageSet | undefined> {
    this.store.ensureMetadata(KEY, () => JSON.stringify([{ commit: tip ?? commit, names: [] }]));
    for (const packageSet of this.all()) {
      const isDeleted = packageSet.slot !== undefined && !(await exists(this.pathOf(packageSet, "")));
      if (!isDeleted && !(await lockfilesDiffer(repository, packageSet.commit, commit))) return packageSet;
    }
    return undefined;
  }

  pathOf({ slot }: Pick<PackageSet, "slot">, name: string): string {
    return join(this.store.folder, "packages", String(slot), encodeURIComponent(name));
  }

  /** Copies packages out of a checkout, with their absolute paths turned to the project's folder. */
  async keep(
    repository: Repository,
    tip: string | null,
    commit: string,
    from: InstalledPackages,
    signal: AbortSignal,
  ): Promise<void> {
    const slot = tip !== null && (await this.find(repository, tip, tip))?.slot === 0 ? 1 : 0;
    const others = this.all().filter((packageSet) => packageSet.slot !== slot);
    // The slot is unlisted while it is rewritten, so that a crash cannot leave half of its packages in use.
    this.store.setMetadata(KEY, JSON.stringify(others));
    await mkdir(this.pathOf({ slot }, ""), { recursive: true });
    const options = {
      skips: () => false,
      relocate: (text: string) => relocate(text, [from.top], repository.top),
      signal,
    };
    for (const name of from.names) await mirror(join(from.root, name), this.pathOf({ slot }, name), name, options);
    this.store.setMetadata(KEY, JSON.stringify([{ commit, slot, names: from.names }, ...others]));
  }

  private all(): PackageSet[] {
    return JSON.parse(this.store.metadata(KEY) ?? "[]") as PackageSet[];
  }
}

/** Packages in a checkout, by their names below its `root`. */
export interface InstalledPackages {
  readonly top: string;
  readonly root: string;
  readonly names: readonly string[];
}
