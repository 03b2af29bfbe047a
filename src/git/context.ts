import { createHash, type Hash } from "node:crypto";
import { posix } from "node:path";
import type { LRUCache } from "lru-cache";
import type { Call } from "../base/caller.js";
import type { Log } from "../base/log.js";
import { childName } from "../base/paths.js";
import type { Environment } from "../base/process/environment.js";
import type { PathHistory } from "../files/changes/history/path-history.js";
import type { Workspace } from "../files/workspace/workspace.js";
import type { KnownAuthors } from "./authorship/known-authors.js";
import type { RepositoryLocation } from "./repositories/finder.js";
import type { RepositoryInfo } from "./repositories/info.js";
import { GitRunner } from "./running/runner.js";
import type { Override } from "./running/safeguards.js";
import type { TempFolders } from "./running/temp-folders.js";
import type { CommitHook } from "./types.js";

/** The kinds of work in a repository that are recovered after a crash. Each one's data names the repository's `folder`. */
export const INDEX_INTENT = "git-index";
export const MOVE_INTENT = "git-move";

/** What all calls in one workspace share. */
export interface ContextDependencies {
  readonly pathHistory: PathHistory;
  readonly journalPosition: () => number;
  readonly knownAuthors: LRUCache<string, KnownAuthors>;
  readonly tempFolders: TempFolders;
  readonly commitHooks: CommitHook[];
  /** Tells this workspace's locks from those of another Baton in the same repository. */
  readonly identity: string;
  readonly defaultEncoding: string | undefined;
  readonly log: Log;
}

/** A repository as one call sees it. It runs git there, and translates between git's names and the workspace's. */
export class GitContext extends GitRunner {
  readonly info: RepositoryInfo;
  /** Further names that refs may use, each for a commit. */
  readonly aliases = new Map<string, string>();

  constructor(
    readonly location: RepositoryLocation,
    /** With the caller's rights. */
    readonly workspace: Workspace,
    readonly call: Call,
    readonly dependencies: ContextDependencies,
  ) {
    super(location.info.setup, call.signal, [workspace.root, location.info.top]);
    this.info = location.info;
  }

  /** Undefined for a file that the workspace does not show. */
  nameOf(gitPath: string): string | undefined {
    const { folder, prefix } = this.location;
    if (!gitPath.startsWith(prefix)) return undefined;
    const name = childName(folder, gitPath.slice(prefix.length));
    const { mounts } = this.workspace;
    const isBehindMount = folder === "." && mounts.mountOf(name) !== mounts.root;
    return isBehindMount ? undefined : name;
  }

  /** Like `nameOf`, but a file beside a served subfolder gets a name that starts with `../`. */
  relativeName(gitPath: string): string {
    return childName(this.location.folder, posix.relative(`/${this.location.prefix}`, `/${gitPath}`));
  }

  gitPath(name: string): string {
    const { folder, prefix } = this.location;
    if (name === folder) return prefix;
    return prefix + (folder === "." ? name : name.slice(folder.length + 1));
  }

  /** The last arguments of a command that is to see only these files and folders, or by default all that is shown. */
  only(...names: readonly string[]): string[] {
    const paths = (names.length === 0 ? [this.location.folder] : names).map((name) => this.gitPath(name));
    return paths.includes("") ? ["--"] : ["--", ...paths.map((path) => `:(literal)${path}`)];
  }

  /** The input of a command that takes these files with `-z --stdin`. */
  inputOf(names: readonly string[]): string {
    return names.map((name) => `${this.gitPath(name)}\0`).join("");
  }

  /** Starts the hash that git would give an object. Its content is still to be added. */
  objectHash(type: "blob" | "tree", size: number): Hash {
    return createHash(this.info.config.get("extensions.objectformat") ?? "sha1").update(`${type} ${size}\0`);
  }

  blobId(content: string | Buffer): string {
    return this.objectHash("blob", Buffer.byteLength(content)).update(content).digest("hex");
  }

  get emptyTree(): string {
    return this.objectHash("tree", 0).digest("hex");
  }

  /** Undefined for a blob that is missing, or larger than `maxOutputBytes`. */
  async readBlob(object: string, maxOutputBytes: number): Promise<Buffer | undefined> {
    const { stdout, truncated, exitCode } = await this.attemptBytes(["cat-file", "blob", object], { maxOutputBytes });
    return truncated || exitCode !== 0 ? undefined : stdout;
  }

  /** Runs git on the repository's objects and settings, but with other files. Its commands end with the server. */
  elsewhere(folder: string, variables: Environment, overrides: readonly Override[]): GitRunner {
    const { setup } = this.info;
    const environment = { ...setup.environment, ...variables, GIT_WORK_TREE: folder };
    const moved = {
      ...setup,
      cwd: folder,
      environment,
      overrides: [...setup.overrides, ...overrides],
      ownProcessGroup: true,
    };
    return new GitRunner(moved, this.call.signal, [folder, this.info.top]);
  }

  /** The same context for steps that must not be cut short, whether the caller leaves or the owner presses Ctrl-C. */
  unstoppable(): GitContext {
    const info = { ...this.info, setup: { ...this.info.setup, ownProcessGroup: true } };
    const call = { ...this.call, signal: new AbortController().signal };
    return new GitContext({ ...this.location, info }, this.workspace, call, this.dependencies);
  }
}
