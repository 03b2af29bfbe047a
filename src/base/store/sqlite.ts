import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { SECOND } from "../clock.js";
import { BatonError } from "../errors.js";

/** Text is cut at a NUL by some drivers, so anything that may hold one is stored as a blob or as JSON. */
export type SqlValue = string | number | bigint | Uint8Array | null;

export interface Statement<Row> {
  get(...values: SqlValue[]): Row | undefined;
  all(...values: SqlValue[]): Row[];
  run(...values: SqlValue[]): { changes: number; lastInsertRowid: number };
}

/** The part of `node:sqlite` that Baton uses. */
export interface Database {
  exec(sql: string): void;
  prepare<Row>(sql: string): Statement<Row>;
  function(name: string, options: { deterministic: boolean }, body: (value: SqlValue) => SqlValue): void;
  close(): void;
}

interface Driver {
  readonly DatabaseSync: new (path: string) => Database;
}

/** A statement numbers all its parameters, or none. */
const NUMBERED = /\?(\d+)/g;

/** A collection stops the process for about 100 ms, so the closings of a busy project share one. */
const COLLECTION_DELAY_MS = 5 * SECOND;

const require = createRequire(import.meta.url);
let driver: Driver | undefined;
let isBackport = false;
let collection: NodeJS.Timeout | undefined;

/** Node's own SQLite where it has one, and else its backport. */
function loadDriver(): Driver {
  // Node 22 calls the module experimental on standard error, which a user can do nothing about.
  const { emitWarning } = process; // oxlint-disable-line typescript/unbound-method
  process.emitWarning = () => {};
  try {
    return require("node:sqlite") as Driver;
  } catch {
    isBackport = true;
    return require("@photostructure/sqlite") as Driver;
  } finally {
    process.emitWarning = emitWarning;
  }
}

export function openDatabase(path: string): Database {
  driver ??= loadDriver();
  const database = new driver.DatabaseSync(path);
  return {
    exec: database.exec.bind(database),
    prepare: (sql) => prepare(database, sql),
    function: database.function.bind(database),
    close: database.close.bind(database),
  };
}

/** Early versions of `node:sqlite`, such as Node 22.16's, cannot bind `?1` by position. So each becomes a plain `?`. */
function prepare<Row>(database: Database, sql: string): Statement<Row> {
  const positions = Array.from(sql.matchAll(NUMBERED), ([, number]) => Number(number) - 1);
  const statement = database.prepare<Row>(sql.replaceAll(NUMBERED, "?"));
  if (positions.length === 0) return statement;
  const arranged = (values: SqlValue[]): SqlValue[] => positions.map((position) => values[position] ?? null);
  return {
    get: (...values) => statement.get(...arranged(values)),
    all: (...values) => statement.all(...arranged(values)),
    run: (...values) => statement.run(...arranged(values)),
  };
}

/**
 * For a process that goes on after it has closed a database. The backport cannot finalize statements, and keeps the
 * files open until those are collected as garbage, which in an idle process is never.
 */
export function releaseClosedFiles(): void {
  if (!isBackport) return;
  collection ??= setTimeout(() => {
    collection = undefined;
    setFlagsFromString("--expose-gc");
    (runInNewContext("gc") as () => void)();
  }, COLLECTION_DELAY_MS).unref();
}

export function isBusy(error: unknown): boolean {
  return error instanceof Error && /database is locked/.test(error.message);
}

/** SQLite's "disk I/O error" for a shared-memory file that cannot grow. */
const IOERR_SHMSIZE = 4874;

export function isDiskFull(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return /database or disk is full/.test(error.message) || ("errcode" in error && error.errcode === IOERR_SHMSIZE);
}

export function stateDiskFull(): BatonError {
  const message = "The disk that holds Baton's state is full, so nothing can be recorded.";
  return new BatonError("IO_FAILED", message, "Ask the owner to free some space, then try again.", { retryable: true });
}
