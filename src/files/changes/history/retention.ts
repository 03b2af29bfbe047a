import { type Clock, DAY, isRecent } from "../../../base/clock.js";
import { groupBy } from "../../../base/collections.js";
import { BatonError } from "../../../base/errors.js";
import { pace } from "../../../base/pace.js";
import { isWithin } from "../../../base/paths.js";
import { showName } from "../../../base/wording.js";
import type { Journal } from "../journal/journal.js";
import { blobsOf, encodeStep, isMove, isSwap, pathsOf, type Swap } from "../journal/steps.js";
import type { Archive, Version, WithLock } from "../types.js";
import { hasStepsAfter, hasStepsBefore, type PlacedStep, stepsUnderEarlierNames } from "./earlier-names.js";
import type { PathHistory } from "./path-history.js";
import type { Purged, PurgeQuery, Space } from "./types.js";

const CHANGES_AT_ONCE = 200;

/** A step of the clock beyond this may be a fault and not an absence, so retention believes it only after a day. */
const LONGEST_TRUSTED_STEP = 7 * DAY;
const CLOCK_READING = "retention.clock";

interface ClockReading {
  readonly time: number;
  /** The last step beyond the trusted length. */
  readonly leap?: { readonly from: number; readonly to: number };
}

/** A change that follows one which is still young only looks old: it was made while the clock was set back. */
const FIRST_YOUNG = "SELECT position FROM changes WHERE +time BETWEEN ? AND ? ORDER BY position LIMIT 1";

const EXPIRED = `
  SELECT position FROM changes
  WHERE kept = 0 AND time < ? AND position < ? AND position NOT IN (SELECT position FROM unsettled_changes)
  ORDER BY time LIMIT ${CHANGES_AT_ONCE}`;
const PURGED = `
  SELECT DISTINCT position FROM changes JOIN change_steps USING (position)
  WHERE time < ?1 AND position <= ?4 AND (?2 = '.' OR path = ?2 OR (path > ?2 || '/' AND path < ?2 || '0'))
  UNION SELECT position FROM changes WHERE time < ?1 AND position <= ?4 AND position IN (SELECT value FROM json_each(?3))`;

/** Removes changes from the journal: by age, or when the owner purges them. */
export class Retention {
  archive: Archive = async (versions) => versions.map(() => false);

  constructor(
    private readonly journal: Journal,
    private readonly pathHistory: PathHistory,
    private readonly clock: Clock,
    private readonly days: number,
  ) {}

  space(): Space {
    const changes =
      this.journal.store.sql<{ count: number }>("SELECT count(*) AS count FROM changes").get()?.count ?? 0;
    return { changes, bytes: this.journal.blobs.storedBytes() };
  }

  /** The archive may be slow, so it is asked without the lock. */
  async expire(withLock: WithLock): Promise<void> {
    const { store, blobs } = this.journal;
    const oldest = this.believedTime() - this.days * DAY;
    const young = store.sql<{ position: number }>(FIRST_YOUNG).get(oldest, this.clock.now());
    const end = young?.position ?? Number.MAX_SAFE_INTEGER;
    for (let due; (due = store.sql<{ position: number }>(EXPIRED).all(oldest, end)).length > 0;) {
      const positions = due.map(({ position }) => position);
      const irreplaceable = await this.irreplaceable(positions);
      await withLock(async () =>
        store.transaction(() => {
          this.pathHistory.noteRemoval();
          for (const position of positions) {
            const isKept = irreplaceable.has(position) || this.linksToKept(position);
            if (isKept) store.sql("UPDATE changes SET kept = 1 WHERE position = ?").run(position);
            else this.journal.discard(position);
          }
        }),
      );
      await pace();
    }
    await withLock(() => blobs.sweep());
    await this.shrink();
  }

  /**
   * Call it under the lock, with every change settled.
   * @param spellings The names that the journal has for one file or folder.
   * @param last The position when the purge was asked for. Changes that were made while it waited stay.
   */
  async purge(
    spellings: readonly string[],
    last: number,
    { before = Number.MAX_SAFE_INTEGER, asOf }: PurgeQuery,
  ): Promise<Purged> {
    const { store, blobs } = this.journal;
    const changed = spellings.find((name) => asOf !== undefined && hasStepsAfter(store, name, asOf));
    if (changed !== undefined) {
      const message = `${showName(changed)} has changed since it was shown, so nothing was purged.`;
      throw new BatonError("CONFLICT", message, "Look at its history again.");
    }
    const start = this.space();
    const forgotten: string[][] = [];
    // People purge to be rid of something that should never have been written, so freed pages are wiped.
    store.sql("PRAGMA secure_delete = ON").get();
    try {
      // A result that is kept for a retry quotes content too.
      store.sql("UPDATE requests SET result = json_replace(result, '$.diff', '')").run();
      for (const path of spellings) forgotten.push(await this.forgetAll(path, before, last));
      await blobs.sweep(0);
      await this.shrink();
    } finally {
      store.sql("PRAGMA secure_delete = FAST").get();
    }
    store.sql("PRAGMA wal_checkpoint(TRUNCATE)").get();
    const end = this.space();
    const earlierNames = [...new Set(forgotten.flat())]
      .filter((name) => !spellings.some((path) => isWithin(path, name)))
      .toSorted();
    // The journal grows if versions that stay were deltas against those that went.
    return { changes: start.changes - end.changes, bytes: Math.max(0, start.bytes - end.bytes), earlierNames };
  }

  private async forgetAll(path: string, before: number, last: number): Promise<string[]> {
    const { store } = this.journal;
    const earlier = groupBy(path === "." ? [] : await stepsUnderEarlierNames(store, path), ({ position }) => position);
    const traced = JSON.stringify([...earlier.keys()]);
    const positions = store.sql<{ position: number }>(PURGED).all(before, path, traced, last);
    const forgotten: string[][] = [];
    while (positions.length > 0) {
      const some = positions.splice(-CHANGES_AT_ONCE);
      store.transaction(() => {
        this.pathHistory.noteRemoval();
        for (const { position } of some) forgotten.push(this.forget(position, path, earlier.get(position) ?? []));
      });
      await pace();
    }
    return forgotten.flat();
  }

  /**
   * Forgets what a change did at or below a path, and its steps under earlier names. Gives the names whose versions went.
   * In a change that did more, moves stay: they hold no content, and other steps may need them.
   */
  private forget(position: number, path: string, earlier: readonly PlacedStep[]): string[] {
    this.journal.store.sql("UPDATE requests SET position = NULL WHERE position = ?").run(position);
    const steps = this.journal.steps(position);
    const traced = new Set(earlier.map(({ step }) => encodeStep(step)));
    const purged = steps.filter(
      (step) => pathsOf(step).every((each) => isWithin(path, each)) || traced.has(encodeStep(step)),
    );
    const swaps = purged.filter(isSwap);
    if (purged.length === steps.length) this.journal.discard(position);
    else this.removeSwaps(position, swaps);
    return swaps.map((step) => step.path);
  }

  private removeSwaps(position: number, swaps: readonly Swap[]): void {
    const { store, blobs } = this.journal;
    for (const step of swaps) {
      blobsOf(step).forEach((hash) => blobs.release(hash));
      store
        .sql("DELETE FROM change_steps WHERE position = ? AND path = ? AND step = ?")
        .run(position, step.path, encodeStep(step));
      store.sql("DELETE FROM undone_paths WHERE undoes = ? AND path = ?").run(position, step.path);
    }
  }

  /** The time by which to judge age. A clock that leaps ahead and comes back within a day erases nothing. */
  private believedTime(): number {
    const { store } = this.journal;
    const now = this.clock.now();
    const first = store.sql<{ time: number | null }>("SELECT min(time) AS time FROM changes WHERE kept = 0").get();
    const stored = store.metadata(CLOCK_READING);
    const last = stored === undefined ? { time: first?.time ?? now } : (JSON.parse(stored) as ClockReading);
    const leap = now - last.time > LONGEST_TRUSTED_STEP ? { from: last.time, to: now } : last.leap;
    store.setMetadata(CLOCK_READING, JSON.stringify({ time: now, leap } satisfies ClockReading));
    return leap !== undefined && isRecent(leap.to, DAY, now) ? leap.from : now;
  }

  /** Whether a change moved something of which older versions are kept. A purge finds those only through the move. */
  private linksToKept(position: number): boolean {
    const moves = this.journal.steps(position).filter(isMove);
    return moves.some(({ from }) => hasStepsBefore(this.journal.store, from, position));
  }

  /** The changes that deleted a file, or replaced content that neither Baton wrote nor the archive holds. */
  private async irreplaceable(positions: readonly number[]): Promise<Set<number>> {
    const { blobs } = this.journal;
    const irreplaceable = new Set<number>();
    const doubtful: (Version & { position: number })[] = [];
    for (const position of positions) {
      for (const { path, before, after, tail } of this.journal.steps(position).filter(isSwap)) {
        if (before?.kind !== "file" || tail !== undefined) continue;
        if (after?.kind !== "file") irreplaceable.add(position);
        else if (!blobs.wasWritten(before.hash)) {
          const read = async function* (): AsyncGenerator<Uint8Array> {
            yield* blobs.open(before.hash).read();
          };
          doubtful.push({ position, path, size: before.size, read });
        }
      }
      await pace();
    }
    const asked = doubtful.filter(({ position }) => !irreplaceable.has(position));
    const isHeld = asked.length === 0 ? [] : await this.archive(asked);
    for (const [index, { position }] of asked.entries()) if (isHeld[index] !== true) irreplaceable.add(position);
    return irreplaceable;
  }

  /** Gives free pages back to the file system, a few at a time. */
  private async shrink(): Promise<void> {
    const { store } = this.journal;
    const free = store.sql<{ freelist_count: number }>("PRAGMA freelist_count").get()?.freelist_count ?? 0;
    for (let freed = 0; freed < free; freed += 500) {
      store.sql("PRAGMA incremental_vacuum(500)").all();
      await pace();
    }
  }
}
