import { join } from "node:path";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import { type Call, OWNER } from "../base/caller.js";
import { MINUTE } from "../base/clock.js";
import { groupBy } from "../base/collections.js";
import { BatonError } from "../base/errors.js";
import { sha256, shortHash } from "../base/hash.js";
import { lazyImport } from "../base/lazy.js";
import type { Log } from "../base/log.js";
import { isWithin, parentOf } from "../base/paths.js";
import type { Environment } from "../base/process/environment.js";
import type { Store } from "../base/store/store.js";
import { UnfinishedChange } from "../files/changes/applying/recovery.js";
import type { Changes, Timeline, Version } from "../files/changes/changes.js";
import type { CheckedPath } from "../files/workspace/checked-path.js";
import type { Workspace } from "../files/workspace/workspace.js";
import type { MoveRecord } from "./branches/move-recovery.js";
import { releaseIndex } from "./commits/index-lock.js";
import { type ContextDependencies, GitContext, INDEX_INTENT, MOVE_INTENT } from "./context.js";
import type { DiffPage } from "./diffs/page.js";
import { fillTwoFiles } from "./diffs/two-files.js";
import { commitsHolding, committedAmong, type NamedCommit } from "./history/holding.js";
import { RepositoryFinder } from "./repositories/finder.js";
import type { Repository } from "./repository.js";
import { findInstallation, gitUnavailable } from "./running/installation.js";
import { TempFolders } from "./running/temp-folders.js";
import { createdInSparse, demandNotLeftOut } from "./sparse.js";
import type { CommitHook, RepositorySelector, RootKind } from "./types.js";

export interface GitDependencies {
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

// Most of this folder is loaded on first use, so that start-up does not wait for it.
const loadRepository = lazyImport(() => import("./repository.js"));
const loadMoveRecovery = lazyImport(() => import("./branches/move-recovery.js"));

const RUN_COMMANDS = ["run", "code", "debug"];
const INTENT_DATA = z.object({ folder: z.string() });

/** Opens the workspace's repositories. Git is not looked for until something needs it. */
export class Git {
  private readonly shared: ContextDependencies;
  private loadingFinder: Promise<RepositoryFinder | undefined> | undefined;
  /** The PATH that git was found on. It loses the folders of a project that is added to the server. */
  private searchPath: string | undefined;

  constructor(private readonly dependencies: GitDependencies) {
    const { store, settings, changes, log } = dependencies;
    this.shared = {
      pathHistory: changes.pathHistory,
      journalPosition: () => changes.position(),
      knownAuthors: new LRUCache({ max: 8 }),
      tempFolders: new TempFolders(join(store.folder, "git-scratch")),
      commitHooks: [],
      identity: shortHash(sha256(store.folder)),
      defaultEncoding: settings.defaultEncoding,
      log,
    };
    changes.addRecovery(INDEX_INTENT, (data) => this.recover(data, releaseIndex));
    changes.addRecovery(MOVE_INTENT, (data, held) =>
      this.recover(data, async (git) => {
        const { recoverMove } = await loadMoveRecovery();
        await recoverMove(git, held, data as MoveRecord);
      }),
    );
    changes.setArchive((versions) => this.holds(versions));
    changes.addGuard(async ({ call, files }) => {
      const created = createdInSparse(dependencies.workspace.mounts, files);
      for (const [git, some] of await this.byRepository(call, created)) await demandNotLeftOut(git, some);
      return undefined;
    });
  }

  /** False when git is not installed. A method that needs git then throws UNAVAILABLE. */
  async isInstalled(): Promise<boolean> {
    return (await this.finderIfInstalled()) !== undefined;
  }

  async rootKind(): Promise<RootKind> {
    return (await (await this.finder()).root()).kind;
  }

  /** Creates nothing. Throws INVALID_ARGUMENT when the root holds several repositories and `where` names none. */
  async open(call: Call, where: RepositorySelector = {}): Promise<Repository> {
    return this.repositoryOf(await this.context(call, where));
  }

  /** The root's own repository. Undefined if the root holds several, or git is not installed. */
  async openRoot(call: Call): Promise<Repository | undefined> {
    const root = await (await this.finderIfInstalled())?.root();
    if (root === undefined || root.kind === "repositories") return undefined;
    const workspace = this.dependencies.workspace.as(call.caller.principal);
    return this.repositoryOf(new GitContext(root, workspace, call, this.shared));
  }

  /** The repository that holds a folder, or for a root that is a folder of repositories, all of those. */
  async openAround(call: Call, path: CheckedPath): Promise<Repository[]> {
    const root = await (await this.finder()).root();
    if (root.kind !== "repositories") return [await this.open(call, { path })];
    const holding = root.folders.filter((folder) => isWithin(folder, path.realRelative));
    return Promise.all((holding.length > 0 ? holding : root.folders).map((repo) => this.open(call, { repo })));
  }

  compareFiles(older: CheckedPath, newer: CheckedPath, page: DiffPage): Promise<void> {
    return fillTwoFiles(older, newer, this.shared.defaultEncoding, page);
  }

  beforeCommit(hook: CommitHook): void {
    this.shared.commitHooks.push(hook);
  }

  private finderIfInstalled(): Promise<RepositoryFinder | undefined> {
    const { settings, workspace, store } = this.dependencies;
    if (this.searchPath !== settings.hostEnvironment.PATH) this.loadingFinder = undefined;
    this.searchPath = settings.hostEnvironment.PATH;
    return (this.loadingFinder ??= findInstallation(settings.hostEnvironment, workspace).then((installation) => {
      if (installation === undefined) return undefined;
      const runsCommands = settings.toolsets.some((toolset) => RUN_COMMANDS.includes(toolset));
      const dependencies = { installation, workspace, listedFilters: settings.gitFilters, runsCommands };
      return new RepositoryFinder(dependencies, this.shared.tempFolders, join(store.folder, "reserve-git-folder"));
    }));
  }

  private async finder(): Promise<RepositoryFinder> {
    const finder = await this.finderIfInstalled();
    if (finder === undefined) throw gitUnavailable("Git is not installed on the server.");
    return finder;
  }

  private async repositoryOf(git: GitContext): Promise<Repository> {
    const { changes, settings } = this.dependencies;
    const { Repository } = await loadRepository();
    return new Repository(git, { finder: await this.finder(), changes, remotes: settings.gitRemotes });
  }

  private async context(call: Call, where: RepositorySelector): Promise<GitContext> {
    const workspace = this.dependencies.workspace.as(call.caller.principal);
    return new GitContext(await (await this.finder()).find(workspace, where), workspace, call, this.shared);
  }

  private async recover(data: unknown, work: (git: GitContext) => Promise<void>): Promise<void> {
    const git = await this.context(internalCall(), { repo: INTENT_DATA.parse(data).folder }).catch((error: unknown) => {
      if (!(error instanceof BatonError)) throw error;
      if (error.retryable) throw new UnfinishedChange(error);
      // The repository is gone. Any other trouble, such as a start without git, leaves the work for later.
      if (error.code !== "INVALID_ARGUMENT" && error.code !== "NOT_FOUND") throw error;
    });
    if (git !== undefined) await work(git.unstoppable());
  }

  /** For each version, whether a commit holds its bytes. Any failure to find out counts as no. */
  async holds(versions: readonly Version[]): Promise<boolean[]> {
    const held = new Set<Version>();
    for (const [git, some] of await this.byRepository(internalCall(), versions)) {
      for (const version of await committedAmong(git, some).catch(() => [])) held.add(version);
    }
    return versions.map((version) => held.has(version));
  }

  async commitsHolding(call: Call, timelines: readonly Timeline[]): Promise<NamedCommit[]> {
    const groups = await this.byRepository(call, timelines);
    return (await Promise.all(groups.map(([git, some]) => commitsHolding(git, some)))).flat();
  }

  /** Leaves out what lies behind a link, or in no repository that can be used. */
  private async byRepository<Item extends { readonly path: string }>(
    call: Call,
    items: readonly Item[],
  ): Promise<[GitContext, Item[]][]> {
    const groups = new Map<string, [GitContext, Item[]]>();
    for (const [folder, some] of groupBy(items, ({ path }) => parentOf(path))) {
      const context = await this.dependencies.workspace
        .resolve(folder, "read", { kind: "folder" })
        .then((path) => (path.realRelative === folder ? this.context(call, { path }) : undefined))
        .catch(() => undefined);
      if (context === undefined) continue;
      const group = groups.get(context.location.folder) ?? [context, []];
      groups.set(context.location.folder, group);
      for (const item of some) group[1].push(item);
    }
    return [...groups.values()];
  }
}

function internalCall(): Call {
  return { caller: { principal: OWNER }, tool: "git", signal: AbortSignal.timeout(5 * MINUTE) };
}
