import { chmod, copyFile, mkdir, readdir, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { BatonError, invalid, messageOf } from "../base/errors.js";
import { exists } from "../base/host-files.js";
import { withBackupLock } from "../base/store/locks.js";
import { openDatabase } from "../base/store/sqlite.js";
import { Store, STORE_FILE } from "../base/store/store.js";
import { explainSystemError, systemCode, unlessMissing } from "../base/system-errors.js";
import { disk } from "../files/changes/disk.js";
import { CONTENTS_FOLDER } from "../files/changes/journal/blobs.js";
import { realLocationOf, segmentsBelow } from "../files/workspace/locate.js";
import { AUDIT_FOLDER } from "../server/audit/audit.js";
import { CLIENTS_FOLDER } from "./connect/link.js";
import type { ServerState } from "./open.js";
import { lossOfStore } from "./state/inspect.js";
import { furtherStateFolder, PROJECTS_FOLDER, stateFolderOf, worktreeHomeOf } from "./state/location.js";

/** Left out are locks, scratch, caches, the logs of runs, and the journals of worktrees, which are not copied either. */
const FOLDERS = [CONTENTS_FOLDER, AUDIT_FOLDER, CLIENTS_FOLDER];
const PARTIAL = `${STORE_FILE}.partial`;

/**
 * Copies the state to a new folder that can itself be used as STATE_DIR, with that of further projects below it.
 * Servers carry on meanwhile. The server's database gets its name last, so a backup that was cut off cannot pass for a
 * whole one.
 * @returns With `leftOut`, a sentence for each project whose state cannot be opened.
 */
export async function backUp(state: ServerState, destination: string): Promise<{ bytes: number; leftOut: string[] }> {
  const { settings, store, projects } = state;
  const copyAll = async (): Promise<{ bytes: number; leftOut: string[] }> => {
    const { bytes, leftOut } = await copyFurtherStates(state, destination);
    return { bytes: bytes + (await copyState(store, destination)), leftOut };
  };
  try {
    const served = [
      ...projects.all().map(({ root }) => root),
      ...settings.mounts.map(({ folder }) => folder),
      worktreeHomeOf(settings),
    ];
    const [place = "", ...folders] = await Promise.all([destination, ...served].map(realLocationOf));
    if (folders.some((folder) => segmentsBelow(folder, place))) {
      throw badPlace(destination, "is inside the workspace, where agents could read its keys");
    }
    await prepare(destination, store);
    return await copyAll().catch(async (error: unknown) => {
      for (const name of [PARTIAL, PROJECTS_FOLDER, ...FOLDERS])
        await rm(join(destination, name), { recursive: true, force: true });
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

async function copyFurtherStates(
  { settings, projects }: ServerState,
  destination: string,
): Promise<{ bytes: number; leftOut: string[] }> {
  const outcome = { bytes: 0, leftOut: [] as string[] };
  for (const { name, root } of projects.all().slice(1)) {
    const folder = stateFolderOf(settings, root);
    const loss = lossOfStore(folder);
    if (loss === undefined && !(await exists(join(folder, STORE_FILE)))) continue;
    const store = await (loss === undefined ? Store.open(folder) : Promise.reject(loss)).catch((error: unknown) => {
      outcome.leftOut.push(`The state of ${name} was not copied: ${messageOf(error)}`);
    });
    if (store === undefined) continue;
    const copy = furtherStateFolder(destination, root);
    await mkdir(copy, { recursive: true, mode: 0o700 });
    outcome.bytes += await copyState(store, copy).finally(() => store.close());
  }
  return outcome;
}

async function copyState(store: Store, destination: string): Promise<number> {
  const database = join(destination, PARTIAL);
  let bytes = 0;
  await withBackupLock(store.folder, async () => {
    store.sql("VACUUM INTO ?").run(database);
    // After the database: a version's file is written before its row, so each row that was copied finds its file.
    for (const name of FOLDERS) bytes += await copyFiles(join(store.folder, name), join(destination, name));
  });
  forgetUnfinishedWork(database);
  await chmod(database, 0o600);
  bytes += (await stat(database)).size;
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
  await mkdir(to, { recursive: true, mode: 0o700 });
  let bytes = 0;
  for (const name of names) {
    const copy = join(to, name);
    // The server may rename a partial file, or delete an old part of the audit, between the listing and the copy.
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
