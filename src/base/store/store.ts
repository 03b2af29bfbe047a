import { type Stats, statSync } from "node:fs";
import { chmod, type FileHandle, mkdir, open } from "node:fs/promises";
import { join } from "node:path";
import { BatonError } from "../errors.js";
import { exists } from "../host-files.js";
import { foldName } from "../identity.js";
import { WriteLock } from "./locks.js";
import { migrate, STORE_VERSION, versionOf } from "./migrations.js";
import { keepReserve, releaseReserveIfFull } from "./reserve.js";
import { type Database, isDiskFull, openDatabase, type Statement } from "./sqlite.js";

export const STORE_FILE = "baton.db";

/**
 * The database in the state folder, shared by every process that serves the workspace.
 *
 * A commit is visible to all of them at once and survives a killed process. It survives a power cut once `flush` has
 * resolved. The two are separate because SQLite would wait for the disk on the event loop, and once for every commit.
 */
export class Store {
  private readonly statements = new Map<string, Statement<unknown>>();
  private inTransaction = false;
  private flushing: Promise<void> = Promise.resolve();
  private nextFlush: Promise<void> | undefined;
  /** The database and its log. Both are held open, so no file system can change or reuse their inode numbers. */
  private readonly openFiles: readonly { path: string; inode: number }[];

  private constructor(
    readonly folder: string,
    readonly lock: WriteLock,
    private readonly database: Database,
    private readonly writeAheadLog: FileHandle,
  ) {
    const paths = [STORE_FILE, `${STORE_FILE}-wal`].map((name) => join(folder, name));
    this.openFiles = paths.map((path) => ({ path, inode: statSync(path).ino }));
  }

  static async open(folder: string): Promise<Store> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    // A volume that belongs to another user, as in Kubernetes, keeps the mode that the platform gave it.
    await chmod(folder, 0o700).catch(() => {});
    if (!(await exists(join(folder, `${STORE_FILE}-shm`)))) await releaseReserveIfFull(folder);
    const lock = new WriteLock(folder);
    const database = openDatabase(join(folder, STORE_FILE));
    try {
      // SQLite's own lower() and NOCASE know only ASCII.
      database.function("fold_name", { deterministic: true }, (name) =>
        typeof name === "string" ? foldName(name) : name,
      );
      database.exec("PRAGMA busy_timeout = 5000; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
      // Otherwise a page keeps copies of the rows that move out of it, which no purge would reach.
      database.exec("PRAGMA secure_delete = FAST");
      if (versionOf(database) !== STORE_VERSION) await lock.hold(async () => upgrade(database));
      // A restored backup comes without its log. Reading once more creates it.
      database.exec("PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216; SELECT 1 FROM facts");
      await keepReserve(folder);
      return new Store(folder, lock, database, await open(join(folder, `${STORE_FILE}-wal`), "r+"));
    } catch (error) {
      database.close();
      lock.close();
      throw error;
    }
  }

  /**
   * What has happened to the files that this process has open, if they are no longer the ones in the folder. SQLite would
   * go on using them, blind to what other processes store, and what it stored itself would be lost.
   */
  fate(): string | undefined {
    for (const { path, inode } of this.openFiles) {
      const stats = statIfReachable(path);
      if (stats === undefined) return "moved or deleted";
      // Only the log may be empty.
      if (stats.ino !== inode || (stats.size === 0 && !path.endsWith("-wal"))) return "replaced or damaged";
    }
    return undefined;
  }

  checkPresent(): void {
    const fate = this.fate();
    if (fate === undefined) return;
    throw new BatonError(
      "UNAVAILABLE",
      `Baton's state folder was ${fate} while it ran, so it can neither check credentials nor record changes.`,
      "Ask the owner to move it back, or to restart Baton.",
      { retryable: true },
    );
  }

  /** Makes a folder within the state folder, but never the state folder itself. Says whether it is new. */
  async makeFolder(name: string): Promise<boolean> {
    this.checkPresent();
    return (await mkdir(join(this.folder, name), { recursive: true, mode: 0o700 })) !== undefined;
  }

  /** Runs a write that its caller can do without. On a full disk it gives undefined, so that reading goes on. */
  ifRoom<T>(write: () => T): T | undefined {
    try {
      return write();
    } catch (error) {
      // SQLite may have rolled back all of an enclosing transaction, which must then not go on.
      if (isDiskFull(error) && !this.inTransaction) return undefined;
      throw error;
    }
  }

  /** The prepared form of a constant statement. Values are always bound, never written into `sql`. */
  sql<Row = never>(sql: string): Statement<Row> {
    let statement = this.statements.get(sql);
    if (statement === undefined) this.statements.set(sql, (statement = this.database.prepare(sql)));
    return statement as Statement<Row>;
  }

  /** Runs synchronous work whole or not at all. Keep it short: other processes wait for it. A nested one joins. */
  transaction<T>(work: () => T): T {
    if (this.inTransaction) return work();
    this.inTransaction = true;
    try {
      return atomically(this.database, work);
    } finally {
      this.inTransaction = false;
    }
  }

  /** Resolves when all that was committed before the call is on disk. Calls that wait together share one flush. */
  flush(): Promise<void> {
    const start = (): Promise<void> => {
      this.nextFlush = undefined;
      return (this.flushing = this.writeAheadLog.datasync());
    };
    return (this.nextFlush ??= this.flushing.then(start, start));
  }

  /** A single named value about the workspace. */
  metadata(name: string): string | undefined {
    return this.sql<{ value: string }>("SELECT value FROM facts WHERE name = ?").get(name)?.value;
  }

  setMetadata(name: string, value: string | undefined): void {
    if (value === undefined) this.sql("DELETE FROM facts WHERE name = ?").run(name);
    else this.sql("INSERT OR REPLACE INTO facts VALUES (?, ?)").run(name, value);
  }

  /** The named value. The first process to ask for it makes it. */
  ensureMetadata(name: string, make: () => string): string {
    const create = (): string => {
      const value = this.metadata(name) ?? make();
      this.setMetadata(name, value);
      return value;
    };
    return this.metadata(name) ?? this.transaction(create);
  }

  async close(): Promise<void> {
    await this.flush().finally(() => this.writeAheadLog.close());
    this.statements.clear();
    // The backport would keep its cache of pages until its statements are collected.
    this.database.exec("PRAGMA shrink_memory");
    this.database.close();
    this.lock.close();
  }
}

/** Synchronous like SQLite's own calls, for which the folder has to be on a local disk. */
function statIfReachable(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function upgrade(database: Database): void {
  // Both take effect only on a new file, and in this order.
  database.exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
  atomically(database, () => migrate(database));
}

function atomically<T>(database: Database, work: () => T): T {
  database.exec("BEGIN IMMEDIATE");
  try {
    const result = work();
    database.exec("COMMIT");
    return result;
  } catch (error) {
    try {
      database.exec("ROLLBACK");
    } catch {
      // After a full disk and some other faults, SQLite has already rolled back.
    }
    throw error;
  }
}
