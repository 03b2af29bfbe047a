import { LIMITS } from "../../base/limits.js";
import { pacedForEach } from "../../base/pace.js";
import { type Environment, essentialEnvironment } from "../../base/process/environment.js";
import { Semaphore } from "../../base/semaphore.js";
import { matcherFor } from "../workspace/globs.js";
import type { Workspace } from "../workspace/workspace.js";
import { Ripgrep } from "./content/ripgrep.js";
import { find, type Findings, type FindOptions } from "./find.js";
import { listEntries, type Listing, type ListOptions } from "./listing.js";
import { Folders } from "./tree/folders.js";
import { Scope, type ScopeRequest } from "./tree/scope.js";

export type { ScopeRequest };

export interface CoveredFiles {
  /** Workspace names in order, none through a link. Pass each to `workspace.resolve` to read or write it. */
  readonly files: string[];
  /** What was left out, in sentences for the caller. */
  readonly notes: string[];
}

/** Finds files. Whatever it returns or counts, the caller may read, and no link is followed. */
export interface Search {
  /** Every regular file that a folder and glob cover, at any depth: binary and hidden ones too, ignored ones not. */
  files(request: ScopeRequest): Promise<CoveredFiles>;
  /** The number and the bytes of those same files. */
  totals(request: ScopeRequest): Promise<{ files: number; size: number; notes: string[] }>;
  list(request: ScopeRequest, options: ListOptions): Promise<Listing>;
  find(request: ScopeRequest, options: FindOptions): Promise<Findings>;
}

export interface SearchParts {
  readonly workspace: Workspace;
  readonly settings: {
    readonly ignoredPaths: readonly string[];
    readonly defaultEncoding?: string | undefined;
    readonly hostEnvironment: Environment;
  };
}

export async function openSearch({ workspace, settings }: SearchParts): Promise<Search> {
  const folders = new Folders(workspace.protection, matcherFor(settings.ignoredPaths, { anyDepth: true }));
  const ripgrep = new Ripgrep(essentialEnvironment(settings.hostEnvironment));
  const searches = new Semaphore(LIMITS.searchesAtOnce);
  return {
    async files(request) {
      const scope = await Scope.walk(request, folders);
      const entries = await scope.entries(({ type }) => type === "file");
      return { files: entries.map(({ path }) => path).sort(), notes: scope.notes() };
    },
    async totals(request) {
      const scope = await Scope.walk(request, folders);
      const entries = await scope.entries(({ type }) => type === "file");
      let size = 0;
      await pacedForEach(entries, scope.request.signal, (entry) => (size += scope.statsOf(entry)?.size ?? 0));
      return { files: entries.length, size, notes: scope.notes() };
    },
    async list(request, options) {
      const walk = { depth: options.depth, fresh: options.after === undefined };
      return listEntries(await Scope.walk(request, folders, walk), options);
    },
    find(request, options) {
      return searches.run(
        async () => find(ripgrep, await Scope.walk(request, folders), options, settings.defaultEncoding),
        request.signal,
      );
    },
    // Each search process ends with the call that started it.
  };
}
