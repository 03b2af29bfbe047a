import { type Clock, DAY } from "../../../base/clock.js";
import { pace } from "../../../base/pace.js";
import { isWithin } from "../../../base/paths.js";
import type { Journal } from "../journal/journal.js";
import { blobsOf, encodeStep, isSwap, pathsOf } from "../journal/steps.js";
import type { Archive, Version, WithLock } from "../types.js";
import type { PurgeQuery, Space } from "./types.js";

const CHANGES_AT_ONCE = 200;

const EXPIRED = `
  SELECT position FROM changes WHERE kept = 0 AND time < ? AND position NOT IN (SELECT position FROM unsettled_changes)
  LIMIT ${CHANGES_AT_ONCE}`;
const PURGED = `
  SELECT DISTINCT position FROM changes JOIN change_steps USING (position)
  WHERE time < ?1 AND (?2 = '.' OR path = ?2 OR (path > ?2 || '/' AND path < ?2 || '0'))`;

/** Removes changes from the journal: by age, or when the owner purges them. */
export class Retention {
  archive: Archive = async (versions) => versions.map(() => false);

  constructor(
    private readonly journal: Journal,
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
    const oldest = this.clock.now() - this.days * DAY;
    for (let due; (due = store.sql<{ position: number }>(EXPIRED).all(oldest)).length > 0;) {
      const positions = due.map(({ position }) => position);
      const irreplaceable = await this.irreplaceable(positions);
      await withLock(async () =>
        store.transaction(() => {
          for (const position of positions) {
            if (irreplaceable.has(position)) store.sql("UPDATE changes SET kept = 1 WHERE position = ?").run(position);
            else this.journal.discard(position);
          }
        }),
      );
      await pace();
    }
    await withLock(() => blobs.sweep());
    await this.shrink();
  }

  /** Call it under the lock, with every change settled. */
  async purge({ before = Number.MAX_SAFE_INTEGER, path = "." }: PurgeQuery): Promise<Space> {
    const { store, blobs } = this.journal;
    const start = this.space();
    // People purge to be rid of something that should never have been written, so freed pages are wiped.
    store.sql("PRAGMA secure_delete = ON").get();
    try {
      // A result that is kept for a retry quotes content too.
      store.sql("UPDATE requests SET result = json_replace(result, '$.diff', '')").run();
      const positions = store.sql<{ position: number }>(PURGED).all(before, path);
      while (positions.length > 0) {
        const some = positions.splice(-CHANGES_AT_ONCE);
        store.transaction(() => some.forEach(({ position }) => this.forget(position, path)));
        await pace();
      }
      await blobs.sweep(0);
      await this.shrink();
    } finally {
      store.sql("PRAGMA secure_delete = OFF").get();
    }
    store.sql("PRAGMA wal_checkpoint(TRUNCATE)").get();
    const end = this.space();
    return { changes: start.changes - end.changes, bytes: start.bytes - end.bytes };
  }

  /** Forgets what a change did at or below a path. Moves stay: they hold no content, and other steps may need them. */
  private forget(position: number, path: string): void {
    const { store, blobs } = this.journal;
    store.sql("UPDATE requests SET position = NULL WHERE position = ?").run(position);
    const steps = this.journal.steps(position);
    if (steps.flatMap(pathsOf).every((each) => isWithin(path, each))) return this.journal.discard(position);
    for (const step of steps.filter((each) => isSwap(each) && isWithin(path, each.path))) {
      blobsOf(step).forEach((hash) => blobs.release(hash));
      store
        .sql("DELETE FROM change_steps WHERE position = ? AND path = ? AND step = ?")
        .run(position, step.path, encodeStep(step));
    }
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
