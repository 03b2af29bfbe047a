// What git's status does not show.

import { join } from "node:path";
import { SECOND } from "../../base/clock.js";
import { exists } from "../../base/host-files.js";
import { ancestorsOf } from "../../base/paths.js";
import { changedFiles } from "../commits/trees.js";
import type { GitContext } from "../context.js";
import { batchesOf } from "../running/batches.js";
import { fieldsOf, type GitRunner } from "../running/runner.js";
import { MODES } from "./index-files.js";

export type UnseenReason = "ignored" | "assume-unchanged" | "skip-worktree";

const MOST_STASHES = 10;

/** Of files that are on disk and not in the status, those whose content git does not have, and why. */
export async function unseenAmong(git: GitContext, names: readonly string[]): Promise<Map<string, UnseenReason>> {
  const unseen = new Map<string, UnseenReason>(names.map((name) => [name, "ignored"]));
  for (const batch of batchesOf(names.map((path) => ({ path })))) {
    const paths = git.only(...batch.map(({ path }) => path));
    for (const record of await git.fields(["ls-files", "-z", "-v", "--stage", ...paths])) {
      const [, tag, id, path = ""] = /^(.) \d+ (\w+) \d\t(.*)$/s.exec(record) ?? [];
      const name = git.relativeName(path);
      if (tag === "H" || (await git.attempt(["hash-object", "--", path])).stdout.trim() === id) unseen.delete(name);
      else unseen.set(name, tag === "h" ? "assume-unchanged" : "skip-worktree");
    }
  }
  return unseen;
}

/** The files in the stashes made since a time, each with the name of its latest stash. */
export async function stashedSince(git: GitContext, time: number): Promise<Map<string, string>> {
  const stashed = new Map<string, string>();
  // Most repositories have no stash, and where refs are files, that shows without starting git.
  const { commonDir, config } = git.info;
  if (config.get("extensions.refstorage") === undefined && !(await exists(join(commonDir, "logs", "refs", "stash"))))
    return stashed;
  const args = ["log", "-z", "--walk-reflogs", `--max-count=${MOST_STASHES}`, "--format=%ct %H %P", "refs/stash", "--"];
  const { stdout } = await git.attempt(args);
  for (const [position, entry] of [...fieldsOf(stdout).entries()].reverse()) {
    const [seconds, commit = "", base = "", , untracked] = entry.split(" ");
    if (Number(seconds) < Math.floor(time / SECOND)) continue;
    const files = [
      ...(await changedFiles(git, base, commit)),
      ...(untracked ? await changedFiles(git, null, untracked) : []),
    ];
    for (const { path } of files) stashed.set(path, `stash@{${position}}`);
  }
  return stashed;
}

/** The outermost files and folders that an ignore rule matches, in the whole of a working tree. */
export async function ignoredEntries(git: GitContext, runner: GitRunner = git): Promise<string[]> {
  const listed = await runner.fields(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
  const names = listed.map((path) => git.relativeName(path));
  // A folder that holds nothing else is listed too, along with what it holds.
  const parents = new Set(names.flatMap(ancestorsOf));
  return names.filter((name) => !parents.has(name));
}

export async function submodules(git: GitContext): Promise<string[]> {
  if (!(await exists(join(git.info.top, ".gitmodules")))) return [];
  const records = await git.fields(["ls-files", "-z", "--stage"]);
  return records
    .filter((record) => record.startsWith(MODES.submodule))
    .map((record) => git.relativeName(record.slice(record.indexOf("\t") + 1)));
}
