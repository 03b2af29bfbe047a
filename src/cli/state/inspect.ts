// What can be learnt of a state folder before its store is opened.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { BatonError } from "../../base/errors.js";
import { RESERVE_FILE } from "../../base/store/reserve.js";
import { type Database, openDatabase } from "../../base/store/sqlite.js";
import { STORE_FILE } from "../../base/store/store.js";
import { listSome } from "../../base/wording.js";
import { CONTENTS_FOLDER } from "../../files/changes/journal/blobs.js";
import { AUDIT_FOLDER } from "../../server/audit/audit.js";

/** Each is made only after the store has content, so another process's first start cannot look like a loss. */
const TRACES = [`${STORE_FILE}-wal`, `${CONTENTS_FOLDER}/`, `${AUDIT_FOLDER}/`, RESERVE_FILE];

export const RESTORE = "Stop Baton and restore a backup, or move the state folder away to begin without its history.";

export class StoreLost extends BatonError {
  constructor(folder: string, fate: string, traces: readonly string[]) {
    super(
      "IO_FAILED",
      `${join(folder, STORE_FILE)} is ${fate}, though the folder has been used: it holds ${listSome(traces)}. ` +
        "Lost with it are the history of changes, tokens, sign-ins, claims and any pause. The workspace and its plan are not affected, and nothing was changed.",
      RESTORE,
    );
  }
}

/** SQLite takes an empty file for a new database and deletes its log. Upkeep would then delete the large versions. */
export function lossOfStore(folder: string): StoreLost | undefined {
  const traces = TRACES.filter((name) => existsSync(join(folder, name)));
  if (traces.length === 0) return undefined;
  const size = statSync(join(folder, STORE_FILE), { throwIfNoEntry: false })?.size;
  return size ? undefined : new StoreLost(folder, size === 0 ? "empty" : "missing", traces);
}

export function metadataIn(database: Pick<Database, "prepare">, name: string): string | undefined {
  return database.prepare<{ value: string }>("SELECT value FROM facts WHERE name = ?").get(name)?.value;
}

/** Reads from a store of any format. One that is absent or damaged gives undefined, so that it stops no work on others. */
export function peek<T>(folder: string, read: (database: Pick<Database, "prepare">) => T): T | undefined {
  const file = join(folder, STORE_FILE);
  let database: Database | undefined;
  try {
    if (statSync(file).size === 0) return undefined;
    database = openDatabase(file);
    database.exec("PRAGMA busy_timeout = 5000");
    return read(database);
  } catch {
    return undefined;
  } finally {
    database?.close();
  }
}
