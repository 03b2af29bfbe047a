import { sha256, shortHash } from "../../../base/hash.js";
import { identityKey } from "../../../base/identity.js";
import { pace } from "../../../base/pace.js";
import { ancestorsOf } from "../../../base/paths.js";
import type { Store } from "../../../base/store/store.js";
import type { Naming } from "../../workspace/naming.js";
import { changeIdOf } from "../journal/journal.js";
import { decodeStep, hashOf, isMove, type PathState } from "../journal/steps.js";
import type { ChangeSummary, LastChangesQuery, PathEntry } from "./types.js";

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
export interface StepPosition {
  readonly position: number;
  readonly number: number;
}

const END: StepPosition = { position: Number.MAX_SAFE_INTEGER, number: 0 };

interface StepRow extends ChangeRow, StepPosition {
  readonly path: string;
  readonly kind: PathEntry["kind"];
  /** Null in the row for a move's source. */
  readonly step: string | null;
}

const STEPS = `
  SELECT position, number, tag, time, principal, agent, tool, undoes, path, kind, step
  FROM change_steps JOIN changes USING (position)`;
const EARLIER_STEPS = `${STEPS} WHERE path = ? AND (position, number) < (?, ?)`;
const LATEST_FIRST = "ORDER BY position DESC, number DESC";
const MOST_ENTRIES = 50;
// SQLite compiles a statement again each time that its LIMIT is bound.
const OWN_STEPS = `${EARLIER_STEPS} ${LATEST_FIRST} LIMIT ${MOST_ENTRIES}`;
const LAST_STEP = `${EARLIER_STEPS} ${LATEST_FIRST} LIMIT 1`;
const LAST_MOVE = `${EARLIER_STEPS} AND (step IS NULL OR step ->> 'from' IS NOT NULL) ${LATEST_FIRST} LIMIT 1`;
/** The files and folders whose names are as long as a given one. */
const STARTS_OF_LENGTH = `
  SELECT substr(path, 1, length(?1)) AS name FROM change_steps WHERE substr(path, length(?1) + 1, 1) IN ('', '/')
  GROUP BY name ORDER BY max(position) DESC`;

const CHANGES_AT_ONCE = 500;
const REMOVALS = "history.removals";

export function summaryOf({ position, tag, time, principal, agent, tool }: ChangeRow): ChangeSummary {
  return { changeId: changeIdOf(position, tag), position, time, principal, agent: agent ?? undefined, tool };
}

export function shortHashOf(entry: PathState | undefined): string | undefined {
  const hash = entry?.kind === "link" ? sha256(entry.target) : hashOf(entry);
  return hash && shortHash(hash);
}

/** @param path The row's own path, or one below the folder that the row moves. */
function entryOf(row: StepRow, path = row.path): PathEntry {
  const movedFolder = path === row.path ? undefined : row.path;
  const shared = {
    ...summaryOf(row),
    // The two rows of a move are one step.
    number: row.number - (row.number % 2),
    path,
    kind: movedFolder === undefined ? row.kind : "file",
    movedFolder,
    isUndo: row.undoes !== null,
  };
  if (row.step === null) return { ...shared, action: "left", deleted: true };
  const step = decodeStep(row.step);
  if (isMove(step)) {
    const from = step.from + path.slice(row.path.length);
    return { ...shared, action: "arrived", deleted: false, from, hash: step.hash && shortHash(step.hash) };
  }
  const [hashBefore, hash] = [step.before, step.after].map(shortHashOf);
  return { ...shared, action: "replaced", deleted: step.after === undefined, hash, hashBefore };
}

function newestFirst(rows: readonly StepRow[], path: string): PathEntry[] {
  return rows.toSorted((a, b) => b.position - a.position || b.number - a.number).map((row) => entryOf(row, path));
}

/** The journal, read by path. It checks no caller's rights. */
export class PathHistory {
  constructor(private readonly store: Store) {}

  /** Grows with every purge or expiry, in any process. What was learnt from the journal before may then not hold. */
  removals(): number {
    return Number(this.store.metadata(REMOVALS) ?? 0);
  }

  /** Call it in the transaction that removes steps. */
  noteRemoval(): void {
    this.store.setMetadata(REMOVALS, String(this.removals() + 1));
  }

  /** The latest steps that changed what is at a path, newest first, back to the last time that it was moved. */
  entries(path: string, { position, number }: StepPosition = END): PathEntry[] {
    const rows = [
      ...this.store.sql<StepRow>(OWN_STEPS).all(path, position, number),
      ...ancestorsOf(path).flatMap((folder) => this.store.sql<StepRow>(LAST_MOVE).all(folder, position, number)),
    ];
    const entries = newestFirst(rows, path);
    const lastMove = entries.findIndex(({ action }) => action !== "replaced");
    return lastMove === -1 ? entries : entries.slice(0, lastMove + 1);
  }

  /** The last step on a path, or the move of a folder above it if that came later. */
  last(path: string, before: StepPosition = END, sincePosition = 0): PathEntry | undefined {
    const [entry] = this.current(path, before);
    if (entry === undefined || entry.position < sincePosition) return undefined;
    if (entry.movedFolder === undefined || entry.from === undefined) return entry;
    // The change that moved the folder may have written the file first, under its old name.
    const written = this.last(entry.from, entry, entry.position);
    return written ? { ...entry, kind: written.kind, hash: written.hash } : entry;
  }

  /** The journal's spellings of a file or folder, the latest first. The disk knows only the present one, if any. */
  spellingsOf(path: string, naming: Naming): string[] {
    if (naming.isExact || path === ".") return [];
    const starts = this.store.sql<{ name: string }>(STARTS_OF_LENGTH);
    const forms = new Set([path.normalize("NFC"), path.normalize("NFD")]);
    const names = new Set([...forms].flatMap((form) => starts.all(form).map(({ name }) => name)));
    return [...names].filter((name) => naming.keyOf(name) === naming.keyOf(path));
  }

  /** The last move of a folder above a path, even if the path itself was changed afterwards. */
  lastFolderMove(path: string): PathEntry | undefined {
    return this.current(path, END).find(({ movedFolder }) => movedFolder !== undefined);
  }

  /** Whether a step is the last on this exact name, whatever has become of the folders above it. */
  isLastStep(path: string, { position, number }: StepPosition): boolean {
    const row = this.store.sql<StepRow>(LAST_STEP).get(path, END.position, END.number);
    return row?.position === position && row.number === number;
  }

  /** Whether one of the latest changes to a path started from or left the content with this short hash. */
  hadVersion(path: string, hash: string): boolean {
    const sql = `
      SELECT 1 FROM (SELECT hash, step FROM change_steps WHERE path = ?1 ORDER BY position DESC LIMIT 100)
      WHERE hash = ?2 OR substr(step ->> '$.before.hash', 1, 16) = ?2`;
    return this.store.sql(sql).get(path, hash) !== undefined;
  }

  /** For each path and each caller who changed it, their last change, oldest first. */
  async lastChanges({ after = 0, principal }: LastChangesQuery): Promise<PathEntry[]> {
    const latest = new Map<string, StepRow>();
    const range =
      "SELECT min(position) AS first, (SELECT max(position) FROM changes) AS last FROM changes WHERE position > ?";
    const { first, last } = this.store.sql<{ first: number | null; last: number }>(range).get(after) ?? {};
    for (let start = first ?? Infinity; start <= (last ?? 0); start += CHANGES_AT_ONCE) {
      const rows = this.store
        .sql<StepRow>(
          `${STEPS} WHERE (position, number) IN (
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
    return [...latest.values()].map((row) => entryOf(row));
  }

  /** A path's last step and the moves of the folders above it. A move lapses once its folder's name is used again. */
  private current(path: string, { position, number }: StepPosition): PathEntry[] {
    const lastStep = this.store.sql<StepRow>(LAST_STEP);
    const rows = [path, ...ancestorsOf(path)].flatMap((name) => lastStep.all(name, position, number));
    return newestFirst(rows, path).filter(
      ({ movedFolder, action }) => movedFolder === undefined || action !== "replaced",
    );
  }
}
