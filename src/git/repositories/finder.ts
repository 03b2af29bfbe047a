import { dirname, posix } from "node:path";
import { BatonError } from "../../base/errors.js";
import { isWithin, parentOf } from "../../base/paths.js";
import { runProgram } from "../../base/process/run-program.js";
import { listSome, showName } from "../../base/wording.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import { gitFailure } from "../running/failures.js";
import type { Scratch } from "../running/scratch.js";
import type { RootKind, Where } from "../types.js";
import { createRepository, makeStandIn } from "./creation.js";
import { FingerprintCache } from "./fingerprint-cache.js";
import { collectedRepositories, hasDotGit } from "./nested.js";
import { checkNoLinks } from "./planted.js";
import { examineSite, type Site, type SiteParts } from "./site.js";

/** A repository, and the part of it that the workspace shows. */
export interface Found {
  readonly kind: Exclude<RootKind, "repositories">;
  readonly site: Site;
  /** The workspace's name for that part. */
  readonly folder: string;
  /** Git's name for it, with a final `/`. Empty unless it is a subfolder. */
  readonly prefix: string;
}

type Root = Found | { readonly kind: "repositories"; readonly folders: readonly string[] };

/** Git would not track an empty folder, so these say nothing about whose the content is. */
const PLACEHOLDERS = [".gitkeep", ".keep", ".gitignore"];

/** Finds repositories by their `.git` alone. Git's own search would also adopt a bare one that an agent laid out. */
export class Finder {
  private readonly sites = new FingerprintCache<Site>();
  private standIn: Promise<string> | undefined;
  /** The enclosing repository that was seen to track the root. A later .gitignore cannot undo that. */
  private trackedBy: string | undefined;

  constructor(
    private readonly parts: SiteParts,
    private readonly scratch: Scratch,
    private readonly standInFolder: string,
  ) {}

  async root(): Promise<Root> {
    const { root } = this.parts.workspace;
    if (await hasDotGit(root)) return this.own(root, ".");

    const enclosing = await this.enclosing(root);
    if (enclosing !== undefined && (await this.tracks(enclosing))) return enclosing;
    const folders = await collectedRepositories(root);
    if (folders.length > 0) return { kind: "repositories", folders };
    if (enclosing !== undefined && !(await this.ignores(enclosing))) return enclosing;

    const standIn = await (this.standIn ??= makeStandIn(this.standInFolder, this.scratch));
    const site = await this.sites.get(standIn, () => examineSite(this.parts, root, standIn));
    return { kind: "none", site, folder: ".", prefix: "" };
  }

  async ensureRoot(): Promise<Root> {
    const root = await this.root();
    if (root.kind !== "none") return root;
    this.parts.workspace.demand(".", "write", "folder");
    await createRepository(root.site);
    return this.root();
  }

  /** @param workspace With the caller's rights. */
  async find(workspace: Workspace, { repo, path }: Where): Promise<Found> {
    if (repo === undefined) return this.holding(workspace, path);
    const named = await workspace.resolve(repo, "read", { kind: "folder" });
    const found = await this.holding(workspace, named);
    if (found.folder !== named.realRelative) {
      throw new BatonError(
        "INVALID_ARGUMENT",
        `${showName(named.relative)} is not the top folder of a repository.`,
        found.folder === "." ? "Leave repo out." : `Pass repo ${showName(found.folder)}.`,
      );
    }
    if (path === undefined || isWithin(found.folder, path.realRelative)) return found;
    throw new BatonError(
      "INVALID_ARGUMENT",
      `${showName(path.relative)} is not in the repository ${showName(found.folder)}.`,
      `Paths are relative to the root. Did you mean ${showName(posix.join(found.folder, path.relative))}?`,
    );
  }

  private async holding(workspace: Workspace, path: CheckedPath | undefined): Promise<Found> {
    if (path !== undefined) {
      for (let real = path.real, name = path.realRelative; name !== "."; name = parentOf(name)) {
        if (await hasDotGit(real)) return this.own(real, name);
        real = dirname(real);
      }
      if (path.mount.name !== "") {
        throw new BatonError("NOT_FOUND", `${showName(path.relative)} is in no repository.`, "Use history instead.");
      }
    }
    const root = await this.root();
    if (root.kind !== "repositories") return root;
    const visible = root.folders.filter((folder) => workspace.allows(folder, "read", "folder"));
    throw new BatonError(
      "INVALID_ARGUMENT",
      "The root is not a repository, but a folder of repositories.",
      `Name one with repo: ${listSome(visible.map(showName), 20) || "none is within this credential's paths"}.`,
    );
  }

  private site(top: string): Promise<Site> {
    return this.sites.get(top, () => examineSite(this.parts, top));
  }

  private async own(top: string, folder: string): Promise<Found> {
    const site = await this.site(top);
    if (site.mayBePlanted) await checkNoLinks(this.parts.workspace, top, site);
    return { kind: "repository", site, folder, prefix: "" };
  }

  private async enclosing(root: string): Promise<Found | undefined> {
    for (let below = root, top = dirname(root); top !== below; below = top, top = dirname(top)) {
      if (!(await hasDotGit(top))) continue;
      const prefix = `${segmentsBelow(top, root)?.join("/")}/`;
      const site = await this.site(top).catch((error: unknown) => {
        if (!(error instanceof BatonError)) throw error;
        const message = `The root lies within a repository that cannot be used. ${error.message}`;
        throw new BatonError(
          error.code,
          message,
          `${error.suggestion} If the root is a project of its own, git init there will do.`,
        );
      });
      return { kind: "subfolder", site, folder: ".", prefix };
    }
    return undefined;
  }

  private async tracks({ site, prefix }: Found): Promise<boolean> {
    if (this.trackedBy === site.top) return true;
    const others = PLACEHOLDERS.map((name) => `:(literal,exclude)${prefix}${name}`);
    const isTracked = await prints(site, ["ls-files", "--", `:(literal)${prefix}`, ...others]);
    if (isTracked) this.trackedBy = site.top;
    return isTracked;
  }

  private ignores({ site, prefix }: Found): Promise<boolean> {
    return prints(site, ["check-ignore", "--no-index", "--", `./${prefix}any-new-file`]);
  }
}

async function prints({ installation, top, environment }: Site, args: readonly string[]): Promise<boolean> {
  const completed = await runProgram(installation.git, args, { cwd: top, environment, maxOutputBytes: 1 });
  if (completed.stdout.length > 0) return true;
  if (completed.exitCode === 0 || completed.exitCode === 1) return false;
  throw gitFailure(args[0] ?? "", completed, [top]);
}
