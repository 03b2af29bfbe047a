import { chmod, copyFile, mkdir, readdir, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { BatonError, invalid, messageOf } from "../base/errors.js";
import { openDatabase } from "../base/store/sqlite.js";
import { type Store, STORE_FILE } from "../base/store/store.js";
import { explainSystemError, systemCode, unlessMissing } from "../base/system-errors.js";
import { disk } from "../files/changes/disk.js";
import { segmentsBelow } from "../files/workspace/locate.js";
import { AUDIT_FOLDER } from "../server/audit/audit.js";
import type { Core } from "./wiring/core.js";

/** Large versions and the audit. All else beside the database is locks, scratch and caches. */
const FOLDERS = ["contents", AUDIT_FOLDER];
const PARTIAL = `${STORE_FILE}.partial`;

/**
 * Copies the state to a new folder that can itself be used as STATE_DIR, and gives its size. Servers carry on
 * meanwhile. The database gets its name last, so a backup that was cut off cannot pass for a whole one.
 */
export async function backUp({ workspace, store }: Core, destination: string): Promise<number> {
  try {
    if (await workspace.mounts.contains(destination)) {
      throw badPlace(destination, "is inside the workspace, where agents could read its keys");
    }
    await prepare(destination, store);
    return await copyState(store, destination).catch(async (error: unknown) => {
      for (const name of [PARTIAL, ...FOLDERS]) await rm(join(destination, name), { recursive: true, force: true });
      throw error;
    });
  } catch (error) {
    if (error instanceof BatonError) throw error;
    const known = systemCode(error) && explainSystemError(error, `back up to ${destination}`).message;
    const message = known ?? `Cannot back up to ${destination}: ${messageOf(error)}.`;
    throw new BatonError("IO_FAILED", message, "Name a new folder on a disk with room, or run `baton doctor`.");
  }
}

async function prepare(destination: string, store: Store): Promise<void> {
  const created = await mkdir(destination, { recursive: true, mode: 0o700 });
  if (segmentsBelow(await realpath(store.folder), await realpath(destination)) !== undefined) {
    if (created !== undefined) await rm(created, { recursive: true });
    throw badPlace(destination, "is inside the state folder, and would be lost with it");
  }
  if ((await readdir(destination)).length > 0) throw badPlace(destination, "is not empty");
  await chmod(destination, 0o700);
}

async function copyState(store: Store, destination: string): Promise<number> {
  const database = join(destination, PARTIAL);
  store.sql("VACUUM INTO ?").run(database);
  forgetUnfinishedWork(database);
  await chmod(database, 0o600);
  let bytes = (await stat(database)).size;
  // After the database: a version's file is written before its row, so each row that was copied finds its file.
  for (const name of FOLDERS) bytes += await copyFiles(join(store.folder, name), join(destination, name));
  await disk.flush(database);
  await rename(database, join(destination, STORE_FILE));
  await Promise.all([disk.flush(destination), disk.flush(dirname(destination))]);
  return bytes;
}

/** Restored days later, the copy would otherwise replay the changes of this moment over newer work. */
function forgetUnfinishedWork(file: string): void {
  const database = openDatabase(file);
  try {
    database.exec("DELETE FROM unsettled_changes; DELETE FROM intents");
  } finally {
    database.close();
  }
}

async function copyFiles(from: string, to: string): Promise<number> {
  const names = await unlessMissing(readdir(from));
  if (names === undefined) return 0;
  await mkdir(to, { mode: 0o700 });
  let bytes = 0;
  for (const name of names) {
    const copy = join(to, name);
    // The server may expire a file between the listing and the copy.
    const copied = await unlessMissing(copyFile(join(from, name), copy).then(() => stat(copy)));
    if (copied !== undefined) await disk.flush(copy);
    bytes += copied?.size ?? 0;
  }
  await disk.flush(to);
  return bytes;
}

function badPlace(destination: string, problem: string): BatonError {
  return invalid(`${destination} ${problem}.`, "Name a new folder elsewhere.");
}
