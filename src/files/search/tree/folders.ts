import { type Dirent, lstatSync, type Stats } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { MINUTE } from "../../../base/clock.js";
import { fingerprintOf, isSettled, showsRenames } from "../../../base/fingerprint.js";
import { pacedForEach } from "../../../base/pace.js";
import { childName } from "../../../base/paths.js";
import { isDocument, isNotebook } from "../../documents/documents.js";
import type { Matcher } from "../../workspace/globs.js";
import type { Protection } from "../../workspace/protection.js";
import { IgnoreRules, readIgnoreFile } from "./ignore-rules.js";

export type EntryType = "file" | "folder" | "link" | "special";

export interface FolderEntry {
  /** The workspace's name for it, which passes through no link. */
  readonly path: string;
  readonly type: EntryType;
  readonly ignored: boolean;
}

/** Where a folder is, and the ignore rules that it inherits. */
export interface FolderLocation {
  readonly path: string;
  readonly real: string;
  /** Absent for an ignored folder, in which everything is ignored. */
  readonly inherited: IgnoreRules | undefined;
}

/** What a folder holds. It is the same for every caller, so it says nothing of their path limits. */
export interface Folder extends FolderLocation {
  readonly rules: IgnoreRules | undefined;
  /** The entries that are not in `closed`. */
  readonly entries: readonly FolderEntry[];
  /** The folders, documents, notebooks and ignored entries among them: all that a search of content has to look at. */
  readonly notable: readonly FolderEntry[];
  /** The paths that no caller may see, such as `.git` and secrets. */
  readonly closed: readonly string[];
  /** How many of the entries are named like images, archives and other binary files. */
  readonly media: number;
}

interface CachedFolder {
  readonly folder: Folder;
  /** The folder and its ignore files, each as it was just before it was read. */
  readonly fingerprints: readonly (readonly [real: string, fingerprint: string])[];
}

/** Each ignore file after the entry that shows it may exist, in rising order of precedence. */
const IGNORE_FILES = [
  [".git", ".git/info/exclude"],
  [".gitignore", ".gitignore"],
  [".ignore", ".ignore"],
] as const;
const MOST_ENTRIES = 200_000;
/** A folder costs about as much memory as this many entries. */
const FOLDER_WEIGHT = 5;

/** Entries expire because a few network file systems do not update a folder's times. */
const CACHE_TTL = 10 * MINUTE;

const MEDIA = /\.(png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|mp[34]|mov|wav|zip|gz|jar|class|pyc|o|so|dll|exe|wasm)$/i;

/** Formats that hold no text to find, and are common enough that opening each would be felt. */
export const isMedia = (name: string): boolean => MEDIA.test(name);

/** Synchronous, because the kernel answers in less time than a trip through the thread pool takes. */
export function statsOf(real: string): Stats | undefined {
  try {
    return lstatSync(real, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function typeOf(entry: Dirent): EntryType {
  if (entry.isFile()) return "file";
  if (entry.isDirectory()) return "folder";
  return entry.isSymbolicLink() ? "link" : "special";
}

/** Reads folders, and caches each for as long as its times and those of its ignore files stay the same. */
export class FolderCache {
  private readonly cache = new LRUCache<string, CachedFolder>({
    maxSize: MOST_ENTRIES,
    ttl: CACHE_TTL,
    ttlAutopurge: true,
  });

  constructor(
    private readonly protection: Protection,
    private readonly isIgnoredBySetting: Matcher,
  ) {}

  /** The cached folder, unless it, its ignore files or the rules that it inherits have changed. */
  cached(location: FolderLocation): Folder | undefined {
    const known = this.cache.get(location.path);
    if (known === undefined || known.folder.inherited?.source !== location.inherited?.source) return undefined;
    return known.fingerprints.every(([real, fingerprint]) => fingerprintOf(statsOf(real)) === fingerprint)
      ? known.folder
      : undefined;
  }

  async read(location: FolderLocation, signal: AbortSignal): Promise<Folder> {
    const readAt = Date.now();
    const own = statsOf(location.real);
    // A link that has taken the folder's place since its parent was read must not be followed.
    const found = own?.isSymbolicLink() ? [] : await readdir(location.real, { withFileTypes: true });
    const holds = (name: string): boolean => found.some((entry) => entry.name === name && !entry.isSymbolicLink());

    const watched: [string, Stats | undefined][] = [[location.real, own]];
    let rules = location.inherited && holds(".git") ? IgnoreRules.USUAL : location.inherited;
    for (const [marker, name] of IGNORE_FILES) {
      if (rules === undefined || !holds(marker)) continue;
      const real = join(location.real, name);
      watched.push([real, statsOf(real)]);
      rules = rules.with(location.path, await readIgnoreFile(real));
    }

    const folder = { ...location, rules, ...(await this.classify(location.path, found, rules, signal)) };
    this.cache.delete(location.path);
    const size = FOLDER_WEIGHT + folder.entries.length;
    // Nothing is evicted to make room, or each walk of a larger tree would push out what the next one needs first.
    const fits = this.cache.calculatedSize + size <= MOST_ENTRIES;
    if (fits && showsRenames(own) && watched.every(([, stats]) => isSettled(stats, readAt))) {
      const fingerprints = watched.map(([real, stats]) => [real, fingerprintOf(stats)] as const);
      this.cache.set(location.path, { folder, fingerprints }, { size });
    }
    return folder;
  }

  private async classify(
    folder: string,
    found: readonly Dirent[],
    rules: IgnoreRules | undefined,
    signal: AbortSignal,
  ): Promise<Pick<Folder, "entries" | "notable" | "closed" | "media">> {
    const [entries, notable, closed]: [FolderEntry[], FolderEntry[], string[]] = [[], [], []];
    let media = 0;
    await pacedForEach(found, signal, (dirent) => {
      const [path, type] = [childName(folder, dirent.name), typeOf(dirent)];
      if (this.protection.closureOf(path) !== undefined) return void closed.push(path);
      const ignored = rules === undefined || rules.ignores(path, type === "folder") || this.isIgnoredBySetting(path);
      const entry = { path, type, ignored };
      entries.push(entry);
      if (isMedia(dirent.name)) media++;
      if (type === "folder" || entry.ignored || isDocument(dirent.name) || isNotebook(dirent.name)) notable.push(entry);
    });
    return { entries, notable, closed, media };
  }
}
