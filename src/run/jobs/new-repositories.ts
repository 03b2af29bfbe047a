import { lstat } from "node:fs/promises";
import { dirname } from "node:path";
import type { Call } from "../../base/caller.js";
import type { Log } from "../../base/log.js";
import { listSome, showName } from "../../base/wording.js";
import { findClosedEntries } from "../../sandbox/closed-entries.js";
import type { Workspace } from "../../workspace/workspace.js";

/** A file system's clock may lag the system's by a tick. */
const TICK_MS = 10;

/**
 * Tells the caller and the owner's log of repositories that appeared in subfolders while a command ran. The sandbox
 * cannot guard a `.git` that did not exist, and one may as well be the owner's own clone, so it is left as it is.
 */
export async function reportNewRepositories(
  { workspace, log }: { readonly workspace: Workspace; readonly log: Log },
  { caller }: Call,
  since: number,
): Promise<string[]> {
  const { mounts, protection } = workspace;
  const folders: string[] = [];
  for (const { real, isGit } of await findClosedEntries(mounts.root, protection).catch(() => [])) {
    const folder = isGit ? mounts.place(dirname(real))?.relative : undefined;
    if (folder === undefined || folder === ".") continue;
    const stats = await lstat(real).catch(() => undefined);
    if (stats !== undefined && stats.birthtimeMs >= since - TICK_MS) folders.push(folder);
  }
  if (folders.length === 0) return [];
  log.warn(
    { folders, principal: caller.principal.name, agent: caller.agent },
    "A git repository appeared while a command ran. Read its hooks and config before you run git in it",
  );
  return [
    `A new git repository is in ${listSome(folders.toSorted().map(showName))}. Undo and checkpoints leave it out, and only the owner can remove it. Make throwaway ones in /tmp.`,
  ];
}
