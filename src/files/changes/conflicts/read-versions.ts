import { LRUCache } from "lru-cache";
import type { Caller } from "../../../base/caller.js";
import type { Clock } from "../../../base/clock.js";
import { foldName } from "../../../base/identity.js";
import type { Store } from "../../../base/store/store.js";
import type { ChangedPart } from "../../../base/text/changed-part.js";
import { commonPrefixLength, commonSuffixLength } from "../../../base/text/bisect.js";
import { countBreaks } from "../../../base/text/lines.js";
import { SMALL_BYTES } from "../journal/content.js";

/** The first and last line, counted from 1. */
export type LineRange = readonly [first: number, last: number];

/** What a caller knows of a file. */
export interface ReadVersion {
  /** The short hash. */
  readonly hash: string;
  /** Absent when the caller saw the whole file. Reads of one version add up, and ranges that touch are joined. */
  readonly lines?: readonly LineRange[];
}

const MOST_SAVED = 200_000;
const MOST_UNSAVED = 20_000;
const MOST_RECENT_BYTES = 8 * 1024 * 1024;
const ENTRY_OVERHEAD = 200;
/** Past this many separate ranges the shortest are forgotten, which only makes a guard more careful. */
const MOST_RANGES = 64;

/** Marks a file that a session replaced without knowing the result, so that the principal's record is not used. */
const UNSEEN: ReadVersion = { hash: "" };

interface UnsavedRead {
  readonly viewer: string;
  readonly path: string;
  /** Undefined when the file is to be forgotten. */
  readonly version: ReadVersion | undefined;
  readonly time: number;
}

/**
 * The keys under which a caller's reads are kept, most specific first. Chats that share a credential and state no
 * label can be told apart only by their sessions, and hosted clients open a new one for every call.
 */
function viewersOf({ principal: { name }, agent, sessionId }: Caller): [own: string | undefined, shared?: string] {
  if (agent !== undefined) return [`${name}\nagent ${foldName(agent)}`];
  return [sessionId === undefined ? undefined : `${name}\nsession ${sessionId}`, name];
}

function joinRanges(ranges: readonly LineRange[]): LineRange[] {
  const joined: [number, number][] = [];
  for (const [first, last] of ranges.toSorted(([a], [b]) => a - b)) {
    const previous = joined.at(-1);
    if (previous !== undefined && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else if (first <= last) joined.push([first, last]);
  }
  if (joined.length <= MOST_RANGES) return joined;
  return joinRanges(joined.toSorted((a, b) => b[1] - b[0] - (a[1] - a[0])).slice(0, MOST_RANGES));
}

/** Maps line ranges through an edit. Everything from the first to the last difference counts as one edit. */
export function shiftRanges(ranges: readonly LineRange[], { before, after, linesAbove }: ChangedPart): LineRange[] {
  const prefix = commonPrefixLength(before, after);
  const suffix = commonSuffixLength(before.slice(prefix), after.slice(prefix));
  const firstEdited = linesAbove + countBreaks(before, 0, prefix) + 1;
  const lastEdited = firstEdited + countBreaks(before, prefix, before.length - suffix);
  const growth = firstEdited + countBreaks(after, prefix, after.length - suffix) - lastEdited;
  return joinRanges(
    ranges.map(([first, last]) => [
      first <= firstEdited ? first : Math.max(firstEdited, first + growth),
      last >= lastEdited ? last + growth : Math.min(last, lastEdited + growth),
    ]),
  );
}

function combine(earlier: ReadVersion | undefined, later: ReadVersion): ReadVersion {
  if (earlier?.hash !== later.hash || later.lines === undefined) return later;
  return earlier.lines === undefined
    ? earlier
    : { hash: later.hash, lines: joinRanges([...earlier.lines, ...later.lines]) };
}

/**
 * Which version of each file a caller last saw. Reads are noted in memory, and saved in batches to the `sights` table.
 */
export class ReadVersions {
  private readonly unsaved = new Map<string, UnsavedRead>();
  /** Versions read lately, by hash, to show what a person changed in them. */
  private readonly recent = new LRUCache<string, Buffer>({
    maxSize: MOST_RECENT_BYTES,
    sizeCalculation: ({ length }) => length + ENTRY_OVERHEAD,
  });

  /** @param saveSoon Asks for a call of `save`. */
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly saveSoon: () => void,
  ) {}

  read(caller: Caller, path: string, version: ReadVersion, bytes?: Uint8Array): void {
    for (const viewer of viewersOf(caller)) {
      if (viewer !== undefined) this.set(viewer, path, version);
    }
    if (bytes === undefined || bytes.length > SMALL_BYTES || this.recent.has(version.hash)) return;
    this.recent.set(version.hash, Buffer.from(bytes));
  }

  /** A write never advances the shared record, or one chat's write would count as seen by all the others. */
  wrote(caller: Caller, path: string, version: ReadVersion | undefined): void {
    const [own, shared] = viewersOf(caller);
    if (own !== undefined) this.set(own, path, version ?? (shared === undefined ? undefined : UNSEEN));
  }

  of(caller: Caller, path: string): ReadVersion | undefined {
    for (const viewer of viewersOf(caller)) {
      const version = viewer === undefined ? undefined : this.get(viewer, path);
      if (version !== undefined) return version.hash === UNSEEN.hash ? undefined : version;
    }
    return undefined;
  }

  /** For a disk that ignores letter case: what the caller read of a file before someone changed its name's case. */
  ofOtherCase(caller: Caller, path: string): ReadVersion | undefined {
    const viewers = viewersOf(caller).filter((viewer) => viewer !== undefined);
    const saved = this.store.sql<{ path: string }>(
      "SELECT path FROM sights WHERE viewer = ?1 AND length(path) = length(?2) AND fold_name(path) = fold_name(?2)",
    );
    const unsaved = [...this.unsaved.values()].filter((read) => foldName(read.path) === foldName(path));
    const spellings = [...unsaved, ...viewers.flatMap((viewer) => saved.all(viewer, path))];
    return spellings.map((other) => this.of(caller, other.path)).find((version) => version !== undefined);
  }

  /** The paths below a folder for which the caller may have a read version. */
  below(caller: Caller, folder: string): string[] {
    const viewers = viewersOf(caller).filter((viewer) => viewer !== undefined);
    const saved = this.store.sql<{ path: string }>(
      "SELECT path FROM sights WHERE viewer = ?1 AND path > ?2 || '/' AND path < ?2 || '0'",
    );
    const unsaved = [...this.unsaved.values()].filter(
      ({ viewer, path }) => viewers.includes(viewer) && path.startsWith(`${folder}/`),
    );
    return [...viewers.flatMap((viewer) => saved.all(viewer, folder)), ...unsaved].map(({ path }) => path);
  }

  /** The files that a caller read or wrote last, since a time. */
  latest(caller: Caller, since: number, most: number): { path: string; hash: string }[] {
    const [viewer = caller.principal.name] = viewersOf(caller);
    const sql = "SELECT path, hash FROM sights WHERE viewer = ? AND time >= ? ORDER BY time DESC LIMIT ?";
    const saved = this.store.sql<{ path: string; hash: string }>(sql).all(viewer, since, most);
    const hashes = new Map<string, string | undefined>(saved.toReversed().map(({ path, hash }) => [path, hash]));
    for (const read of this.unsaved.values()) {
      if (read.viewer !== viewer || read.time < since) continue;
      hashes.delete(read.path);
      hashes.set(read.path, read.version?.hash);
    }
    return [...hashes].slice(-most).flatMap(([path, hash]) => (hash ? { path, hash } : []));
  }

  recentContent(hash: string): Buffer | undefined {
    return this.recent.get(hash);
  }

  /** Saves the memory, in one transaction with `work`. */
  save(work: () => void = () => {}): void {
    this.store.transaction(() => {
      work();
      for (const { viewer, path, version: unsaved, time } of this.unsaved.values()) {
        const version = unsaved?.lines === undefined ? unsaved : this.get(viewer, path);
        if (version === undefined) {
          this.store.sql("DELETE FROM sights WHERE viewer = ? AND path = ?").run(viewer, path);
          continue;
        }
        this.store
          .sql(
            `INSERT INTO sights VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
             SET hash = excluded.hash, lines = excluded.lines, time = excluded.time WHERE excluded.time >= time`,
          )
          .run(viewer, path, version.hash, version.lines ? JSON.stringify(version.lines) : null, time);
      }
    });
    this.unsaved.clear();
  }

  saveIfChanged(): void {
    if (this.unsaved.size > 0) this.save();
  }

  /** Forgets the oldest read versions beyond the limit. */
  trim(): void {
    this.store
      .sql("DELETE FROM sights WHERE time < (SELECT time FROM sights ORDER BY time DESC LIMIT 1 OFFSET ?)")
      .run(MOST_SAVED);
  }

  private set(viewer: string, path: string, version: ReadVersion | undefined): void {
    const key = `${viewer}\n${path}`;
    const combined = version && combine(this.unsaved.get(key)?.version, version);
    this.unsaved.set(key, { viewer, path, version: combined, time: this.clock.now() });
    // Only a store that cannot be written lets so many pile up.
    if (this.unsaved.size > MOST_UNSAVED) this.unsaved.delete(this.unsaved.keys().next().value ?? key);
    this.saveSoon();
  }

  private get(viewer: string, path: string): ReadVersion | undefined {
    const unsaved = this.unsaved.get(`${viewer}\n${path}`);
    const row = this.store
      .sql<{ hash: string; lines: string | null; time: number }>(
        "SELECT hash, lines, time FROM sights WHERE viewer = ? AND path = ?",
      )
      .get(viewer, path);
    const saved = row && { hash: row.hash, ...(row.lines !== null && { lines: JSON.parse(row.lines) as LineRange[] }) };
    // Another process may have served this caller since.
    if (unsaved === undefined || (row !== undefined && row.time > unsaved.time && row.hash !== unsaved.version?.hash))
      return saved;
    return unsaved.version && combine(saved, unsaved.version);
  }
}
