import type { Store } from "../../store/store.js";
import { changeIdOf } from "../journal/journal.js";
import { ancestorsOf } from "../names.js";
import { pace } from "../pace.js";
import type { ChangeSummary, Touch, TouchQuery } from "../types/history.js";

export interface ChangeRow {
  readonly position: number;
  readonly tag: string;
  readonly time: number;
  readonly principal: string;
  readonly agent: string | null;
  readonly tool: string;
  readonly undoes: number | null;
}

interface TouchRow extends ChangeRow {
  readonly path: string;
  readonly kind: Touch["kind"];
  readonly outcome: string;
  readonly hash: string | null;
  readonly isMove: number;
}

const TOUCHES = `
  SELECT position, tag, time, principal, agent, tool, undoes, path, kind, outcome, hash,
    step IS NULL OR step ->> 'from' IS NOT NULL AS isMove
  FROM change_steps JOIN changes USING (position)`;
const CHANGES_AT_ONCE = 500;

export function summaryOf({ position, tag, time, principal, agent, tool }: ChangeRow): ChangeSummary {
  return { changeId: changeIdOf(position, tag), position, time, principal, agent: agent ?? undefined, tool };
}

function touchOf(row: TouchRow): Touch {
  return {
    ...summaryOf(row),
    path: row.path,
    kind: row.kind,
    deleted: row.outcome !== "present",
    hash: row.hash ?? undefined,
  };
}

/** Completes "It was last changed …" for a file that now has this hash, or none. */
export function authorship(touch: Touch | undefined, currentHash: string | undefined): string {
  const isCurrent = touch !== undefined && (touch.hash === currentHash || (touch.hash === undefined && !touch.deleted));
  if (!isCurrent) return "outside Baton, by a person or another program";
  const who = touch.agent === undefined ? touch.principal : `${touch.agent} (${touch.principal})`;
  return `by ${who} with ${touch.tool} at ${new Date(touch.time).toISOString()}, in change ${touch.changeId}`;
}

/** Who changed which path. */
export class Touches {
  constructor(private readonly store: Store) {}

  last(path: string): Touch | undefined {
    let last = this.lastRow(path);
    for (const folder of ancestorsOf(path)) {
      const row = this.lastRow(folder);
      if (row?.isMove && row.position > (last?.position ?? 0)) last = { ...row, path, kind: last?.kind ?? "file" };
    }
    return last && touchOf(last);
  }

  /** Whether one of the latest changes to a path started from or left the content with this short hash. */
  hadVersion(path: string, hash: string): boolean {
    const sql = `
      SELECT 1 FROM (SELECT hash, step FROM change_steps WHERE path = ?1 ORDER BY position DESC LIMIT 100)
      WHERE hash = ?2 OR substr(step ->> '$.before.hash', 1, 16) = ?2`;
    return this.store.sql(sql).get(path, hash) !== undefined;
  }

  async since({ after = 0, principal }: TouchQuery): Promise<Touch[]> {
    const latest = new Map<string, TouchRow>();
    const range =
      "SELECT min(position) AS first, (SELECT max(position) FROM changes) AS last FROM changes WHERE position > ?";
    const { first, last } = this.store.sql<{ first: number | null; last: number }>(range).get(after) ?? {};
    for (let start = first ?? Infinity; start <= (last ?? 0); start += CHANGES_AT_ONCE) {
      const rows = this.store
        .sql<TouchRow>(
          `${TOUCHES} WHERE (position, number) IN (
             SELECT position, number FROM (
               SELECT position, number, max(position * 1048576 + number) FROM change_steps JOIN changes USING (position)
               WHERE position >= ?1 AND position < ?2 AND (?3 IS NULL OR principal = ?3) GROUP BY path, principal, agent))
           ORDER BY position, number`,
        )
        .all(start, start + CHANGES_AT_ONCE, principal ?? null);
      for (const row of rows) {
        const key = `${row.principal}\n${row.agent ?? ""}\n${row.path}`;
        latest.delete(key);
        latest.set(key, row);
      }
      await pace();
    }
    return [...latest.values()].map(touchOf);
  }

  private lastRow(path: string): TouchRow | undefined {
    return this.store.sql<TouchRow>(`${TOUCHES} WHERE path = ? ORDER BY position DESC, number DESC LIMIT 1`).get(path);
  }
}
