// A sparse checkout keeps tracked files off the disk. One that is made anew there would replace git's at the next commit.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { BatonError } from "../base/errors.js";
import { ancestorsOf, lineage, parentOf } from "../base/paths.js";
import { showName } from "../base/wording.js";
import type { PlannedFile } from "../files/changes/changes.js";
import type { Mounts } from "../files/workspace/mounts.js";
import type { GitContext } from "./context.js";
import { batchesOf } from "./running/batches.js";

const LONGEST_GIT_FILE = 4_096;

/** What a change creates where a sparse checkout may be in force. Every change asks, so it starts no git. */
export function createdInSparse(mounts: Mounts, files: readonly PlannedFile[]): PlannedFile[] {
  const known = new Map<string, boolean>();
  const isSparse = (folder: string): boolean => {
    const answer =
      known.get(folder) ?? hasPatterns(folder) ?? (dirname(folder) !== folder && isSparse(dirname(folder)));
    known.set(folder, answer);
    return answer;
  };
  // A new folder is empty unless it was moved there.
  const movesFolder = files.some(({ kind, action }) => kind === "folder" && action === "deleted");
  return files.filter(
    ({ path, kind, action }) =>
      action === "created" && (kind !== "folder" || movesFolder) && isSparse(mounts.hostPathOf(parentOf(path))),
  );
}

/** Undefined for a folder that is not the top of a repository. */
function hasPatterns(folder: string): boolean | undefined {
  const dotGit = join(folder, ".git");
  if (!existsSync(dotGit)) return undefined;
  try {
    const stats = statSync(dotGit);
    // A linked worktree or a submodule has a file that says where its git folder is.
    const text = stats.isFile() && stats.size < LONGEST_GIT_FILE ? readFileSync(dotGit, "utf8") : "";
    return existsSync(resolve(folder, /^gitdir: (.+)/.exec(text)?.[1] ?? ".git", "info", "sparse-checkout"));
  } catch {
    return false;
  }
}

/** The tracked files at or below these paths that a sparse checkout leaves out. */
export async function outsideSparse(git: GitContext, places: readonly { path: string }[]): Promise<Set<string>> {
  const outside = new Set<string>();
  const isSparse = git.info.config.isOn("core.sparsecheckout") || git.workspace.mounts.original !== undefined;
  for (const batch of batchesOf(isSparse ? places : [])) {
    for await (const entry of git.stream(["ls-files", "-z", "-t", ...git.only(...batch.map(({ path }) => path))])) {
      const name = entry.startsWith("S ") ? git.nameOf(entry.slice(2)) : undefined;
      if (name !== undefined) outside.add(name);
    }
  }
  return outside;
}

/** Refuses what would take the place of a file that is left out, or of a folder of such files. */
export async function demandNotLeftOut(git: GitContext, created: readonly PlannedFile[]): Promise<void> {
  const { mounts } = git.workspace;
  // What a task's worktree leaves out has a guard of its own.
  if (mounts.original !== undefined) return;
  const firstMissing = (path: string): string =>
    ancestorsOf(path).find((folder) => !existsSync(mounts.hostPathOf(folder))) ?? path;
  const places = [...new Set(created.map(({ path }) => firstMissing(path)))].map((path) => ({ path }));
  const files = await outsideSparse(git, places);
  const folders = new Set([...files].flatMap(ancestorsOf));
  const taken = created.flatMap(({ path }) => lineage(path)).find((name) => files.has(name));
  const name = taken ?? created.find(({ path }) => folders.has(path))?.path;
  if (name === undefined) return;
  throw new BatonError(
    "ALREADY_EXISTS",
    `${showName(name)} already exists in git. This sparse checkout leaves it off the disk.`,
    "Choose another name, or ask the owner to bring it in with `git sparse-checkout add`.",
  );
}
