import { LRUCache } from "lru-cache";
import type { Caller } from "../../../base/caller.js";
import type { Clock } from "../../../base/clock.js";
import { foldName } from "../../../base/identity.js";
import type { Store } from "../../../base/store/store.js";
import { SMALL_BYTES } from "../journal/content.js";
import type { LineRange, ReadVersion } from "../types/history.js";
import { joinRanges } from "./line-ranges.js";

const MOST_SIGHTS = 200_000;
const MOST_UNSAVED = 20_000;
const MOST_RECENT_BYTES = 8 * 1024 * 1024;
const ENTRY_OVERHEAD = 200;

/** In a session's record, it keeps the shared one from speaking for a file that the session has replaced unseen. */
const UNSEEN: ReadVersion = { hash: "" };

interface Unsaved {
  readonly viewer: string;
  readonly path: string;
  /** Undefined when the file is to be forgotten. */
  readonly sight: ReadVersion | undefined;
  readonly time: number;
}

/**
 * The records that speak for a caller, the most particular first. Chats that share a credential and state no label can
 * be told apart only by their sessions, and hosted clients open a new one for every call.
 */
function viewersOf({ principal: { name }, agent, sessionId }: Caller): [own: string | undefined, shared?: string] {
  if (agent !== undefined) return [`${name}\nagent ${foldName(agent)}`];
  return [sessionId === undefined ? undefined : `${name}\nsession ${sessionId}`, name];
}

function combine(earlier: ReadVersion | undefined, later: ReadVersion): ReadVersion {
  if (earlier?.hash !== later.hash || later.lines === undefined) return later;
  return earlier.lines === undefined
    ? earlier
    : { hash: later.hash, lines: joinRanges([...earlier.lines, ...later.lines]) };
}

/** Which version of each file a caller last saw. A read touches only memory, which is saved in batches. */
export class Sights {
  private readonly unsaved = new Map<string, Unsaved>();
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

  read(caller: Caller, path: string, sight: ReadVersion, bytes?: Uint8Array): void {
    for (const viewer of viewersOf(caller)) {
      if (viewer !== undefined) this.set(viewer, path, sight);
    }
    if (bytes === undefined || bytes.length > SMALL_BYTES || this.recent.has(sight.hash)) return;
    this.recent.set(sight.hash, Buffer.from(bytes));
  }

  /** A write never advances the shared record, or one chat's write would count as seen by all the others. */
  wrote(caller: Caller, path: string, sight: ReadVersion | undefined): void {
    const [own, shared] = viewersOf(caller);
    if (own !== undefined) this.set(own, path, sight ?? (shared === undefined ? undefined : UNSEEN));
  }

  of(caller: Caller, path: string): ReadVersion | undefined {
    for (const viewer of viewersOf(caller)) {
      const sight = viewer === undefined ? undefined : this.get(viewer, path);
      if (sight !== undefined) return sight.hash === UNSEEN.hash ? undefined : sight;
    }
    return undefined;
  }

  /** The paths below a folder of which the caller may have a sight. */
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

  recentVersion(hash: string): Buffer | undefined {
    return this.recent.get(hash);
  }

  /** Saves the memory, in one transaction with `work`. */
  save(work: () => void = () => {}): void {
    this.store.transaction(() => {
      work();
      for (const { viewer, path, sight: unsaved, time } of this.unsaved.values()) {
        const sight = unsaved?.lines === undefined ? unsaved : this.get(viewer, path);
        if (sight === undefined) {
          this.store.sql("DELETE FROM sights WHERE viewer = ? AND path = ?").run(viewer, path);
          continue;
        }
        this.store
          .sql(
            `INSERT INTO sights VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
             SET hash = excluded.hash, lines = excluded.lines, time = excluded.time WHERE excluded.time >= time`,
          )
          .run(viewer, path, sight.hash, sight.lines ? JSON.stringify(sight.lines) : null, time);
      }
    });
    this.unsaved.clear();
  }

  get hasUnsaved(): boolean {
    return this.unsaved.size > 0;
  }

  /** Forgets the oldest sights beyond the bound. */
  trim(): void {
    this.store
      .sql("DELETE FROM sights WHERE time < (SELECT time FROM sights ORDER BY time DESC LIMIT 1 OFFSET ?)")
      .run(MOST_SIGHTS);
  }

  private set(viewer: string, path: string, sight: ReadVersion | undefined): void {
    const key = `${viewer}\n${path}`;
    const combined = sight && combine(this.unsaved.get(key)?.sight, sight);
    this.unsaved.set(key, { viewer, path, sight: combined, time: this.clock.now() });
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
    if (unsaved === undefined || (row !== undefined && row.time > unsaved.time && row.hash !== unsaved.sight?.hash))
      return saved;
    return unsaved.sight && combine(saved, unsaved.sight);
  }
}
