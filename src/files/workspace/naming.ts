import type { Dirent } from "node:fs";
import { lstat, readdir, realpath, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { LRUCache } from "lru-cache";
import { SECOND } from "../../base/clock.js";
import { groupBy } from "../../base/collections.js";
import { foldPath } from "../../base/paths.js";
import { TEMPORARY_PREFIX } from "./protection.js";

export interface NamingRules {
  readonly ignoresCase: boolean;
  /** Whether the composed and the decomposed form of an accented letter are one, as on APFS. */
  readonly ignoresForm: boolean;
  /** Whether `realpath` gives a name as the disk has it. Linux's gives it back as it was asked. */
  readonly realpathSpells?: boolean;
}

interface Listing {
  readonly names: ReadonlySet<string>;
  byFold?: ReadonlyMap<string, readonly string[]>;
}

/** A smaller folder is listed anew for each question. */
const LARGE_FOLDER = 200;
/** A folder's times cannot say when its listing is outdated: exFAT leaves them alone when an entry is renamed. */
const LISTING_TTL = 2 * SECOND;

/** How one disk compares names, and how it spells those that it has. */
export class Naming {
  readonly ignoresCase: boolean;
  /** Whether a file has just one spelling. Nothing then needs to be asked of the disk. */
  readonly isExact: boolean;
  private readonly listings = new LRUCache<string, Listing>({ max: 32, ttl: LISTING_TTL, ttlAutopurge: true });

  constructor(readonly rules: NamingRules = { ignoresCase: false, ignoresForm: false }) {
    this.ignoresCase = rules.ignoresCase;
    this.isExact = !rules.ignoresCase && !rules.ignoresForm;
  }

  /** Finds out by looking, and writes a temporary file only where the names at hand do not tell. */
  static async learn(folder: string, readOnly: boolean): Promise<Naming> {
    const { platform } = process;
    let letterCase = (await tryEntries(folder, inOtherCase)) ?? (await tryOwnName(folder, inOtherCase));
    let form = platform === "linux" ? await tryEntries(folder, inOtherForm) : platform === "darwin" ? "same" : "apart";
    if (!readOnly && letterCase !== "apart" && (letterCase === undefined || form === undefined)) {
      await withSample(folder, async () => {
        letterCase ??= await tryEntries(folder, inOtherCase);
        form ??= await tryEntries(folder, inOtherForm);
      });
    }
    return new Naming({
      ignoresCase: letterCase === undefined ? platform !== "linux" : letterCase !== "apart",
      ignoresForm: form !== undefined && form !== "apart",
      realpathSpells: letterCase === "respelled",
    });
  }

  /** Equal for two names or paths that would be one file here. It serves where there is no file to ask the disk about. */
  keyOf(name: string): string {
    const composed = this.rules.ignoresForm ? name.normalize("NFC") : name;
    return this.ignoresCase ? composed.toLowerCase() : composed;
  }

  /**
   * The name that the disk has for an entry that `lstat` has just found. Undefined if it is gone after all: Linux
   * remembers the other spellings of a removed name for a moment.
   */
  async spellingOf(real: string, isLink: boolean): Promise<string | undefined> {
    const [folder, name] = [dirname(real), basename(real)];
    if (this.isExact) return name;
    try {
      if (this.rules.realpathSpells && !isLink) return basename(await realpath(real));
      const known = this.listings.get(folder);
      return (known && this.findIn(known, name)) ?? this.findIn(await this.list(folder), name);
    } catch {
      // A folder may be open to pass through, and closed to listing.
      return name;
    }
  }

  /** Call it after removing or renaming anything. */
  forgetListings(): void {
    this.listings.clear();
  }

  private async list(folder: string): Promise<Listing> {
    const listing = { names: new Set(await readdir(folder)) };
    this.listings.set(folder, listing.names.size >= LARGE_FOLDER ? listing : undefined);
    return listing;
  }

  private findIn(listing: Listing, name: string): string | undefined {
    if (listing.names.has(name)) return name;
    const alike = (listing.byFold ??= groupBy(listing.names, foldPath)).get(foldPath(name));
    return alike?.find((other) => this.keyOf(other) === this.keyOf(name)) ?? alike?.[0];
  }
}

/** What a disk makes of another spelling of a name. `respelled` is `same`, with `realpath` giving the first spelling. */
type OtherSpelling = "apart" | "same" | "respelled";
type Respell = (name: string) => string;

/** Only ASCII letters, on which all disks agree. */
const inOtherCase: Respell = (name) =>
  name.replace(/[a-z]/i, (letter) => (letter < "a" ? letter.toLowerCase() : letter.toUpperCase()));

const inOtherForm: Respell = (name) => name.normalize(name === name.normalize("NFC") ? "NFD" : "NFC");

/** Undefined when no entry of the folder has another spelling to try. */
async function tryEntries(folder: string, respell: Respell, only?: string): Promise<OtherSpelling | undefined> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((): Dirent[] => []);
  const exists = async (name: string): Promise<boolean> => Boolean(await lstat(join(folder, name)).catch(() => false));
  for (const { name } of entries) {
    const other = (only ?? name) === name ? respell(name) : name;
    if (other === name) continue;
    if (entries.some((entry) => entry.name === other)) return "apart";
    if (await exists(other)) {
      return basename(await realpath(join(folder, other)).catch(() => other)) === name ? "respelled" : "same";
    }
    if (await exists(name)) return "apart";
  }
  return undefined;
}

/** A folder's own name tells as much as those in it, unless the disk starts there. */
async function tryOwnName(folder: string, respell: Respell): Promise<OtherSpelling | undefined> {
  const parent = dirname(folder);
  const [own, above] = await Promise.all([folder, parent].map((path) => stat(path).catch(() => undefined)));
  return own?.dev === above?.dev ? tryEntries(parent, respell, basename(folder)) : undefined;
}

/** Runs `work` while the folder holds a name with letters and an accent, if it can be written. */
async function withSample(folder: string, work: () => Promise<void>): Promise<void> {
  const sample = join(folder, `${TEMPORARY_PREFIX}\u00e9-${process.pid}`);
  try {
    await writeFile(sample, "", { flag: "wx" });
  } catch {
    return;
  }
  await work().finally(() => rm(sample, { force: true }));
}
