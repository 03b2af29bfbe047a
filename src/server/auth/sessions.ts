import { LRUCache } from "lru-cache";
import type { Principal } from "../../base/caller.js";
import { type Clock, isRecent, MINUTE, SECOND } from "../../base/clock.js";
import { secretId } from "../../base/ids.js";
import { LIMITS } from "../../base/limits.js";
import type { Store } from "../../base/store/store.js";

export interface SessionParts {
  readonly settings: { readonly sessionIdleSeconds: number };
  readonly store: Store;
  readonly clock: Clock;
}

export interface McpSession {
  readonly id: string;
  readonly principal: string;
  /** The name that the client gave itself. */
  readonly client: string;
  readonly created: number;
  readonly used: number;
}

/** A principal's old sessions are deleted once in this many openings, so that the table is bounded without a timer or a long pause. */
const OPENINGS_PER_SWEEP = 500;
const MOST_UNSAVED = 10_000;

/** The sessions of 2025-era clients. Each is one row and nothing in memory, so it outlasts a restart. */
export class Sessions {
  private readonly idleMs: number;
  private readonly openings = new Map<string, number>();
  /** The sessions that a full disk had no room for. Each is saved at its first use after that. */
  private readonly unsaved = new LRUCache<string, McpSession>({ maxSize: MOST_UNSAVED, sizeCalculation: () => 1 });

  constructor(private readonly parts: SessionParts) {
    this.idleMs = parts.settings.sessionIdleSeconds * SECOND;
  }

  open({ name }: Principal, client: string): string {
    const id = secretId();
    const now = this.parts.clock.now();
    const label = client.slice(0, LIMITS.nameCharacters).toWellFormed();
    this.save({ id, principal: name, client: label, created: now, used: now });
    const earlier = this.openings.get(name) ?? 0;
    this.openings.set(name, earlier + 1);
    if (earlier % OPENINGS_PER_SWEEP === 0) this.parts.store.ifRoom(() => this.sweep(name, now));
    return id;
  }

  /** This principal's session of that id, which then counts as used. Another principal's counts as unknown. */
  touch(id: string, { name }: Principal): McpSession | undefined {
    const { store, clock } = this.parts;
    const now = clock.now();
    const unsaved = this.unsaved.get(id);
    if (unsaved?.principal === name && isRecent(unsaved.used, this.idleMs, now)) {
      this.save({ ...unsaved, used: now });
      return unsaved;
    }
    const row = store.sql<McpSession>("SELECT * FROM sessions WHERE id = ? AND principal = ?").get(id, name);
    if (row === undefined || !isRecent(row.used, this.idleMs, now)) return undefined;
    // A write on every call would cost more than most calls do.
    if (!isRecent(row.used, Math.min(MINUTE, this.idleMs / 20), now)) {
      store.ifRoom(() => store.sql("UPDATE sessions SET used = ? WHERE id = ?").run(now, id));
    }
    return row;
  }

  end(id: string): boolean {
    return this.unsaved.delete(id) || this.parts.store.sql("DELETE FROM sessions WHERE id = ?").run(id).changes > 0;
  }

  /** The live sessions of some principals: those that were used last, and how many there are. */
  recent(limit: number, isWanted: (principal: string) => boolean): { items: McpSession[]; total: number } {
    const { store, clock } = this.parts;
    const live = "FROM sessions WHERE used > ?1 - ?2 AND used < ?1 + ?2";
    const counts = store
      .sql<{ principal: string; total: number }>(`SELECT principal, count(*) AS total ${live} GROUP BY principal`)
      .all(clock.now(), this.idleMs)
      .filter(({ principal }) => isWanted(principal));
    const items = store
      .sql<McpSession>(
        `SELECT * ${live} AND principal IN (SELECT value FROM json_each(?3)) ORDER BY used DESC LIMIT ?4`,
      )
      .all(clock.now(), this.idleMs, JSON.stringify(counts.map(({ principal }) => principal)), limit);
    return { items, total: counts.reduce((sum, { total }) => sum + total, 0) };
  }

  private save(session: McpSession): void {
    const { store } = this.parts;
    const { id, principal, client, created, used } = session;
    const insert = store.sql("INSERT INTO sessions VALUES (?, ?, ?, ?, ?)");
    if (store.ifRoom(() => insert.run(id, principal, client, created, used))) this.unsaved.delete(id);
    else this.unsaved.set(id, session);
  }

  /** A principal that opens too many loses only its own, and the least used first. */
  private sweep(principal: string, now: number): void {
    const { store } = this.parts;
    const sql = `DELETE FROM sessions WHERE id IN (
      SELECT id FROM sessions WHERE principal = ? ORDER BY used DESC LIMIT ? OFFSET ?)`;
    store.sql(sql).run(principal, 2 * OPENINGS_PER_SWEEP, LIMITS.sessionsPerPrincipal);
    store
      .sql("DELETE FROM sessions WHERE id IN (SELECT id FROM sessions WHERE principal = ? AND used <= ? LIMIT ?)")
      .run(principal, now - this.idleMs, 2 * OPENINGS_PER_SWEEP);
  }
}
