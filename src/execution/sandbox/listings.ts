import { type Dirent, lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import { fingerprintOf, isSettled, showsRenames } from "../../base/fingerprint.js";
import { pace } from "../../base/pace.js";

const MOST_ENTRIES = 100_000;

/** Lists folders for a search that is made again and again, and reads only those that have changed since the last. */
export class Listings {
  private readonly cache = new LRUCache<string, { fingerprint: string; entries: Dirent[] }>({
    maxSize: MOST_ENTRIES,
    sizeCalculation: ({ entries }) => entries.length + 1,
  });

  /** @param matters Picks the entries to give. For one folder it must always pick the same. */
  async of(folder: string, matters: (entry: Dirent) => boolean): Promise<Dirent[]> {
    await pace();
    const [readAt, stats] = [Date.now(), lstatSync(folder)];
    const [known, fingerprint] = [this.cache.get(folder), fingerprintOf(stats)];
    if (known?.fingerprint === fingerprint) return known.entries;
    const entries = (await readdir(folder, { withFileTypes: true })).filter(matters);
    if (showsRenames(stats) && isSettled(stats, readAt)) this.cache.set(folder, { fingerprint, entries });
    return entries;
  }
}
