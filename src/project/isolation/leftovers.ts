import { lstat, mkdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { makeWritable, writtenSince } from "../../base/host-files.js";
import { systemCode, unlessMissing } from "../../base/system-errors.js";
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

interface Leftovers {
  /** The files that git did not take. */
  readonly uncommitted: readonly string[];
  readonly ignored: readonly string[];
  /** Whether there may be more, in folders that git may not look into. */
  readonly isPartial: boolean;
}

/**
 * Saves all that a worktree holds beyond its branch, so that it can be removed: what git takes as a commit, and the rest
 * in a folder beside it. It gives a note about the latter, or false if the worktree holds more than it could save.
 */
export async function saveLeftovers(
  project: Project,
  copy: WorkingCopy,
  worktree: Worktree,
): Promise<string[] | false> {
  const repository = await copy.git.open(serverCall("checkpoint"));
  await copy.execution.jobs?.close();
  const [leftovers, board] = await allFinished([commitLeftovers(copy, repository, worktree), project.board()]);
  const { uncommitted, ignored, isPartial } = leftovers;
  // A name that is not UTF-8 comes from git with this character, and then leads nowhere.
  if (isPartial || uncommitted.some((name) => name.includes("\ufffd"))) return false;

  const unseen = await unseenWork(copy, repository, board.find(worktree.taskId)?.files ?? []);
  const { root } = copy.workspace;
  try {
    const kept = await keep(root, [...(await newAmong(project, root, ignored, worktree)), ...uncommitted, ...unseen]);
    if (kept.length === 0) return [];
    const names =
      listSome(kept.filter((name) => copy.workspace.allows(name, "read")).map(showName)) ||
      "files that are closed to agents";
    return [
      `What git does not take from the worktree of ${worktree.taskId} is kept in ${basename(root + KEPT)}, in the owner's WORKTREE_DIR: ${names}.`,
    ];
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
    project.log.warn({ err: error, taskId: worktree.taskId }, "A worktree's files could not all be set aside");
    return false;
  }
}

/** The files that an agent wrote or the task names, and whose changes git does not see. */
async function unseenWork(
  { workspace, changes }: WorkingCopy,
  repository: Repository,
  named: readonly string[],
): Promise<string[]> {
  const written = (await changes.pathHistory.lastChanges({})).map(({ path }) => path);
  const known: string[] = [];
  for (const name of new Set([...written, ...named])) {
    const isInRoot = workspace.mounts.mountOf(name) === workspace.mounts.root;
    if (isInRoot && (await statOf(workspace, name))?.isDirectory() === false) known.push(name);
  }
  return [...(await repository.unseenAmong(known)).keys()];
}

/** Moves those that exist to the folder beside the worktree, and names them. */
async function keep(root: string, names: readonly string[]): Promise<string[]> {
  const kept: string[] = [];
  for (const name of new Set(names)) {
    const [from, to] = [join(root, name), join(root + KEPT, name)];
    if (!(await unlessMissing(lstat(from)))) continue;
    kept.push(name);
    await mkdir(dirname(to), { recursive: true });
    await makeWritable(dirname(from));
    await rename(from, to);
  }
  return kept;
}

function commitLeftovers(
  { changes, workspace }: WorkingCopy,
  repository: Repository,
  worktree: Worktree,
): Promise<Leftovers> {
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
    return { uncommitted: [...paths], ignored: status.ignored ?? [], isPartial: status.isPartial ?? false };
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
  // A repository of its own is of use only as a whole.
  const repositories = found.flatMap((name) => /^(.+?)\/\.git(\/|$)/.exec(name)?.[1] ?? []);
  return [...repositories, ...found].filter((name) => !lender.isDerived(name));
}
