import { identityKey } from "../../../base/identity.js";
import { pace } from "../../../base/pace.js";
import { ancestorsOf } from "../../../base/paths.js";
import type { Store } from "../../../base/store/store.js";
import { changeIdOf } from "../journal/journal.js";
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

/** Where a step stands in the journal. */
export interface Place {
  readonly position: number;
  readonly number: number;
}

const END: Place = { position: Number.MAX_SAFE_INTEGER, number: 0 };
const inOrder = (a: Place, b: Place): number => a.position - b.position || a.number - b.number;

interface TouchRow extends ChangeRow, Place {
  readonly path: string;
  readonly kind: Touch["kind"];
  readonly outcome: string;
  readonly hash: string | null;
  readonly isMove: number;
  /** Where a move came from. */
  readonly source: string | null;
}

const TOUCHES = `
  SELECT position, number, tag, time, principal, agent, tool, undoes, path, kind, outcome, hash, step ->> 'from' AS source,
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

/** What is at a path now. Only a file has a short hash, and a time at which it was last written. */
export interface Present {
  readonly hash?: string | undefined;
  readonly modifiedMs?: number | undefined;
}

/** Whether a path is as a change left it. The files of a moved folder have no hash on record, but keep their times. */
export function isAsLeft(touch: Touch, now: Present | undefined): boolean {
  if (now === undefined || touch.deleted) return now === undefined && touch.deleted;
  if (touch.hash !== undefined && now.hash !== undefined) return touch.hash === now.hash;
  return touch.hash !== undefined || Math.floor(now.modifiedMs ?? 0) <= touch.time;
}

/** Completes "It was last changed …". */
export function authorship(touch: Touch | undefined): string {
  if (touch === undefined) return "outside Baton, by a person or another program";
  const who = touch.agent === undefined ? touch.principal : `${touch.agent} (${touch.principal})`;
  return `by ${who} with ${touch.tool} at ${new Date(touch.time).toISOString()}, in change ${touch.changeId}`;
}

/** Who changed which path. */
export class Touches {
  constructor(private readonly store: Store) {}

  last(path: string): Touch | undefined {
    const row = this.lastBefore(path, END);
    return row && touchOf(row);
  }

  /** The change that left a path as it is now. Undefined when that happened outside Baton. */
  behind(path: string, now: Present | undefined): Touch | undefined {
    const touch = this.last(path);
    return touch !== undefined && isAsLeft(touch, now) ? touch : undefined;
  }

  /** Whether a step is the last on this very name, whatever has become of the folders above it. */
  isLastStep(path: string, { position, number }: Place): boolean {
    const row = this.lastRow(path, END);
    return row?.position === position && row.number === number;
  }

  /** The move, if it still stands, that brought or took away a folder above a path. */
  folderMove(path: string): Touch | undefined {
    const row = this.lastMoveAbove(path, END);
    return row?.undoes === null ? touchOf(row) : undefined;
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
        const key = `${identityKey(summaryOf(row))}\n${row.path}`;
        latest.delete(key);
        latest.set(key, row);
      }
      await pace();
    }
    return [...latest.values()].map(touchOf);
  }

  /** @param from Moves before this position are not followed back. */
  private lastBefore(path: string, limit: Place, from = 0): TouchRow | undefined {
    const [own, move] = [this.lastRow(path, limit), this.lastMoveAbove(path, limit)];
    if (move === undefined || (own !== undefined && inOrder(own, move) > 0)) return own;
    // The change that moved the folder may have written the file first, under its old name.
    const oldName =
      move.position < from || move.source === null ? undefined : move.source + path.slice(move.path.length);
    const earlier =
      oldName === undefined ? undefined : this.lastBefore(oldName, { ...move, number: move.number - 1 }, move.position);
    const left = earlier?.position === move.position ? earlier : undefined;
    return { ...move, path, kind: left?.kind ?? own?.kind ?? "file", hash: left?.hash ?? null };
  }

  private lastMoveAbove(path: string, limit: Place): TouchRow | undefined {
    const rows = ancestorsOf(path).map((folder) => this.lastRow(folder, limit));
    return rows
      .filter((row): row is TouchRow => Boolean(row?.isMove))
      .toSorted(inOrder)
      .at(-1);
  }

  private lastRow(path: string, { position, number }: Place): TouchRow | undefined {
    return this.store
      .sql<TouchRow>(
        `${TOUCHES} WHERE path = ? AND (position, number) < (?, ?) ORDER BY position DESC, number DESC LIMIT 1`,
      )
      .get(path, position, number);
  }
}
