// Which root a state folder belongs to. One folder's journal must never be replayed into another.
import { existsSync } from "node:fs";
import { readdir, realpath, rename, stat } from "node:fs/promises";
import { join } from "node:path";
import { BatonError, invalid } from "../../base/errors.js";
import type { Database } from "../../base/store/sqlite.js";
import type { Store } from "../../base/store/store.js";
import { unlessMissing } from "../../base/system-errors.js";
import { count } from "../../base/wording.js";
import { peek } from "./inspect.js";

/** What a store knows of its root. */
interface RootRecord {
  readonly root?: string;
  readonly rootIdentity?: string;
  /** That of the folder which was at the root's place before. */
  readonly formerIdentity?: string;
  /** Set when a start found the root missing and served an empty folder: the missing one's identity, or "". */
  readonly lostRoot?: string;
  /** The journal's position at that start. */
  readonly lostAt?: string;
}

export function rootRecordIn(database: Pick<Database, "prepare">): RootRecord {
  const sql =
    "SELECT name, value FROM facts WHERE name IN ('root', 'rootIdentity', 'formerIdentity', 'lostRoot', 'lostAt')";
  const rows = database.prepare<{ name: string; value: string }>(sql).all();
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

/** Stays with a folder that is renamed on its disk. The inode alone would not do, since a new folder may reuse it. */
async function folderIdOf(folder: string): Promise<string | undefined> {
  const { ino, birthtimeNs } = await stat(folder, { bigint: true });
  return birthtimeNs > 0 ? `${ino} ${birthtimeNs}` : undefined;
}

async function isEmpty(folder: string): Promise<boolean> {
  return (await readdir(folder).catch(() => undefined))?.length === 0;
}

/** Whether the recorded root is gone, or only stands in for one that was, so that `root` may be its new place. */
async function mayHaveMovedTo(root: string, { root: known, lostRoot }: RootRecord): Promise<boolean> {
  if (known === undefined) return false;
  if (((await unlessMissing(realpath(known))) ?? root) === root) return true;
  return lostRoot !== undefined && (lostRoot === (await folderIdOf(root)) || (await isEmpty(known)));
}

/**
 * For a root with no default state folder yet: brings along the state of the same folder under an earlier name. Where
 * that cannot be proved, as after a move to another disk, it gives a warning for each state that may be this root's.
 */
export async function followRenamedRoot(root: string, stateFolder: string, others: string[]): Promise<string[]> {
  const identity = await folderIdOf(root);
  const warnings: string[] = [];
  for (const other of others) {
    const record = peek(other, rootRecordIn);
    if (record === undefined) continue;
    const warning =
      `This folder starts with no history. If it is the one that was at ${record.root}, its history and tokens are in ` +
      `${other}. To use them, stop Baton, delete ${stateFolder} and move that folder to its place.`;
    if (!(await mayHaveMovedTo(root, record).catch(() => false))) {
      // Another folder has taken this one's place, and may be the one that is meant to go on.
      if (identity !== undefined && [record.rootIdentity, record.formerIdentity].includes(identity))
        warnings.push(warning);
      continue;
    }
    // Once work has been done in the stand-in for a lost root, the state is that folder's as much as this one's.
    const isUntouched = record.lostRoot !== identity || record.lostAt === peek(other, positionIn);
    const isSameFolder =
      identity !== undefined && [record.rootIdentity, record.lostRoot].includes(identity) && isUntouched;
    // Windows refuses while a server has the store open. Another process may also have been first.
    if (isSameFolder) await rename(other, stateFolder).catch(() => {});
    if (isSameFolder && !existsSync(other)) return [];
    if (!isSameFolder && !peek(other, lastWrittenIn)?.some((path) => existsSync(join(root, path)))) continue;
    warnings.push(warning);
  }
  return warnings;
}

function positionIn(database: Pick<Database, "prepare">): string {
  return String(database.prepare<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'changes'").get()?.seq);
}

function lastWrittenIn(database: Pick<Database, "prepare">): string[] {
  const sql = "SELECT path FROM change_steps WHERE kind = 'file' ORDER BY position DESC LIMIT 20";
  return database
    .prepare<{ path: string }>(sql)
    .all()
    .map(({ path }) => path);
}

/**
 * Ties the store to a root, or refuses. It gives a warning if an empty folder has taken the place of the root.
 * @param wasMissing Whether this start has made the root.
 */
export async function bindToRoot(store: Store, root: string, wasMissing: boolean): Promise<string | undefined> {
  store.ensureMetadata("root", () => root);
  const record = rootRecordIn({ prepare: (sql) => store.sql(sql) });
  if (record.root !== root && !(await mayHaveMovedTo(root, record))) {
    throw invalid(
      `The state folder ${store.folder} belongs to the workspace ${record.root}.`,
      "Give each workspace its own STATE_DIR.",
    );
  }
  const identity = await folderIdOf(root);
  const isAnotherFolder = wasMissing || identity !== record.rootIdentity;
  const changes = isAnotherFolder && (await isEmpty(root)) ? rowsIn(store, "changes") : 0;
  if (changes > 0) return noteLostRoot(store, root, record, changes);
  if (record.root !== root) store.setMetadata("root", root);
  store.ifRoom(() => {
    if (record.lostRoot !== undefined && (record.root !== root || record.lostRoot === identity)) {
      store.setMetadata("lostRoot", undefined);
    }
    if (!isAnotherFolder) return;
    store.setMetadata("formerIdentity", record.rootIdentity);
    store.setMetadata("rootIdentity", identity);
  });
  return undefined;
}

/** An unmounted disk, or Docker's bind mount of a folder that was moved, leaves an empty folder too. */
function noteLostRoot(store: Store, root: string, record: RootRecord, changes: number): string {
  const problem = `${root} was missing or empty, though ${store.folder} holds ${count(changes, "change")} to ${record.root === root ? "it" : record.root}.`;
  const advice = "If the folder was moved, start Baton on its new place. If its disk is away, mount it and restart.";
  store.ifRoom(() => {
    store.ensureMetadata("lostRoot", () => record.rootIdentity ?? "");
    if (record.lostRoot === undefined) store.setMetadata("lostAt", positionIn({ prepare: (sql) => store.sql(sql) }));
  });
  // Recovery would complete them in the empty folder, and so never in the real one.
  if (rowsIn(store, "unsettled_changes") > 0) {
    const message = `${problem} The last of them may be unfinished.`;
    throw new BatonError("NOT_FOUND", message, `${advice} To begin anew, move the state folder away.`);
  }
  if (record.root !== root) store.setMetadata("root", root);
  return `${problem} ${advice}`;
}

function rowsIn(store: Store, table: "changes" | "unsettled_changes"): number {
  return store.sql<{ total: number }>(`SELECT count(*) AS total FROM ${table}`).get()?.total ?? 0;
}
