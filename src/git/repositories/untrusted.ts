import { lstat, readFile, realpath } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { BatonError } from "../../base/errors.js";
import { walk, type WalkOptions } from "../../base/host-files.js";
import { isMissing, unlessMissing } from "../../base/system-errors.js";
import { showName } from "../../base/wording.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { RepositoryInfo } from "./info.js";

// No file tool can write a .git, but a command can lay out a new one below the root, with any content.

export const ALTERNATES = "objects/info/alternates";

/** Whether a folder is in the workspace, and is neither the root nor a mount, which the owner chose. */
export function isNestedFolder({ mounts }: Workspace, folder: string): boolean {
  const place = mounts.place(folder);
  return place !== undefined && place.mount.real !== folder;
}

/** A nested `.git` may lead outside only to a repository that knows of it as a worktree or submodule. */
export async function checkBelongs(
  workspace: Workspace,
  top: string,
  { gitDir, commonDir, config }: Pick<RepositoryInfo, "gitDir" | "commonDir" | "config">,
): Promise<void> {
  const { mounts } = workspace;
  if (mounts.place(gitDir) === undefined) {
    const linked = await readFile(join(gitDir, "gitdir"), "utf8").catch(() => undefined);
    const workTree = linked === undefined ? config.get("core.worktree") : dirname(linked.trimEnd());
    if (workTree !== undefined && (await realpath(resolve(gitDir, workTree)).catch(() => "")) === top) return;
  } else if (await mounts.contains(join(commonDir, "objects"))) {
    if ((await unlessMissing(lstat(join(commonDir, ALTERNATES)))) === undefined) return;
  }
  throw leadsOutside(workspace, top, "takes its content from another repository");
}

/** Git would read and write through a link in its own folder, wherever that leads. Hooks are exempt, as they never run. */
export async function checkNoLinks(
  workspace: Workspace,
  top: string,
  { gitDir, commonDir }: RepositoryInfo,
): Promise<void> {
  const options: WalkOptions = {
    visit({ dirent, hostPath }) {
      if (hostPath === join(commonDir, "hooks")) return false;
      if (dirent.isSymbolicLink()) throw leadsOutside(workspace, top, "holds a link to a place");
      return true;
    },
    onUnlisted(error) {
      if (!isMissing(error)) throw error;
    },
  };
  for (const folder of new Set([gitDir, commonDir])) await walk(folder, options);
}

function leadsOutside({ mounts }: Workspace, top: string, how: string): BatonError {
  return new BatonError(
    "OUTSIDE_WORKSPACE",
    `The .git in ${showName(mounts.place(top)?.relative ?? ".")} ${how}, which may lie outside the workspace.`,
    "Ask the owner to make it a plain clone, or to serve that folder as a root or a mount.",
  );
}
