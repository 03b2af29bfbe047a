import cluster from "node:cluster";
import { mkdir, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import { destination, type Logger, pino } from "pino";
import { type Clock, systemClock } from "../../base/clock.js";
import { BatonError, invalid, messageOf } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { Environment } from "../../base/process/environment.js";
import { Store } from "../../base/store/store.js";
import { explainSystemError, unlessMissing } from "../../base/system-errors.js";
import { Workspace } from "../../files/workspace/workspace.js";
import type { Audit } from "../../server/audit/audit.js";
import type { Settings } from "../settings/settings.js";

/** What the server's parts are built from. Each part declares the slice of it, and of the settings, that it needs. */
export interface ServerCore {
  readonly settings: Settings;
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Logger;
}

export interface AuditedCore extends ServerCore {
  /** Every call of every process on this state folder: `recent` lists them, and `figures` sums them up. */
  readonly audit: Audit;
}

/** What a project or a working copy is built from. Here `store` is that of the folder's own state folder. */
export interface Core extends ServerCore {
  /** With the owner's rights. */
  readonly workspace: Workspace;
}

/** Standard error, because under --stdio standard output belongs to the protocol. */
export function createLogger(level: string): Logger {
  const redact = ["*.headers", "*.*.headers", "*.token", "*.secret"];
  // In cluster mode pm2 collects what goes through process.stderr, while descriptor 2 leads to pm2's own log.
  const output = cluster.isWorker ? process.stderr : destination({ fd: 2, sync: true });
  return pino({ level, base: undefined, redact }, output);
}

/** The user's folder for Baton's state, by each platform's convention. It has a subfolder for each workspace. */
export function userStateFolder(environment: Environment): string {
  const { XDG_STATE_HOME, LOCALAPPDATA, HOME } = environment;
  if (XDG_STATE_HOME !== undefined && isAbsolute(XDG_STATE_HOME)) return join(XDG_STATE_HOME, "baton");
  const home = HOME || homedir();
  if (process.platform === "win32") return join(LOCALAPPDATA ?? join(home, "AppData", "Local"), "baton");
  if (process.platform === "darwin") return join(home, "Library", "Application Support", "baton");
  return join(home, ".local", "state", "baton");
}

/** A name that a person recognises, and that no other root shares. */
function workspaceKey(realRoot: string): string {
  const name = basename(realRoot).replaceAll(/[^\w.-]/g, "_");
  return `${name.slice(0, 40)}-${sha256(realRoot).slice(0, 12)}`;
}

export function stateFolderOf(settings: Settings, realRoot: string): string {
  return settings.stateFolder ?? join(userStateFolder(settings.hostEnvironment), workspaceKey(realRoot));
}

export async function openCore(
  settings: Settings,
  clock = systemClock,
  log = createLogger(settings.logLevel),
): Promise<Core> {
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
