import { createHash } from "node:crypto";
import { lstat, readlink } from "node:fs/promises";
import pMap from "p-map";
import { sha256, shortHash } from "../../base/hash.js";
import type { CurrentState, PathEntry } from "../../files/changes/changes.js";
import { authorOf } from "../../files/changes/history/authorship.js";
import { openFile } from "../../files/workspace/open-file.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { Checkout } from "../checkout.js";
import type { FileStatus, UncommittedFile } from "../types.js";
import { type Doubt, lastCommitTimes } from "./recent-commits.js";

const FILES_AT_ONCE = 16;

interface OnDisk extends Pick<Doubt, "path" | "kind"> {
  readonly state?: CurrentState;
}

/**
 * Says whose work each uncommitted file is.
 * @param files The whole status, since a moved file is judged with the place that it left.
 * @param among The paths to answer for, by default all.
 */
export async function withAuthors(
  checkout: Checkout,
  files: readonly FileStatus[],
  among?: ReadonlySet<string>,
): Promise<UncommittedFile[]> {
  const { pathHistory } = checkout.surroundings;
  const inHead = new Set(
    files.flatMap(({ path, status, from }) => from ?? (status === "untracked" || status === "added" ? [] : path)),
  );
  const paths = [...new Set(files.flatMap(({ path, from }) => (from === undefined ? path : [from, path])))];
  const wanted = paths.filter((path) => among?.has(path) ?? true);
  const authors = new Map<string, PathEntry | undefined>();
  const hasLeftHead = (path: string): boolean => inHead.has(path);
  const judge = ({ path, state }: OnDisk, wasCommittedSince: (time: number) => boolean): void => {
    authors.set(path, authorOf(pathHistory, path, state, { hasLeftHead, wasCommittedSince }));
  };

  // Git is asked only about files that are back at an earlier version, and about all of those at once.
  const doubts: (OnDisk & Doubt)[] = [];
  const examine = async (path: string): Promise<void> => {
    const [last] = pathHistory.entries(path);
    // A moved folder may be huge, and the journal has no hashes to compare its tracked files with.
    const isCarried =
      last?.movedFolder !== undefined && last.from !== undefined && last.from !== path && inHead.has(last.from);
    const found = last && (await look(checkout.workspace, path, !isCarried).catch(() => undefined));
    if (found === undefined) return;
    let since: number | undefined;
    judge(found, (time) => {
      since = time;
      return false;
    });
    if (since !== undefined) doubts.push({ ...found, since });
  };
  await pMap(wanted, examine, { concurrency: FILES_AT_ONCE });
  const committed = await lastCommitTimes(checkout, doubts);
  for (const found of doubts) judge(found, (time) => (committed.get(found.path) ?? 0) >= time);

  return wanted.map((path) => {
    const entry = authors.get(path);
    return { path, author: entry && { principal: entry.principal, agent: entry.agent } };
  });
}

async function look(workspace: Workspace, path: string, shouldRead: boolean): Promise<OnDisk> {
  const checked = await workspace.resolve(path, "read", { followLink: false }).catch(() => undefined);
  // To git, nothing lies below a link.
  const stats = checked?.realRelative === path ? await lstat(checked.real).catch(() => undefined) : undefined;
  if (checked === undefined || stats === undefined || stats.isDirectory()) return { path, kind: "absent" };
  const withHash = (hash: string): CurrentState => ({ hash: shortHash(hash), modifiedMs: stats.mtimeMs });
  if (stats.isSymbolicLink()) {
    return { path, kind: "link", state: withHash(sha256(await readlink(checked.real))) };
  }
  // The empty hash matches no version in the journal.
  if (!shouldRead) return { path, kind: "file", state: withHash("") };
  const { handle } = await openFile(checked);
  const hash = createHash("sha256");
  for await (const chunk of handle.createReadStream()) hash.update(chunk as Buffer);
  return { path, kind: "file", state: withHash(hash.digest("hex")) };
}
