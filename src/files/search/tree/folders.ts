import { type Dirent, lstatSync, type Stats } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { MINUTE } from "../../../base/clock.js";
import { fingerprintOf, isSettled } from "../../../base/fingerprint.js";
import { pacedForEach } from "../../../base/pace.js";
import { childName } from "../../../base/paths.js";
import { isDocument } from "../../documents/documents.js";
import type { Matcher } from "../../workspace/globs.js";
import type { Protection } from "../../workspace/protection.js";
import { IgnoreRules, readIgnoreFile } from "./ignore-rules.js";

export type EntryType = "file" | "folder" | "link" | "special";

export interface Entry {
  /** The workspace's name for it, which passes through no link. */
  readonly path: string;
  readonly type: EntryType;
  readonly ignored: boolean;
}

/** Where a folder is, and what it takes over from those above it. */
export interface Place {
  readonly path: string;
  readonly real: string;
  /** Absent for an ignored folder, in which everything is ignored. */
  readonly inherited: IgnoreRules | undefined;
}

/** What a folder holds. It is the same for every caller, so it says nothing of their path limits. */
export interface Folder extends Place {
  readonly rules: IgnoreRules | undefined;
  /** All that is not closed, by name. */
  readonly entries: readonly Entry[];
  /** The folders, documents and ignored entries among them: all that a search of content has to look at. */
  readonly notable: readonly Entry[];
  readonly closed: readonly string[];
  /** How many of the entries are named like images, archives and other binary files. */
  readonly media: number;
}

interface Remembered {
  readonly folder: Folder;

  /** The folder and its ignore files, each as it was just before it was read. */
  readonly fingerprints: readonly (readonly [real: string, fingerprint: string])[];
}

/** By the entry that tells of each, from the weakest to the strongest. */
const IGNORE_FILES = [
  [".git", ".git/info/exclude"],
  [".gitignore", ".gitignore"],
  [".ignore", ".ignore"],
] as const;
const MOST_ENTRIES = 200_000;
/** A folder costs about as much memory as this many entries. */
const FOLDER_WEIGHT = 5;

/** A few network file systems do not keep folders' times. */
const LONGEST_TRUST = 10 * MINUTE;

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

/** Reads folders, and remembers each for as long as its times and those of its ignore files stay the same. */
export class Folders {
  private readonly remembered = new LRUCache<string, Remembered>({
    maxSize: MOST_ENTRIES,
    ttl: LONGEST_TRUST,
    ttlAutopurge: true,
  });

  constructor(
    private readonly protection: Protection,
    private readonly isIgnoredBySetting: Matcher,
  ) {}

  /** The folder as it was last read, if that still holds. */
  recall(place: Place): Folder | undefined {
    const known = this.remembered.get(place.path);
    if (known === undefined || known.folder.inherited?.source !== place.inherited?.source) return undefined;

    return known.fingerprints.every(([real, fingerprint]) => fingerprintOf(statsOf(real)) === fingerprint)
      ? known.folder
      : undefined;
  }

  async read(place: Place, signal: AbortSignal): Promise<Folder> {
    const readAt = Date.now();
    const own = statsOf(place.real);
    // A link that has taken the folder's place since its parent was read must not be followed.
    const found = own?.isSymbolicLink() ? [] : await readdir(place.real, { withFileTypes: true });
    const holds = (name: string): boolean => found.some((entry) => entry.name === name && !entry.isSymbolicLink());

    const watched: [string, Stats | undefined][] = [[place.real, own]];
    let rules = place.inherited && holds(".git") ? IgnoreRules.ofRepository(place.path) : place.inherited;
    for (const [sign, name] of IGNORE_FILES) {
      if (rules === undefined || !holds(sign)) continue;
      const real = join(place.real, name);
      watched.push([real, statsOf(real)]);
      rules = rules.with(place.path, await readIgnoreFile(real));
    }

    const folder = { ...place, rules, ...(await this.classify(place.path, found, rules, signal)) };
    this.remembered.delete(place.path);
    const size = FOLDER_WEIGHT + folder.entries.length;
    // Nothing is evicted to make room, or each walk of a larger tree would push out what the next one needs first.
    const fits = this.remembered.calculatedSize + size <= MOST_ENTRIES;
    if (fits && watched.every(([, stats]) => isSettled(stats, readAt))) {
      const fingerprints = watched.map(([real, stats]) => [real, fingerprintOf(stats)] as const);
      this.remembered.set(place.path, { folder, fingerprints }, { size });
    }
    return folder;
  }

  private async classify(
    folder: string,
    found: readonly Dirent[],
    rules: IgnoreRules | undefined,
    signal: AbortSignal,
  ): Promise<Pick<Folder, "entries" | "notable" | "closed" | "media">> {
    const isIgnored = rules?.tester() ?? ((): boolean => true);
    const [entries, notable, closed]: [Entry[], Entry[], string[]] = [[], [], []];
    let media = 0;
    await pacedForEach(found, signal, (dirent) => {
      const [path, type] = [childName(folder, dirent.name), typeOf(dirent)];
      if (this.protection.closureOf(path) !== undefined) return void closed.push(path);
      const entry = { path, type, ignored: isIgnored(path, type === "folder") || this.isIgnoredBySetting(path) };
      entries.push(entry);
      if (isMedia(dirent.name)) media++;
      if (type === "folder" || entry.ignored || isDocument(dirent.name)) notable.push(entry);
    });
    return { entries, notable, closed, media };
  }
}
