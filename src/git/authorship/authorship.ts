import { createHash } from "node:crypto";
import { lstatSync, type Stats } from "node:fs";
import { lstat, readlink } from "node:fs/promises";
import pMap from "p-map";
import { asUnreadable } from "../../base/descriptors.js";
import { isSettled } from "../../base/fingerprint.js";
import { sha256, shortHash } from "../../base/hash.js";
import { pace } from "../../base/pace.js";
import { Semaphore } from "../../base/semaphore.js";
import type { CurrentState, PathEntry } from "../../files/changes/changes.js";
import { authorOf } from "../../files/changes/history/authorship.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import { openFile, readIfSmall } from "../../files/workspace/open-file.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { GitContext } from "../context.js";
import { diskNames } from "../respellings.js";
import { status } from "../status.js";
import type { FileStatus, Status, UncommittedFile } from "../types.js";
import { type KnownAuthor, type KnownAuthors, recallAuthors, rememberAuthors } from "./known-authors.js";
import { lastCommitTimes, type RevertedFile } from "./recent-commits.js";

const FILES_AT_ONCE = 16;
/** Shared by all calls, since each file takes a descriptor. */
const reading = new Semaphore(FILES_AT_ONCE);

interface DiskState extends Pick<RevertedFile, "path" | "kind"> {
  readonly state?: CurrentState;
  /** Present for a file on a local disk, if any later write will change it. */
  readonly fingerprint?: Omit<KnownAuthor, "file"> | undefined;
}

/**
 * Says whose work each uncommitted file is.
 * @param files The whole status, since a moved file is judged with the place that it left.
 * @param among The paths to answer for, by default all.
 */
export async function withAuthors(
  git: GitContext,
  files: readonly FileStatus[],
  among?: ReadonlySet<string>,
): Promise<UncommittedFile[]> {
  return completeAuthors(git, await recallAuthors(git), files, among);
}

/** The status and its authors. Each takes a look at every uncommitted file, so both are begun at once. */
export async function statusWithAuthors(git: GitContext): Promise<{ status: Status; authored: UncommittedFile[] }> {
  const [now, known] = await Promise.all([status(git), recallAuthors(git)]);
  return { status: now, authored: await completeAuthors(git, known, now.files) };
}

async function completeAuthors(
  git: GitContext,
  known: KnownAuthors,
  files: readonly FileStatus[],
  among?: ReadonlySet<string>,
): Promise<UncommittedFile[]> {
  const { byPath } = known;
  const paths = new Set<string>();
  const inHead = new Set<string>();
  for (const { path, status, from } of files) {
    // A file that is gone for git keeps its fingerprint if its folder has moved, and a link has taken its place.
    if (from !== undefined || status === "deleted") byPath.delete(from ?? path);
    if (from !== undefined) paths.add(from);
    paths.add(path);
    if (from !== undefined || (status !== "untracked" && status !== "added")) inHead.add(from ?? path);
  }
  const all = [...paths];
  const wanted = among === undefined ? all : all.filter((path) => among.has(path));
  const recalled = wanted.map((path) => byPath.get(path)?.file);
  const onDiskAs = await diskNames(git, all);
  const found = await findAuthors(git, wanted.filter((_, index) => !recalled[index]).map(onDiskAs), inHead);
  const judged = (path: string): UncommittedFile => {
    const { entry, fingerprint } = found.get(onDiskAs(path)) ?? {};
    const author = entry && { principal: entry.principal, agent: entry.agent };
    const file = { path, author, position: entry?.position };
    if (fingerprint !== undefined && entry?.path === path) byPath.set(path, { file, ...fingerprint });
    return file;
  };
  const authored = wanted.map((path, index) => recalled[index] ?? judged(path));
  // Committed files are forgotten.
  if (byPath.size > paths.size) for (const path of byPath.keys()) if (!paths.has(path)) byPath.delete(path);
  rememberAuthors(git, known);
  return authored;
}

interface FoundAuthor {
  readonly entry: PathEntry | undefined;
  /** Present if only the last step on the file can count, whatever is committed. */
  readonly fingerprint?: DiskState["fingerprint"];
}

async function findAuthors(
  git: GitContext,
  paths: readonly string[],
  inHead: ReadonlySet<string>,
): Promise<Map<string, FoundAuthor>> {
  const { pathHistory } = git.dependencies;
  const found = new Map<string, FoundAuthor>();
  const hasLeftHead = (path: string): boolean => inHead.has(path);

  // Git is asked only about files that are back at an earlier version, and about all of those at once.
  const reverted: (DiskState & RevertedFile)[] = [];
  const examine = async (path: string): Promise<void> => {
    await pace(git.call.signal);
    const entries = pathHistory.entries(path);
    const [last] = entries;
    if (last === undefined) return;
    // A moved folder may be huge, and the journal has no hashes to compare its tracked files with.
    const isCarried =
      last.movedFolder !== undefined && last.from !== undefined && last.from !== path && inHead.has(last.from);
    const onDisk = await reading.run(() => readDiskState(git.workspace, path, !isCarried)).catch(asUnreadable);
    if (onDisk === undefined) return;
    let since: number | undefined;
    const wasCommittedSince = (time: number): boolean => {
      since = time;
      return false;
    };
    const entry = authorOf(pathHistory, path, onDisk.state, { hasLeftHead, wasCommittedSince }, entries);
    if (since !== undefined) reverted.push({ ...onDisk, since });
    else found.set(path, { entry, fingerprint: last.action === "replaced" ? onDisk.fingerprint : undefined });
  };
  await pMap(paths, examine, { concurrency: FILES_AT_ONCE });
  const committed = await lastCommitTimes(git, reverted);
  for (const { path, state } of reverted) {
    const wasCommittedSince = (time: number): boolean => (committed.get(path) ?? 0) >= time;
    found.set(path, { entry: authorOf(pathHistory, path, state, { hasLeftHead, wasCommittedSince }) });
  }
  return found;
}

export async function readDiskState(workspace: Workspace, path: string, shouldRead: boolean): Promise<DiskState> {
  const checked = await workspace.resolve(path, "read", { followLink: false }).catch(() => undefined);
  // To git, nothing lies below a link.
  const stats = checked?.realRelative === path ? await statsOf(checked).catch(() => undefined) : undefined;
  if (checked === undefined || stats === undefined || stats.isDirectory()) return { path, kind: "absent" };
  const { ino, size, mtimeMs, ctimeMs } = stats;
  const withHash = (hash: string): CurrentState => ({ hash: shortHash(hash), modifiedMs: mtimeMs });
  if (stats.isSymbolicLink()) return { path, kind: "link", state: withHash(sha256(await readlink(checked.real))) };
  // The empty hash matches no version in the journal.
  if (!shouldRead) return { path, kind: "file", state: withHash("") };
  const fingerprint =
    checked.mount.isLocal && isSettled(stats) ? { hostPath: checked.real, ino, size, mtimeMs, ctimeMs } : undefined;
  return { path, kind: "file", state: withHash(await hashOf(checked)), fingerprint };
}

async function statsOf({ real, mount }: CheckedPath): Promise<Stats> {
  return mount.isLocal ? lstatSync(real) : lstat(real);
}

async function hashOf(path: CheckedPath): Promise<string> {
  const bytes = readIfSmall(path);
  if (bytes !== undefined) return sha256(bytes);
  const { handle } = await openFile(path);
  const hash = createHash("sha256");
  for await (const chunk of handle.createReadStream()) hash.update(chunk as Buffer);
  return hash.digest("hex");
}
