import { existsSync, readdirSync } from "node:fs";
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
export function workspaceKey(realRoot: string): string {
  const name = basename(realRoot).replaceAll(/[^\w.-]/g, "_");
  return `${name.slice(0, 40)}-${sha256(realRoot).slice(0, 12)}`;
}

/** WORKTREE_DIR, or a folder for this root in the user's data folder. */
export function worktreeFolderOf(settings: Settings, realRoot: string): string {
  return settings.worktreeFolder ?? join(worktreeHomeOf(settings), workspaceKey(realRoot));
}

/** The folder below which the worktrees of all projects lie. */
export function worktreeHomeOf({ worktreeFolder, hostEnvironment }: Settings): string {
  const { XDG_DATA_HOME, HOME } = hostEnvironment;
  // Other systems keep data and state in one place, and a worktree must not lie among the state folders.
  const usual =
    process.platform === "linux"
      ? join(HOME || homedir(), ".local", "share")
      : dirname(userStateFolder(hostEnvironment));
  const data = XDG_DATA_HOME !== undefined && isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : usual;
  return worktreeFolder ?? join(data, "baton-worktrees");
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

export const PROJECTS_FOLDER = "projects";

/** Where a further project's state lies below that of its server: with STATE_DIR, and in a backup. */
export function furtherStateFolder(serverState: string, realRoot: string): string {
  return join(serverState, PROJECTS_FOLDER, workspaceKey(realRoot));
}

/** The state folders that have others below them. */
export function homesOfFurtherStates(settings: Settings): string[] {
  return topStateFolders(settings).filter((folder) => existsSync(join(folder, PROJECTS_FOLDER)));
}

/** Every process finds a folder's state in this way, and so takes the same lock. */
export function stateFolderOf(settings: Settings, realRoot: string, homes = homesOfFurtherStates(settings)): string {
  const below = homes.map((home) => furtherStateFolder(home, realRoot)).find((folder) => existsSync(folder));
  return below ?? settings.stateFolder ?? join(userStateFolder(settings.hostEnvironment), workspaceKey(realRoot));
}

/** STATE_DIR if it is set, and else the state folders of all the workspaces that this user has served. Then those below. */
export function stateFoldersOf(settings: Settings): string[] {
  const below = homesOfFurtherStates(settings).flatMap((home) => foldersIn(join(home, PROJECTS_FOLDER)));
  return [...topStateFolders(settings), ...below];
}

function topStateFolders({ stateFolder, hostEnvironment }: Settings): string[] {
  return stateFolder === undefined ? foldersIn(userStateFolder(hostEnvironment)) : [stateFolder];
}

function foldersIn(parent: string): string[] {
  try {
    return readdirSync(parent).map((name) => join(parent, name));
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}
