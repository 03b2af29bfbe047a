import { LIMITS } from "../../base/limits.js";
import { pacedForEach } from "../../base/pace.js";
import { type Environment, essentialEnvironment } from "../../base/process/environment.js";
import { Semaphore } from "../../base/semaphore.js";
import { type Matcher, matcherFor } from "../workspace/globs.js";
import type { Workspace } from "../workspace/workspace.js";
import { Ripgrep } from "./content/ripgrep.js";
import { find, type FindOptions, type SearchResults } from "./find.js";
import { type FileListing, type FileListingOptions, listEntries } from "./listing.js";
import { FolderCache } from "./tree/folders.js";
import { type ScopeOptions, type ScopeRequest, SearchScope } from "./tree/scope.js";

export interface CoveredFiles {
  /** Workspace names in order, none through a link. Pass each to `workspace.resolve` to read or write it. */
  readonly files: string[];
  /** The folders and links that were covered too, in no promised order. */
  readonly others: string[];
  /** What was left out, in sentences for the caller. */
  readonly notes: string[];
  /** Whether the glob would cover a path, which need not exist. */
  readonly matches: Matcher;
}

interface SearchDependencies {
  readonly workspace: Workspace;
  readonly settings: {
    readonly ignoredPaths: readonly string[];
    readonly defaultEncoding?: string | undefined;
    readonly hostEnvironment: Environment;
  };
}

/** Finds files. It returns and counts only what the caller may read, and follows no link. */
export class Search {
  private readonly folders: FolderCache;
  private readonly ripgrep: Ripgrep;
  private readonly defaultEncoding: string | undefined;
  private readonly searches = new Semaphore(LIMITS.searchesAtOnce);

  constructor({ workspace, settings }: SearchDependencies) {
    this.folders = new FolderCache(workspace.protection, matcherFor(settings.ignoredPaths, { anyDepth: true }));
    this.ripgrep = new Ripgrep(essentialEnvironment(settings.hostEnvironment));
    this.defaultEncoding = settings.defaultEncoding;
  }

  /** Every regular file that a folder and glob cover, at any depth: binary and hidden ones too, ignored ones not. */
  async files(request: ScopeRequest, options?: ScopeOptions): Promise<CoveredFiles> {
    const scope = await SearchScope.walk(request, this.folders, options);
    const [files, others]: [string[], string[]] = [[], []];
    for (const { type, path } of await scope.entries(() => true)) (type === "file" ? files : others).push(path);
    return { files: files.sort(), others, notes: scope.notes(), matches: scope.filter.matches };
  }

  /** The number and the bytes of those same files. */
  async totals(request: ScopeRequest): Promise<{ files: number; size: number; notes: string[] }> {
    const scope = await SearchScope.walk(request, this.folders);
    const entries = await scope.entries(({ type }) => type === "file");
    let size = 0;
    await pacedForEach(entries, request.signal, (entry) => (size += scope.statsOf(entry)?.size ?? 0));
    return { files: entries.length, size, notes: scope.notes() };
  }

  async list(request: ScopeRequest, options: FileListingOptions): Promise<FileListing> {
    const walk = { depth: options.depth, fresh: options.after === undefined };
    return listEntries(await SearchScope.walk(request, this.folders, walk), options);
  }

  find(request: ScopeRequest, options: FindOptions): Promise<SearchResults> {
    return this.searches.run(
      async () => find(this.ripgrep, await SearchScope.walk(request, this.folders), options, this.defaultEncoding),
      request.signal,
    );
  }
}
