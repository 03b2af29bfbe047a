import type { Call } from "../../../base/caller.js";
import { type Clock, SECOND } from "../../../base/clock.js";
import { LIMITS } from "../../../base/limits.js";
import type { Store } from "../../../base/store/store.js";

/** A result counts only once its change has landed: until then it may still be rolled back. */
const RECALL = `
  SELECT result FROM requests
  LEFT JOIN changes USING (position) LEFT JOIN unsettled_changes USING (position)
  WHERE key = ? AND requests.time > ?
    AND (requests.position IS NULL OR (tag IS NOT NULL AND coalesce(state, 'applied') = 'applied'))`;

/** The results of calls that carried a `requestId`. */
export class Requests {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  recall<T>({ requestKey }: Call): T | undefined {
    if (requestKey === undefined) return undefined;
    const row = this.store.sql<{ result: string }>(RECALL).get(requestKey, this.oldest());
    return row && (JSON.parse(row.result) as T);
  }

  keep({ requestKey }: Call, result: unknown, position?: number): void {
    if (requestKey === undefined) return;
    this.store
      .sql("INSERT OR REPLACE INTO requests VALUES (?, ?, ?, ?)")
      .run(requestKey, this.clock.now(), position ?? null, JSON.stringify(result ?? null));
  }

  async keepDurably(call: Call, result: unknown): Promise<void> {
    if (call.requestKey === undefined) return;
    this.keep(call, result);
    await this.store.flush();
  }

  expire(): void {
    this.store.sql("DELETE FROM requests WHERE time <= ?").run(this.oldest());
  }

  private oldest(): number {
    return this.clock.now() - LIMITS.requestIdSeconds * SECOND;
  }
}
