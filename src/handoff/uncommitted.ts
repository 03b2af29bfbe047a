import { createHash } from "node:crypto";
import type { Stats } from "node:fs";
import { lstat } from "node:fs/promises";
import type { Call } from "../base/caller.js";
import { BatonError } from "../base/errors.js";
import { shortHash } from "../base/hash.js";
import type { Changes, Touch } from "../changes/changes.js";
import type { Git } from "../git/git.js";
import type { Repository, Status } from "../git/types.js";
import { openFile } from "../workspace/open-file.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Party } from "./claims/labels.js";

interface Sources {
  readonly workspace: Workspace;
  readonly changes: Changes;
  readonly git: Git;
}

export interface UncommittedFile {
  readonly path: string;
  /** Who left it as it is now. Absent when that was done outside Baton. */
  readonly author: Party | undefined;
}

/** The repository that a call means, or undefined where there is none to commit to. */
export async function repositoryFor(git: Git, call: Call, repo?: string): Promise<Repository | undefined> {
  if (repo !== undefined) return git.open(call, { repo });
  return (await git.isInstalled()) && (await git.rootKind()) !== "repositories" ? git.open(call) : undefined;
}

/** For a reply that is still of use when git fails: the failure becomes a note. */
export async function statusIfAny(
  git: Git,
  call: Call,
): Promise<{ repository?: Repository; status?: Status; notes: string[] }> {
  try {
    const repository = await repositoryFor(git, call);
    if (repository !== undefined) return { repository, status: await repository.status(), notes: [] };
    const why = (await git.isInstalled())
      ? "The root holds several repositories: use git_status with repo."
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

export async function statOf(workspace: Workspace, path: string): Promise<Stats | undefined> {
  try {
    return await lstat((await workspace.resolve(path, "read", { followLink: false })).real);
  } catch {
    return undefined;
  }
}

/** Differs whenever the file has been written. */
export async function stampOf(workspace: Workspace, path: string): Promise<string> {
  const stats = await statOf(workspace, path);
  return stats === undefined ? "missing" : `${stats.size} ${stats.ctimeMs}`;
}

/** The last change through Baton to a file, or to a folder that it was moved with. */
export function lastTouchOf(changes: Changes, path: string): Touch | undefined {
  let latest = changes.lastTouch(path);
  for (let end = path.indexOf("/"); end !== -1; end = path.indexOf("/", end + 1)) {
    const touch = changes.lastTouch(path.slice(0, end));
    if (touch?.kind === "folder" && touch.position > (latest?.position ?? 0)) latest = touch;
  }
  return latest;
}

export async function withAuthors(sources: Sources, paths: readonly string[]): Promise<UncommittedFile[]> {
  const files: UncommittedFile[] = [];
  for (const path of paths) {
    const touch = lastTouchOf(sources.changes, path);
    const isAsLeft = touch !== undefined && (await isAsLeftBy(touch, sources.workspace, path));
    files.push({ path, author: isAsLeft ? { principal: touch.principal, agent: touch.agent } : undefined });
  }
  return files;
}

async function isAsLeftBy(touch: Touch, workspace: Workspace, path: string): Promise<boolean> {
  const stats = await statOf(workspace, path);
  if (stats === undefined || touch.deleted) return stats === undefined && touch.deleted;
  if (touch.hash === undefined || !stats.isFile()) return stats.mtimeMs <= touch.time;
  return (await hashOf(workspace, path).catch(() => undefined)) === touch.hash;
}

async function hashOf(workspace: Workspace, path: string): Promise<string> {
  const { handle } = await openFile(await workspace.resolve(path, "read"));
  const hash = createHash("sha256");
  for await (const chunk of handle.createReadStream()) hash.update(chunk as Buffer);
  return shortHash(hash.digest("hex"));
}
