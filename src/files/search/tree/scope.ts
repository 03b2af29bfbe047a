import type { Stats } from "node:fs";
import { join, posix } from "node:path";
import { pMapIterable } from "p-map";
import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { pace, pacedForEach } from "../../../base/pace.js";
import { baseOf, childName } from "../../../base/paths.js";
import { explainSystemError, isMissing, systemCode } from "../../../base/system-errors.js";
import { count, listSome, showName } from "../../../base/wording.js";
import { occursIn } from "../../workspace/brackets.js";
import type { CheckedPath } from "../../workspace/checked-path.js";
import { notFound } from "../../workspace/not-found.js";
import type { Workspace } from "../../workspace/workspace.js";
import { type FileFilter, fileFilter, isCaseSensitive } from "./file-filter.js";
import { type Folder, type FolderCache, type FolderEntry, type FolderLocation, statsOf } from "./folders.js";
import { IgnoreRules } from "./ignore-rules.js";

/** A part of the workspace, as one caller asks for it. */
export interface ScopeRequest {
  /** With the caller's rights. */
  readonly workspace: Workspace;
  /** A folder, or one file. It is covered even when it is ignored. */
  readonly path: CheckedPath;
  /** `*.ts` matches at any depth. Several may be given with commas, and `!` excludes. */
  readonly glob?: string | undefined;
  readonly includeIgnored?: boolean | undefined;
  readonly signal: AbortSignal;
}

export interface ScopeOptions {
  /** 1 is only what the folder itself holds. */
  readonly depth?: number;
  /** Reads the named folder itself from disk, even if it is cached. */
  readonly fresh?: boolean;
}

export const INCLUDE_IGNORED = "Set includeIgnored to cover them.";

const FOLDERS_AT_ONCE = 16;
const PLACEHOLDER = /(^|\/)\.(gitkeep|keep|gitignore)$/;

function locationOf(
  entry: Pick<FolderEntry, "path" | "ignored">,
  parent: Pick<Folder, "real" | "rules">,
): FolderLocation {
  const real = join(parent.real, baseOf(entry.path));
  return { path: entry.path, real, inherited: entry.ignored ? undefined : parent.rules };
}

function tooMany({ relative }: CheckedPath): BatonError {
  const message = `${showName(relative)} holds more than ${count(LIMITS.walkedEntries, "entry", "entries")}.`;
  return new BatonError("TOO_LARGE", message, "Name a folder further down, or add large folders to .gitignore.");
}

/** All that a request covers. Listing, search and project-wide edits see the same files, because each asks a scope. */
export class SearchScope {
  /** Shallow ones first. None when the request names one file. */
  readonly folders: Folder[] = [];
  /** The folders at which the walk began: the one named, and below the root also the mounts. */
  readonly roots: FolderLocation[] = [];
  /** Only the topmost of each ignored branch. */
  readonly ignored: FolderEntry[] = [];
  /** Folders that lie outside the caller's path limits. No reply may name or count them. */
  readonly forbidden: string[] = [];
  readonly unreadable: string[] = [];
  /** The entries in all of `folders`, covered or not. No reply may show it. */
  size = 0;
  /** Folders that were not opened because of the depth. */
  unopened = 0;
  /** Set when the request names something else than a folder. */
  single: FolderEntry | undefined;

  private compiledFilter: FileFilter | undefined;
  private occursInAName: ((text: string) => boolean) | undefined;
  private includeIgnored: boolean;
  private readonly mounts: FolderEntry[] = [];

  private constructor(
    readonly request: ScopeRequest,
    private readonly cache: FolderCache,
    private readonly options: ScopeOptions,
  ) {
    this.includeIgnored = request.includeIgnored ?? false;
  }

  static async walk(request: ScopeRequest, cache: FolderCache, options: ScopeOptions = {}): Promise<SearchScope> {
    const { workspace, path } = request;
    const scope = new SearchScope(request, cache, options);
    const stats = statsOf(path.real);
    if (stats === undefined) throw await notFound(workspace, path);
    if (stats.isDirectory()) await scope.descend(await scope.openStart());
    else scope.single = { path: path.realRelative, type: stats.isFile() ? "file" : "special", ignored: false };
    return scope;
  }

  /** Known only after the walk, since what brackets in the glob mean depends on the names that it found. */
  get filter(): FileFilter {
    const { glob, path, workspace } = this.request;
    return (this.compiledFilter ??= fileFilter(glob, path.realRelative, workspace, (text) => this.isInAName(text)));
  }

  /** Whether a text in brackets is part of a name that the caller can see here, whatever the glob. */
  isInAName(text: string): boolean {
    this.occursInAName ??= occursIn(
      this.folders
        .flatMap(({ entries }) => entries.filter((entry) => entry.path.includes("[") && this.mayRead(entry)))
        .map(({ path }) => baseOf(path))
        .concat(this.request.path.realRelative),
    );
    return this.occursInAName(text);
  }

  /** Whether an entry of one of `folders` is in the scope. */
  covers(entry: FolderEntry): boolean {
    return (this.includeIgnored || !entry.ignored) && this.filter.matches(entry.path) && this.mayRead(entry);
  }

  /** The covered entries that pass a test, in no promised order. */
  async entries(test: (entry: FolderEntry) => boolean): Promise<FolderEntry[]> {
    if (this.single) return [this.single].filter(test);
    const found = this.mounts.filter((entry) => test(entry) && this.covers(entry));
    const visit = (entry: FolderEntry): void => {
      if (test(entry) && this.covers(entry)) found.push(entry);
    };
    for (const { entries } of this.folders) {
      await pacedForEach(entries, this.request.signal, visit);
      await pace(this.request.signal);
    }
    return found;
  }

  statsOf({ path }: FolderEntry): Stats | undefined {
    return statsOf(this.request.workspace.mounts.hostPathOf(path));
  }

  /** What the walk left out, in sentences for the caller. */
  notes(options: { withIgnored?: boolean; foundNothing?: boolean; remedy?: string } = {}): string[] {
    const { relative, realRelative } = this.request.path;
    const notes = relative === realRelative ? [] : [`${showName(relative)} leads to ${showName(realRelative)}.`];
    const ignored = this.ignored.filter(({ path, type }) => type === "folder" || this.filter.matches(path));
    if (options.withIgnored !== false && ignored.length > 0) {
      const names = listSome(ignored.map(({ path, type }) => showName(path) + (type === "folder" ? "/" : "")));
      const amount = count(ignored.length, "ignored file or folder was", "ignored files or folders were");
      notes.push(`${amount} left out: ${names}. ${options.remedy ?? "To cover one, name it as the path."}`);
    }
    if (this.single && !this.filter.matches(this.single.path)) {
      notes.push("path names one file, which is covered although glob does not match it.");
    } else if (options.foundNothing && !this.single && isCaseSensitive(this.request.glob ?? "")) {
      notes.push("A glob matches letter case exactly, except in an ending such as *.pdf.");
    }
    if (this.unreadable.length > 0) {
      const names = listSome(this.unreadable.toSorted().map(showName));
      notes.push(`Skipped ${count(this.unreadable.length, "folder")} that could not be read: ${names}.`);
    }
    return notes;
  }

  private mayRead({ path, type }: FolderEntry): boolean {
    // `FolderCache` has left out the entries that nobody may see, so only the caller's path limits remain.
    const { workspace } = this.request;
    return !workspace.principal.paths || workspace.allows(path, "read", type === "folder" ? "folder" : "file");
  }

  /** Goes down from the top of the mount, to collect the ignore files on the way. */
  private async openStart(): Promise<Folder> {
    const { mount, realRelative, relative } = this.request.path;
    let location: FolderLocation = { path: mount.name || ".", real: mount.real, inherited: IgnoreRules.USUAL };
    const names = posix.relative(`/${location.path}`, `/${realRelative}`).split("/");
    for (const name of names.filter((other) => other !== "")) {
      const above = await this.open(location).catch(() => undefined);
      const path = childName(location.path, name);
      const entry = above?.notable.find((other) => other.path === path) ?? { path, ignored: false };
      location = locationOf(entry, above ?? { real: location.real, rules: location.inherited });
    }
    const opening = this.options.fresh ? this.cache.read(location, this.request.signal) : this.open(location);
    const start = await opening.catch((error: unknown) => {
      throw explainSystemError(error, `list ${showName(relative)}`);
    });
    // Whoever names a folder wants its content, also where the rule is `dist/*` instead of `dist/`.
    const isAllIgnored = start.entries.every(({ ignored, path }) => ignored || PLACEHOLDER.test(path));
    this.includeIgnored ||= isAllIgnored && start.path !== ".";
    this.roots.push(start);
    return start;
  }

  private async open(location: FolderLocation): Promise<Folder> {
    return this.cache.cached(location) ?? this.cache.read(location, this.request.signal);
  }

  private async descend(start: Folder): Promise<void> {
    let locations = this.enter(start).concat(start.path === "." ? this.enterMounts() : []);
    for (let depth = 1; depth < (this.options.depth ?? Infinity) && locations.length > 0; depth++) {
      const below: FolderLocation[][] = [];
      // Entering each folder as it is read stops the walk at the limit on entries, and not a whole level later.
      const opened = pMapIterable(locations, (location) => this.openOrSkip(location), { concurrency: FOLDERS_AT_ONCE });
      for await (const folder of opened) {
        if (folder) below.push(this.enter(folder));
        await pace(this.request.signal);
      }
      locations = below.flat();
    }
    this.unopened = locations.length;
  }

  private openOrSkip(location: FolderLocation): Promise<Folder | void> {
    return this.open(location).catch((error: unknown) => {
      if (systemCode(error) === undefined) throw error;
      // A name that is not valid Unicode cannot be passed back to the system, so the folder seems to be missing.
      if (!isMissing(error) || location.path.includes("\ufffd")) this.unreadable.push(location.path);
    });
  }

  /** Adds a folder to the scope, and returns the subfolders to walk next. */
  private enter(folder: Folder): FolderLocation[] {
    this.folders.push(folder);
    this.size += folder.entries.length;
    if (this.size > LIMITS.walkedEntries) throw tooMany(this.request.path);
    const below: FolderLocation[] = [];
    for (const entry of folder.notable) {
      if (!this.mayRead(entry)) {
        if (entry.type === "folder") this.forbidden.push(entry.path);
      } else if (entry.ignored && !this.includeIgnored) this.ignored.push(entry);
      else if (entry.type === "folder") below.push(locationOf(entry, folder));
    }
    return below;
  }

  private enterMounts(): FolderLocation[] {
    const { workspace } = this.request;
    const locations = workspace.mounts.others
      .filter(({ name }) => workspace.allows(name, "read", "folder"))
      .map(({ name, real }) => ({ path: name, real, inherited: IgnoreRules.USUAL }));
    this.mounts.push(...locations.map(({ path }): FolderEntry => ({ path, type: "folder", ignored: false })));
    this.roots.push(...locations);
    return locations;
  }
}
