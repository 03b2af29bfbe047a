import cluster from "node:cluster";
import { mkdir, realpath } from "node:fs/promises";
import { destination, type DestinationStream, type Logger, pino } from "pino";
import { type Clock, systemClock } from "../../base/clock.js";
import { BatonError, invalid, messageOf } from "../../base/errors.js";
import { exists } from "../../base/host-files.js";
import type { ProjectDirectory } from "../../base/project-rights.js";
import { isDiskFull } from "../../base/store/sqlite.js";
import { Store } from "../../base/store/store.js";
import { explainSystemError } from "../../base/system-errors.js";
import { Presence } from "../../files/workspace/presence.js";
import { Workspace } from "../../files/workspace/workspace.js";
import type { Audit } from "../../server/audit/audit.js";
import type { Settings } from "../settings/settings.js";
import { lossOfStore } from "../state/inspect.js";
import { stateFolderOf, stateFoldersOf } from "../state/location.js";
import { bindToRoot, followRenamedRoot } from "../state/ownership.js";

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
  readonly projects: ProjectDirectory;
}

/** What a project or a working copy is built from. Here `store` is that of the folder's own state folder. */
export interface Core extends ServerCore {
  /** With the owner's rights. */
  readonly workspace: Workspace;
  readonly presence: Presence;
  /** A warning, if an empty folder stands where the store's history says that a project was. */
  readonly lostRoot: string | undefined;
  /** What belongs to the server's other projects. No program that is started here may see them. */
  readonly neighbours?: () => readonly string[];
  /** What else the operator should be told about the state folder. */
  readonly warnings: readonly string[];
}

/** Standard error, because under --stdio standard output belongs to the protocol. */
export function createLogger(level: string): Logger {
  const redact = ["*.headers", "*.*.headers", "*.token", "*.secret"];
  // In cluster mode pm2 collects what goes through process.stderr, while descriptor 2 leads to pm2's own log.
  return pino({ level, base: undefined, redact }, cluster.isWorker ? process.stderr : standardError());
}

/** While its disk is full, the first 256 KiB of lines wait, and the rest are dropped. */
function standardError(): DestinationStream {
  const output = destination({ fd: 2, sync: true, maxLength: 256 * 1024 });
  // Without a listener, a failed write would end the process.
  output.on("error", () => {});
  // A line that is dropped causes no attempt to write, so an empty one has to.
  return output.on("drop", () => output.write(""));
}

export async function openCore(
  settings: Settings,
  clock = systemClock,
  log = createLogger(settings.logLevel),
): Promise<Core> {
  const made = await mkdir(settings.root, { recursive: true }).catch(() => {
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

  const isFirstStart = settings.stateFolder === undefined && !(await exists(stateFolder));
  // A restored backup has its further projects below it. Those are the ones in use, so they come first.
  const others = isFirstStart ? stateFoldersOf(settings).toReversed() : undefined;
  const warnings = others ? await followRenamedRoot(workspace.root, stateFolder, others) : [];

  let store: Store | undefined;
  try {
    const loss = lossOfStore(stateFolder);
    if (loss !== undefined) throw loss;
    store = await Store.open(stateFolder);
    const lostRoot = await bindToRoot(store, workspace.root, made !== undefined);
    const presence = new Presence(workspace.mounts.root, store, lostRoot !== undefined);
    return { settings, workspace, presence, lostRoot, warnings, store, clock, log };
  } catch (error) {
    await store?.close();
    throw cannotOpen(stateFolder, error);
  }
}

function cannotOpen(stateFolder: string, error: unknown): BatonError {
  const explained = explainSystemError(error, `open the state folder ${stateFolder} (STATE_DIR)`);
  if (explained instanceof BatonError) return explained;
  const [reason, suggestion] = isDiskFull(error)
    ? ["the disk is full", "Free some space."]
    : [messageOf(error), "Run `baton doctor`."];
  return new BatonError("IO_FAILED", `Cannot open the store in ${stateFolder}: ${reason}.`, suggestion, {
    cause: error,
  });
}

async function checkOutOfReach(file: string, workspace: Workspace): Promise<void> {
  const place = workspace.mounts.place(await realpath(file));
  if (place === undefined || workspace.protection.closureOf(place.relative) !== undefined) return;
  throw invalid(`${file} is inside the workspace, where agents could change Baton's settings.`, "Move it outside.");
}
