import { lstat, mkdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { makeWritable, writtenSince } from "../../base/host-files.js";
import { unlessMissing } from "../../base/system-errors.js";
import { allFinished } from "../../base/waiting.js";
import { listSome, showName } from "../../base/wording.js";
import type { Repository } from "../../git/repository.js";
import { statOf } from "../git/uncommitted.js";
import type { Project } from "../project.js";
import { isRecordFile } from "../record/record-files.js";
import { serverCall } from "../server-call.js";
import { leftoversMessage } from "../wording.js";
import type { WorkingCopy } from "../working-copy.js";
import { branchStatus } from "./isolating.js";
import { KEPT, type Worktree } from "./worktree-table.js";

/**
 * Saves all that a worktree holds beyond its branch, so that it can be removed: what git takes as a commit, and the rest
 * in a folder beside it. It gives a note about the latter.
 */
export async function saveLeftovers(project: Project, copy: WorkingCopy, worktree: Worktree): Promise<string[]> {
  const { workspace } = copy;
  const { root } = workspace;
  const repository = await copy.git.open(serverCall("checkpoint"));
  await copy.execution.jobs?.close();
  const [{ uncommitted, ignored }, board] = await allFinished([
    commitLeftovers(copy, repository, worktree),
    project.board(),
  ]);

  const written = (await copy.changes.pathHistory.lastChanges({})).map(({ path }) => path);
  const named = board.find(worktree.taskId)?.files ?? [];
  const known: string[] = [];
  for (const name of new Set([...written, ...named])) {
    const isInRoot = workspace.mounts.mountOf(name) === workspace.mounts.root;
    if (isInRoot && (await statOf(workspace, name))?.isDirectory() === false) known.push(name);
  }
  const unseen = [
    ...(await repository.unseenAmong(known)).keys(),
    ...(await newAmong(project, root, ignored, worktree)),
  ];
  const kept: string[] = [];
  const folder = root + KEPT;
  for (const name of new Set([...uncommitted, ...unseen])) {
    if (!(await unlessMissing(lstat(join(root, name))))) continue;
    kept.push(name);
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await makeWritable(dirname(join(root, name)));
    await rename(join(root, name), join(folder, name));
  }
  const names =
    listSome(kept.filter((name) => copy.workspace.allows(name, "read")).map(showName)) ||
    "files that are closed to agents";
  return kept.length === 0
    ? []
    : [
        `What git does not take from the worktree of ${worktree.taskId} is kept in ${basename(folder)}, in the owner's WORKTREE_DIR: ${names}.`,
      ];
}

/** Gives the uncommitted files that git did not take, and the ignored ones. */
function commitLeftovers(
  { changes, workspace }: WorkingCopy,
  repository: Repository,
  worktree: Worktree,
): Promise<Record<"uncommitted" | "ignored", readonly string[]>> {
  return changes.exclusive(serverCall("checkpoint"), async (held) => {
    const status = await branchStatus(repository, worktree, { ignored: true });
    const paths = new Set(
      status.entries.map(({ path }) => path).filter((path) => !isRecordFile(workspace.mounts, path)),
    );
    const { files } = await repository.commit(
      { ...leftoversMessage(worktree.taskId), paths, status, runHooks: false },
      held,
    );
    for (const { path } of files) paths.delete(path);
    return { uncommitted: [...paths], ignored: status.ignored ?? [] };
  });
}

/** The ignored files that were written after the worktree was made, other than packages and build output. */
async function newAmong(
  project: Project,
  root: string,
  ignored: readonly string[],
  { readyAt = 0 }: Worktree,
): Promise<string[]> {
  const lender = await project.services.lender();
  const found: string[] = [];
  for (const name of ignored) {
    if (!lender.isDerived(name)) found.push(...(await writtenSince(root, name, readyAt)));
  }
  return found.filter((name) => !lender.isDerived(name));
}
