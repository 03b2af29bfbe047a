import { join } from "node:path";
import * as z from "zod";
import { type Call, OWNER } from "../base/caller.js";
import { MINUTE } from "../base/clock.js";
import { sha256, shortHash } from "../base/hash.js";
import type { Log } from "../base/log.js";
import type { Environment } from "../base/process/environment.js";
import type { Store } from "../base/store/store.js";
import type { Changes, Version } from "../files/changes/changes.js";
import type { CheckedPath } from "../files/workspace/checked-path.js";
import type { Workspace } from "../files/workspace/workspace.js";
import { Checkout, type Surroundings } from "./checkout.js";
import { INDEX_INTENT, settleIndex } from "./commits/index-lock.js";
import { committedAmong } from "./content/archive.js";
import type { DiffPage } from "./diffs/page.js";
import { fillTwoFiles } from "./diffs/two-files.js";
import { Finder } from "./repositories/finder.js";
import type { Repository } from "./repository.js";
import { findInstallation, gitUnavailable } from "./running/installation.js";
import { Scratch } from "./running/scratch.js";
import type { CommitHook, RootKind, Where } from "./types.js";

export interface GitParts {
  readonly settings: {
    readonly hostEnvironment: Environment;
    readonly toolsets: readonly string[];
    readonly gitFilters: readonly string[];
    readonly gitRemotes: readonly string[];
    readonly defaultEncoding: string | undefined;
  };
  readonly workspace: Workspace;
  readonly store: Store;
  readonly changes: Changes;
  readonly log: Log;
}

const RUN_COMMANDS = ["run", "code", "debug"];
const INTENT_DATA = z.object({ folder: z.string() });

/** The way to the workspace's repositories. Git is not looked for until something needs it. */
export class Git {
  private readonly surroundings: Surroundings;
  private finding: Promise<Finder | undefined> | undefined;

  constructor(private readonly parts: GitParts) {
    const { store, settings, changes } = parts;
    this.surroundings = {
      pathHistory: changes.pathHistory,
      scratch: new Scratch(join(store.folder, "git-scratch")),
      commitHooks: [],
      identity: shortHash(sha256(store.folder)),
      defaultEncoding: settings.defaultEncoding,
    };
    changes.addRecovery(INDEX_INTENT, (data) => this.recoverIndex(INTENT_DATA.parse(data).folder));
    changes.setArchive((versions) => this.holds(versions));
  }

  /** False when git is not installed. Whatever needs it then throws UNAVAILABLE. */
  async isInstalled(): Promise<boolean> {
    return (await this.findFinder()) !== undefined;
  }

  async rootKind(): Promise<RootKind> {
    return (await (await this.finder()).root()).kind;
  }

  /** Creates nothing. Throws INVALID_ARGUMENT when the root holds several repositories and `where` names none. */
  async open(call: Call, where: Where = {}): Promise<Repository> {
    const { changes, settings } = this.parts;
    const parts = { finder: await this.finder(), changes, remotes: settings.gitRemotes };
    // Most of this folder is loaded here, so that start-up does not wait for it.
    const { Repository } = await import("./repository.js");
    return new Repository(await this.checkout(call, where), parts);
  }

  compareFiles(older: CheckedPath, newer: CheckedPath, page: DiffPage): Promise<void> {
    return fillTwoFiles(this.parts.workspace, [older, newer], this.surroundings.defaultEncoding, page);
  }

  beforeCommit(hook: CommitHook): void {
    this.surroundings.commitHooks.push(hook);
  }

  private findFinder(): Promise<Finder | undefined> {
    const { settings, workspace, store } = this.parts;
    return (this.finding ??= findInstallation(settings.hostEnvironment, workspace).then((installation) => {
      if (installation === undefined) return undefined;
      const runsCommands = settings.toolsets.some((toolset) => RUN_COMMANDS.includes(toolset));
      const parts = { installation, workspace, listedFilters: settings.gitFilters, runsCommands };
      return new Finder(parts, this.surroundings.scratch, join(store.folder, "git-stand-in"));
    }));
  }

  private async finder(): Promise<Finder> {
    const finder = await this.findFinder();
    if (finder === undefined) throw gitUnavailable("Git is not installed on the server.");
    return finder;
  }

  private async checkout(call: Call, where: Where): Promise<Checkout> {
    const workspace = this.parts.workspace.as(call.caller.principal);
    return new Checkout(await (await this.finder()).find(workspace, where), workspace, call, this.surroundings);
  }

  private async recoverIndex(folder: string): Promise<void> {
    try {
      await settleIndex(await this.checkout(housekeeping(), { repo: folder }));
    } catch (error) {
      // A repository that is gone or broken must not stop every later write. The next commit there tries again.
      this.parts.log.warn({ err: error }, "An interrupted git command could not be tidied up");
    }
  }

  /** For each version, whether a commit holds it. Whatever cannot be shown to be there counts as not being there. */
  async holds(versions: readonly Version[]): Promise<boolean[]> {
    const call = housekeeping();
    const groups = new Map<string, { checkout: Checkout; versions: Version[] }>();
    for (const version of versions) {
      const checkout = await this.parts.workspace
        .resolve(version.path, "read", { followLink: false })
        .then((path) => (path.realRelative === version.path ? this.checkout(call, { path }) : undefined))
        .catch(() => undefined);
      if (checkout === undefined) continue;
      const group = groups.get(checkout.found.folder) ?? { checkout, versions: [] };
      groups.set(checkout.found.folder, group);
      group.versions.push(version);
    }
    const held = new Set<Version>();
    for (const group of groups.values()) {
      for (const version of await committedAmong(group.checkout, group.versions).catch(() => [])) held.add(version);
    }
    return versions.map((version) => held.has(version));
  }
}

function housekeeping(): Call {
  return { caller: { principal: OWNER }, tool: "git", signal: AbortSignal.timeout(5 * MINUTE) };
}
