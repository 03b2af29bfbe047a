import type { Stats } from "node:fs";
import { lstat } from "node:fs/promises";
import type { Call } from "../../base/caller.js";
import { groupBy } from "../../base/collections.js";
import { BatonError } from "../../base/errors.js";
import { foldName } from "../../base/identity.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { Git } from "../../git/git.js";
import type { Repository } from "../../git/repository.js";
import type { Status, UncommittedFile } from "../../git/types.js";

/** All are absent where there is no repository to ask. */
export interface GitView {
  readonly repository?: Repository | undefined;
  readonly status?: Status | undefined;
  /** If the status was read with its authors. */
  readonly authored?: UncommittedFile[] | undefined;
}

/** The repository that a call means, or undefined where there is none to commit to. */
export function repositoryFor(git: Git, call: Call, repo?: string): Promise<Repository | undefined> {
  return repo === undefined ? git.openRoot(call) : git.open(call, { repo });
}

/** The repository and its status, for a reply that is useful without them. A failure of git becomes a note. */
export async function statusIfAny(
  git: Git,
  call: Call,
  { withAuthors = false } = {},
): Promise<GitView & { notes: string[] }> {
  try {
    const repository = await repositoryFor(git, call);
    if (repository !== undefined) {
      const read = withAuthors ? await repository.statusWithAuthors() : { status: await repository.status() };
      return { repository, ...read, notes: [] };
    }
    const why = (await git.isInstalled())
      ? "The root holds several repositories, and an agent's git_status shows each."
      : "Git is not installed.";
    return { notes: [`Uncommitted work is not shown. ${why}`] };
  } catch (error) {
    if (!(error instanceof BatonError) || call.signal.aborted) throw error;
    return { notes: [`Uncommitted work is not shown. ${error.message}`] };
  }
}

export function pathsOf(status: Status | undefined): string[] {
  return (status?.files ?? []).flatMap(({ path, from }) => (from === undefined ? [path] : [from, path]));
}

export async function authorsIn({ repository, status, authored }: GitView): Promise<UncommittedFile[]> {
  if (repository === undefined || status === undefined) return [];
  return authored ?? repository.withAuthors(status.files);
}

export async function statOf(workspace: Workspace, path: string): Promise<Stats | undefined> {
  try {
    return await lstat((await workspace.resolve(path, "read", { followLink: false })).real);
  } catch {
    return undefined;
  }
}

/** @param outsider What to call whoever changed a file outside Baton. */
export function byAuthor(
  files: readonly Pick<UncommittedFile, "path" | "author">[],
  outsider: string,
): { by: string; files: string[] }[] {
  const nameOf = (file?: Pick<UncommittedFile, "author">): string =>
    file?.author?.agent ?? file?.author?.principal ?? outsider;
  const groups = groupBy(files, (file) => foldName(nameOf(file)));
  return [...groups.values()].map((group) => ({ by: nameOf(group[0]), files: group.map(({ path }) => path) }));
}
