import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { sha256 } from "../../base/hash.js";
import type { Environment } from "../../base/process/environment.js";
import { isMissing } from "../../base/system-errors.js";
import type { Settings } from "../settings/settings.js";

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

/** WORKTREE_DIR, or a folder for this root in the user's data folder. */
export function worktreeFolderOf({ worktreeFolder, hostEnvironment }: Settings, realRoot: string): string {
  const { XDG_DATA_HOME, HOME } = hostEnvironment;
  // Other systems keep data and state in one place, and a worktree must not lie among the state folders.
  const usual =
    process.platform === "linux"
      ? join(HOME || homedir(), ".local", "share")
      : dirname(userStateFolder(hostEnvironment));
  const data = XDG_DATA_HOME !== undefined && isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : usual;
  return worktreeFolder ?? join(data, "baton-worktrees", workspaceKey(realRoot));
}

/** SETUP_DIR, or Baton's folder in the user's cache. */
export function setupFolderOf({ setupFolder, hostEnvironment }: Settings): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA, HOME } = hostEnvironment;
  if (setupFolder !== undefined) return setupFolder;
  if (XDG_CACHE_HOME !== undefined && isAbsolute(XDG_CACHE_HOME)) return join(XDG_CACHE_HOME, "baton");
  const home = HOME || homedir();
  // On Windows the name "baton" is taken by the state folders.
  if (process.platform === "win32") return join(LOCALAPPDATA ?? join(home, "AppData", "Local"), "baton-cache");
  return join(home, process.platform === "darwin" ? "Library/Caches" : ".cache", "baton");
}

export function stateFolderOf(settings: Settings, realRoot: string): string {
  return settings.stateFolder ?? join(userStateFolder(settings.hostEnvironment), workspaceKey(realRoot));
}

/** STATE_DIR if it is set, and else the state folders of all the workspaces that this user has served. */
export function stateFoldersOf({ stateFolder, hostEnvironment }: Settings): string[] {
  if (stateFolder !== undefined) return [stateFolder];
  const parent = userStateFolder(hostEnvironment);
  try {
    return readdirSync(parent).map((name) => join(parent, name));
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}
