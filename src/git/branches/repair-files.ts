import { constants, type Stats } from "node:fs";
import { chmod, rm, rmdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { durableFingerprintOf, TICK_MS } from "../../base/fingerprint.js";
import { ancestorsOf, parentOf } from "../../base/paths.js";
import { unlessMissing } from "../../base/system-errors.js";
import { disk } from "../../files/changes/disk.js";
import { pinned } from "../../files/changes/interference.js";
import { Tree } from "../../files/changes/planning/tree.js";
import type { Exclusive } from "../../files/changes/types.js";
import { withIndex } from "../commits/index-lock.js";
import { isFile } from "../content/former-files.js";
import { setEntries } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import type { Difference } from "../diffs/raw.js";
import { wasKilled } from "../running/failures.js";
import { unfilteredAmong } from "../skipped.js";
import { statusOfGit } from "../status.js";
import type { StatusEntry } from "../types.js";
import { findOnDisk, ignoreLasting, writtenByGit } from "./checkout-traces.js";

/** How things stood before a checkout. It is stored as JSON. */
export interface Baseline {
  readonly time: number;
  /** The fingerprint of git's index, which the checkout leaves alone. */
  readonly index: string;
  /** The files of the checkout that are not as HEAD has them, ignored ones included. */
  readonly occupied: readonly string[];
  readonly deleted: readonly string[];
  /** The modes of its files and folders that not everyone may read. Git would make them anew for all. */
  readonly privateModes: readonly (readonly [name: string, mode: number])[];
}

export async function takeBaseline(
  git: GitContext,
  differences: readonly Difference[],
  uncommitted: readonly StatusEntry[],
): Promise<Baseline> {
  const found = await findOnDisk(git, differences);
  const tree = new Tree(git.workspace.mounts);
  const modes = found.map(({ name, node }) => [name, node.mode] as const);
  for (const folder of new Set(found.flatMap(({ name }) => ancestorsOf(name))))
    modes.push([folder, (await tree.find(folder))?.mode]);
  const isDeleted = ({ status }: StatusEntry): boolean => status === "deleted";
  return {
    // The clock of a disk may lag by a tick.
    time: Date.now() - TICK_MS,
    index: durableFingerprintOf(await indexStats(git)),
    occupied: [
      ...uncommitted.filter((entry) => !isDeleted(entry)),
      ...found.filter(({ before }) => !isFile(before)),
    ].map(({ path }) => path),
    deleted: uncommitted.filter(isDeleted).map(({ path }) => path),
    privateModes: modes.flatMap(([name, mode]) =>
      mode === undefined || mode & constants.S_IROTH ? [] : [[name, mode] as const],
    ),
  };
}

/**
 * Takes back a checkout that stopped before it moved HEAD, and gives the files that could not be put back. It replaces
 * only what git can have left at a path: nothing, or all or the start of what it was writing. Anything else is someone's
 * work. It removes before it writes, so that it works on the disk that the checkout filled.
 */
export async function repairFiles(
  git: GitContext,
  held: Exclusive,
  differences: readonly Difference[],
  baseline: Baseline,
): Promise<string[]> {
  const { entries, operation } = await statusOfGit(git);
  if (operation !== undefined) return [];
  const changed = new Set(entries.map(({ path }) => path));
  const staged = new Set(entries.filter((entry) => entry.staged).map(({ path }) => path));
  const occupied = new Set(baseline.occupied);
  // Status leaves out an ignored file, so every file that HEAD lacks is looked for.
  const suspects = differences.filter(
    ({ path, before }) => !occupied.has(path) && (changed.has(path) || !isFile(before)),
  );
  // Without its filter, git would put such a file back in the form that it is stored in.
  const unfiltered = await unfilteredAmong(
    git,
    suspects.filter(({ before }) => isFile(before)),
  );
  const isLeftAlone = (path: string): boolean => occupied.has(path) || staged.has(path) || unfiltered.has(path);
  const found = await findOnDisk(
    git,
    differences,
    suspects.filter(({ path }) => !isLeftAlone(path)),
  );

  // An empty file that marks a repair under way. If it is there, an earlier one was cut off, and began at its mtime.
  const marker = join(git.info.gitDir, "baton-repair");
  const markedAt = (await unlessMissing(stat(marker)))?.mtimeMs ?? 0;
  const earlierRepair = markedAt >= baseline.time ? markedAt : undefined;
  const index = await indexStats(git);
  const personUsedGit = durableFingerprintOf(index) === baseline.index ? undefined : index?.ctimeMs;
  const leftByGit = await writtenByGit(git, found, { checkout: baseline.time, earlierRepair, personUsedGit });
  // Once a person has tidied up with git, a file that is missing is their doing.
  const isTorn =
    personUsedGit === undefined || earlierRepair !== undefined || leftByGit.some(({ before }) => isFile(before));

  const deleted = new Set(baseline.deleted);
  const wanted = isTorn ? differences.filter(({ path }) => !deleted.has(path) && !isLeftAlone(path)) : [];
  if (isTorn) await writeFile(marker, "");
  for (const { name } of leftByGit) await removeWithEmptyFolders(git, name);
  await checkOut(git, wanted);
  await restoreModes(git, baseline);
  await forgetSizes(git, held, wanted);
  await rm(marker, { force: true });

  const explained = new Set([...occupied, ...deleted, ...found.map(({ path }) => path)]);
  for (const { path } of leftByGit) explained.delete(path);
  const differing = new Set((await statusOfGit(git)).entries.map(({ path }) => path));
  return differences.map(({ path }) => path).filter((path) => differing.has(path) && !explained.has(path));
}

function indexStats({ info }: GitContext): Promise<Stats | undefined> {
  return unlessMissing(stat(join(info.gitDir, "index")));
}

async function removeWithEmptyFolders({ workspace: { mounts }, location }: GitContext, name: string): Promise<void> {
  await unlessMissing(pinned(name, mounts.hostPathOf(name), disk.remove));
  try {
    for (let folder = parentOf(name); folder !== location.folder; folder = parentOf(folder)) {
      await pinned(folder, mounts.hostPathOf(folder), rmdir);
    }
  } catch {
    // The folder holds something else.
  }
}

/** Writes these files as the index has them, where they are missing. */
async function checkOut(git: GitContext, files: readonly Difference[]): Promise<void> {
  const missing = async (): Promise<string[]> => {
    const deleted = new Set(await git.fields(["ls-files", "-z", "--deleted"]));
    return files.map(({ path }) => path).filter((path) => deleted.has(git.gitPath(path)));
  };
  const write = (paths: readonly string[]): Promise<unknown> => {
    const input = git.inputOf(paths);
    return git.run(["checkout-index", "-z", "--stdin"], { input }).catch((error: unknown) => {
      // Git may be killed for one file every time, as for its size.
      if (!wasKilled(error)) ignoreLasting(error);
    });
  };
  if ((await write(await missing())) !== undefined) return;
  // Git gives up at the first file that it cannot write.
  for (const path of await missing()) await write([path]);
}

async function restoreModes({ workspace: { mounts } }: GitContext, { privateModes }: Baseline): Promise<void> {
  const tree = new Tree(mounts);
  for (const [name, mode] of privateModes) {
    const now = (await tree.find(name))?.mode;
    if (now !== undefined && now & constants.S_IROTH)
      await pinned(name, mounts.hostPathOf(name), (path) => chmod(path, mode));
  }
}

/** Git may write other line ends than a file had, and then takes it for changed by its size in the index alone. */
async function forgetSizes(git: GitContext, held: Exclusive, files: readonly Difference[]): Promise<void> {
  const { commit, entries } = await statusOfGit(git);
  const modified = new Set(entries.filter(({ status }) => status === "modified").map(({ path }) => path));
  const blobs = files
    .filter(({ path }) => modified.has(path))
    .map(({ path, before }) => [git.gitPath(path), before] as const);
  if (commit === null || blobs.length === 0) return;
  await withIndex(git, held, async (draft) => {
    await setEntries(git, draft.file, blobs);
    await draft.expectHead(commit);
  });
}
