// Tells the files that an interrupted checkout wrote from those that anyone else did.
import { BatonError } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { LONGEST_APPLY_MS } from "../../files/changes/applying/recovery.js";
import { contentOfStream, firstBytes } from "../../files/changes/journal/content.js";
import type { TreeNode } from "../../files/changes/planning/tree-node.js";
import { Tree } from "../../files/changes/planning/tree.js";
import { isFile } from "../content/former-files.js";
import type { BlobRef } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import type { Difference } from "../diffs/raw.js";
import { diskNames } from "../respellings.js";
import { batchesOf } from "../running/batches.js";

/** A file of the checkout that is on disk, as a file or a link. */
export interface FileOnDisk extends Difference {
  /** The disk's spelling of `path`. */
  readonly name: string;
  readonly node: TreeNode;
}

export async function findOnDisk(git: GitContext, all: readonly Difference[], sought = all): Promise<FileOnDisk[]> {
  const tree = new Tree(git.workspace.mounts);
  const onDisk = await diskNames(
    git,
    all.map(({ path }) => path),
  );
  const found: FileOnDisk[] = [];
  for (const difference of sought) {
    const name = onDisk(difference.path);
    const node = await tree.find(name);
    if (node?.kind === "file" || node?.kind === "link") found.push({ ...difference, name, node });
    await pace();
  }
  return found;
}

/** When the checkout began, when an interrupted repair began, and when a person last changed the index. */
interface Times {
  readonly checkout: number;
  readonly earlierRepair: number | undefined;
  readonly personUsedGit: number | undefined;
}

/** Those that hold all or the start of what git was writing. */
export async function writtenByGit(git: GitContext, found: readonly FileOnDisk[], times: Times): Promise<FileOnDisk[]> {
  const { checkout, earlierRepair, personUsedGit = Infinity } = times;
  const ids = await blobIds(git, found);
  const isOfCheckout = async (file: FileOnDisk): Promise<boolean> =>
    mtimeOf(file) <= personUsedGit &&
    (ids.get(file.path) === file.after.id || isCutShort(git, file, file.after, checkout));
  const written: FileOnDisk[] = [];
  for (const file of found) {
    if ((await isOfCheckout(file)) || (await isCutShort(git, file, file.before, earlierRepair))) written.push(file);
  }
  return written;
}

const mtimeOf = ({ node }: FileOnDisk): number => node.onDisk?.stats.mtimeMs ?? 0;

/** The id that each file would get in git. */
async function blobIds(git: GitContext, found: readonly FileOnDisk[]): Promise<Map<string, string | undefined>> {
  const ids = new Map<string, string | undefined>();
  for (const batch of batchesOf(found.filter(({ node }) => node.target === undefined))) {
    const lines = (await git.run(["hash-object", "--", ...batch.map(({ path }) => git.gitPath(path))])).split("\n");
    for (const [index, { path }] of batch.entries()) ids.set(path, lines[index]);
  }
  for (const { path, node } of found) {
    if (node.target !== undefined) ids.set(path, git.blobId(node.target));
  }
  return ids;
}

/** Whether a file is the start of a version that git began to write at this time, by the clock of its disk. */
async function isCutShort(
  git: GitContext,
  file: FileOnDisk,
  version: BlobRef,
  time: number | undefined,
): Promise<boolean> {
  const { path, node } = file;
  if (time === undefined || node.kind !== "file" || !isFile(version)) return false;
  if (mtimeOf(file) < time || mtimeOf(file) > time + LONGEST_APPLY_MS) return false;
  const { size, hash } = await new Tree(git.workspace.mounts).contentOf(node);
  if (size === 0) return true;
  const chunks = git.chunks(["cat-file", "--filters", `--path=${git.gitPath(path)}`, version.id]);
  return (await contentOfStream(() => firstBytes(chunks, size)).catch(ignoreLasting))?.hash === hash;
}

/** A failure that will pass, such as a full disk, puts off the whole repair. A lasting one must not. */
export function ignoreLasting(error: unknown): undefined {
  if (!(error instanceof BatonError) || error.retryable) throw error;
}
