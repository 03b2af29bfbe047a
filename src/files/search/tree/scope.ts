import type { Stats } from "node:fs";
import { join, posix } from "node:path";
import { pMapIterable } from "p-map";
import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { pace, pacedForEach } from "../../../base/pace.js";
import { childName } from "../../../base/paths.js";
import { explainSystemError, isMissing, systemCode } from "../../../base/system-errors.js";
import { count, listSome, showName } from "../../../base/wording.js";
import type { CheckedPath } from "../../workspace/checked-path.js";
import { notFound } from "../../workspace/not-found.js";
import type { Workspace } from "../../workspace/workspace.js";
import { type FileFilter, fileFilter, mindsCase } from "./file-filter.js";
import { type Entry, type Folder, type Folders, type Place, statsOf } from "./folders.js";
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

export interface WalkOptions {
  /** 1 is only what the folder itself holds. */
  readonly depth?: number;
  /** Reads the named folder itself from disk, whatever is remembered. */
  readonly fresh?: boolean;
}

export const INCLUDE_IGNORED = "Set includeIgnored to cover them.";

const FOLDERS_AT_ONCE = 16;
const PLACEHOLDER = /(^|\/)\.(gitkeep|keep|gitignore)$/;

function placeOf(entry: Pick<Entry, "path" | "ignored">, parent: Pick<Folder, "real" | "rules">): Place {
  const real = join(parent.real, entry.path.slice(entry.path.lastIndexOf("/") + 1));
  return { path: entry.path, real, inherited: entry.ignored ? undefined : parent.rules };
}

function tooMany({ relative }: CheckedPath): BatonError {
  const message = `${showName(relative)} holds more than ${count(LIMITS.walkedEntries, "entry", "entries")}.`;
  return new BatonError("TOO_LARGE", message, "Name a folder further down, or add large folders to .gitignore.");
}

/** All that a request covers. Listing, search and project-wide edits see the same files, because each asks a scope. */
export class Scope {
  /** Shallow ones first. None when the request names one file. */
  readonly folders: Folder[] = [];
  /** The folders at which the walk began: the one named, and below the root also the mounts. */
  readonly tops: Place[] = [];
  /** Only the topmost of each ignored branch. */
  readonly ignored: Entry[] = [];
  /** Folders that lie outside the caller's path limits. No reply may name or count them. */
  readonly forbidden: string[] = [];
  readonly unreadable: string[] = [];
  /** The entries in all of `folders`, covered or not. No reply may show it. */
  size = 0;
  /** Folders that were not opened because of the depth. */
  unopened = 0;
  /** Set when the request names something else than a folder. */
  single: Entry | undefined;
  readonly filter: FileFilter;

  private includeIgnored: boolean;
  private readonly mounts: Entry[] = [];

  private constructor(
    readonly request: ScopeRequest,
    private readonly source: Folders,
    private readonly options: WalkOptions,
  ) {
    this.filter = fileFilter(request.glob, request.path.realRelative, request.workspace);
    this.includeIgnored = request.includeIgnored ?? false;
  }

  static async walk(request: ScopeRequest, source: Folders, options: WalkOptions = {}): Promise<Scope> {
    const { workspace, path } = request;
    const scope = new Scope(request, source, options);
    const stats = statsOf(path.real);
    if (stats === undefined) throw await notFound(workspace, path);
    if (stats.isDirectory()) await scope.descend(await scope.openStart());
    else scope.single = { path: path.realRelative, type: stats.isFile() ? "file" : "special", ignored: false };
    return scope;
  }

  /** Whether an entry of one of `folders` is in the scope. */
  covers(entry: Entry): boolean {
    return (this.includeIgnored || !entry.ignored) && this.filter.matches(entry.path) && this.mayRead(entry);
  }

  /** The covered entries that pass a test, in no promised order. */
  async entries(test: (entry: Entry) => boolean): Promise<Entry[]> {
    if (this.single) return [this.single].filter(test);
    const found = this.mounts.filter((entry) => test(entry) && this.covers(entry));
    const visit = (entry: Entry): void => {
      if (test(entry) && this.covers(entry)) found.push(entry);
    };
    for (const { entries } of this.folders) {
      await pacedForEach(entries, this.request.signal, visit);
      await pace(this.request.signal);
    }
    return found;
  }

  statsOf({ path }: Entry): Stats | undefined {
    const mount = this.request.workspace.mounts.mountOf(path);
    return statsOf(join(mount.real, path.slice(mount.name.length)));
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
    } else if (options.foundNothing && !this.single && mindsCase(this.request.glob ?? "")) {
      notes.push("A glob matches letter case exactly, except in an ending such as *.pdf.");
    }
    if (this.unreadable.length > 0) {
      const names = listSome(this.unreadable.toSorted().map(showName));
      notes.push(`Skipped ${count(this.unreadable.length, "folder")} that could not be read: ${names}.`);
    }
    return notes;
  }

  private mayRead({ path, type }: Entry): boolean {
    // Closed entries never leave `Folders`, so only path limits are left to judge.
    const { workspace } = this.request;
    return !workspace.principal.paths || workspace.allows(path, "read", type === "folder" ? "folder" : "file");
  }

  /** Goes down from the top of the mount, to collect the ignore files on the way. */
  private async openStart(): Promise<Folder> {
    const { mount, realRelative, relative } = this.request.path;
    let place: Place = { path: mount.name || ".", real: mount.real, inherited: IgnoreRules.USUAL };
    const names = posix.relative(`/${place.path}`, `/${realRelative}`).split("/");
    for (const name of names.filter((other) => other !== "")) {
      const above = await this.open(place).catch(() => undefined);
      const path = childName(place.path, name);
      const entry = above?.notable.find((other) => other.path === path) ?? { path, ignored: false };
      place = placeOf(entry, above ?? { real: place.real, rules: place.inherited });
    }
    const opening = this.options.fresh ? this.source.read(place, this.request.signal) : this.open(place);
    const start = await opening.catch((error: unknown) => {
      throw explainSystemError(error, `list ${showName(relative)}`);
    });
    // Whoever names a folder wants its content, also where the rule is `dist/*` instead of `dist/`.
    const isAllIgnored = start.entries.every(({ ignored, path }) => ignored || PLACEHOLDER.test(path));
    this.includeIgnored ||= isAllIgnored && start.path !== ".";
    this.tops.push(start);
    return start;
  }

  private async open(place: Place): Promise<Folder> {
    return this.source.recall(place) ?? this.source.read(place, this.request.signal);
  }

  private async descend(start: Folder): Promise<void> {
    let places = this.enter(start).concat(start.path === "." ? this.enterMounts() : []);
    for (let depth = 1; depth < (this.options.depth ?? Infinity) && places.length > 0; depth++) {
      const below: Place[][] = [];
      // Entering each folder as it is read stops the walk at the limit on entries, and not a whole level later.
      const opened = pMapIterable(places, (place) => this.openOrSkip(place), { concurrency: FOLDERS_AT_ONCE });
      for await (const folder of opened) {
        if (folder) below.push(this.enter(folder));
        await pace(this.request.signal);
      }
      places = below.flat();
    }
    this.unopened = places.length;
  }

  private openOrSkip(place: Place): Promise<Folder | void> {
    return this.open(place).catch((error: unknown) => {
      if (systemCode(error) === undefined) throw error;
      // A name that is not valid Unicode cannot be spelled back to the system, which then finds no such folder.
      if (!isMissing(error) || place.path.includes("\ufffd")) this.unreadable.push(place.path);
    });
  }

  /** Takes a folder into the scope, and gives those of its subfolders that are to follow. */
  private enter(folder: Folder): Place[] {
    this.folders.push(folder);
    this.size += folder.entries.length;
    if (this.size > LIMITS.walkedEntries) throw tooMany(this.request.path);
    const below: Place[] = [];
    for (const entry of folder.notable) {
      if (!this.mayRead(entry)) {
        if (entry.type === "folder") this.forbidden.push(entry.path);
      } else if (entry.ignored && !this.includeIgnored) this.ignored.push(entry);
      else if (entry.type === "folder") below.push(placeOf(entry, folder));
    }
    return below;
  }

  private enterMounts(): Place[] {
    const { workspace } = this.request;
    const places = workspace.mounts.others
      .filter(({ name }) => workspace.allows(name, "read", "folder"))
      .map(({ name, real }) => ({ path: name, real, inherited: IgnoreRules.USUAL }));
    this.mounts.push(...places.map(({ path }): Entry => ({ path, type: "folder", ignored: false })));
    this.tops.push(...places);
    return places;
  }
}
