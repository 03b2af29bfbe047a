import { mkdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import type { Clock } from "../../base/clock.js";
import { BatonError, invalid, messageOf } from "../../base/errors.js";
import { Store } from "../../base/store/store.js";
import { explainSystemError, unlessMissing } from "../../base/system-errors.js";
import { Workspace } from "../../files/workspace/workspace.js";
import type { Settings } from "../settings/settings.js";
import { userStateFolder, workspaceKey } from "./state-folder.js";

/** What the server's parts are built from. Each part declares the slice of it, and of the settings, that it needs. */
export interface ServerCore {
  readonly settings: Settings;
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Logger;
}

/** What a project or a working copy is built from. Here `store` is that of the folder's own state folder. */
export interface Core extends ServerCore {
  /** With the owner's rights. */
  readonly workspace: Workspace;
}

export function stateFolderOf(settings: Settings, realRoot: string): string {
  return settings.stateFolder ?? join(userStateFolder(settings.hostEnvironment), workspaceKey(realRoot));
}

export async function openCore(settings: Settings, clock: Clock, log: Logger): Promise<Core> {
  await mkdir(settings.root, { recursive: true }).catch(() => {
    // Opening the workspace says what is wrong with the folder.
  });
  const workspace = await Workspace.open(settings);
  const stateFolder = stateFolderOf(settings, workspace.root);
  if (await workspace.mounts.contains(stateFolder)) {
    throw invalid(
      `The state folder ${stateFolder} is inside the workspace, where agents could read its tokens and rewrite its history.`,
      "Set STATE_DIR to a folder outside, or serve a narrower folder.",
    );
  }
  for (const file of settings.settingsFiles) await checkOutOfReach(file, workspace);

  const store = await Store.open(stateFolder).catch((error: unknown) => {
    const explained = explainSystemError(error, `open the state folder ${stateFolder} (STATE_DIR)`);
    if (explained instanceof BatonError) throw explained;
    const message = `Cannot open the store in ${stateFolder}: ${messageOf(error)}.`;
    throw new BatonError("IO_FAILED", message, "Run `baton doctor`.", { cause: error });
  });
  try {
    await bindToRoot(store, workspace.root);
  } catch (error) {
    await store.close();
    throw error;
  }
  return { settings, workspace, store, clock, log };
}

async function checkOutOfReach(file: string, workspace: Workspace): Promise<void> {
  const place = workspace.mounts.place(await realpath(file));
  if (place === undefined || workspace.protection.closureOf(place.relative) !== undefined) return;
  throw invalid(`${file} is inside the workspace, where agents could change Baton's settings.`, "Move it outside.");
}

/** One folder's journal must never be replayed into another. A root that is gone was moved, and its state follows. */
async function bindToRoot(store: Store, root: string): Promise<void> {
  const known = store.ensureMetadata("root", () => root);
  if (known === root) return;
  if (((await unlessMissing(realpath(known))) ?? root) === root) return store.setMetadata("root", root);
  throw invalid(
    `The state folder ${store.folder} belongs to the workspace ${known}.`,
    "Give each workspace its own STATE_DIR.",
  );
}
