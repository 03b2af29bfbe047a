import { createHash } from "node:crypto";
import { lstat, readlink } from "node:fs/promises";
import pMap from "p-map";
import { sha256, shortHash } from "../../base/hash.js";
import type { Footprint } from "../../files/changes/changes.js";
import { openFile } from "../../files/workspace/open-file.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { Checkout } from "../checkout.js";
import type { FileStatus, UncommittedFile } from "../types.js";
import { type Doubt, lastCommitTimes } from "./recent-commits.js";
import { type Present, trace } from "./trace.js";

const FILES_AT_ONCE = 16;

type Found = Present & Pick<Doubt, "kind">;

/**
 * Says whose work each uncommitted file is.
 * @param files The whole status, since a moved file is judged with the place that it left.
 * @param isWanted Which of them to answer for.
 */
export async function withAuthors(
  checkout: Checkout,
  files: readonly FileStatus[],
  isWanted: (path: string) => boolean = () => true,
): Promise<UncommittedFile[]> {
  const { changes } = checkout.surroundings;
  const inHead = new Set(
    files.flatMap(({ path, status, from }) => from ?? (status === "untracked" || status === "added" ? [] : path)),
  );
  const paths = [...new Set(files.flatMap(({ path, from }) => (from === undefined ? path : [from, path])))];
  const wanted = paths.filter(isWanted);
  const steps = new Map<string, Footprint | undefined>();
  const judge = (found: Found, wasCommittedSince: (time: number) => boolean): void => {
    steps.set(found.path, trace(found, { changes, hasLeftHead: (path) => inHead.has(path), wasCommittedSince }));
  };

  // Git is asked only about files that are back at an earlier version, and about all of those at once.
  const doubts: (Found & Doubt)[] = [];
  const examine = async (path: string): Promise<void> => {
    const [last] = changes.trail(path);
    // A moved folder may be huge, and the journal has no hashes to compare its tracked files with.
    const isCarried = last?.action === "arrived" && last.inFolder && last.from !== path && inHead.has(last.from);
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
    const step = steps.get(path);
    return { path, author: step && { principal: step.principal, agent: step.agent } };
  });
}

async function look(workspace: Workspace, path: string, shouldRead: boolean): Promise<Found> {
  const absent = { path, kind: "absent", content: null, modified: 0 } as const;
  const checked = await workspace.resolve(path, "read", { followLink: false }).catch(() => undefined);
  // To git, nothing lies below a link.
  const stats = checked?.realRelative === path ? await lstat(checked.real).catch(() => undefined) : undefined;
  if (checked === undefined || stats === undefined || stats.isDirectory()) return absent;
  const modified = Math.floor(stats.mtimeMs);
  if (stats.isSymbolicLink()) {
    return { path, kind: "link", content: shortHash(sha256(await readlink(checked.real))), modified };
  }
  if (!shouldRead) return { path, kind: "file", content: "", modified };
  const { handle } = await openFile(checked);
  const hash = createHash("sha256");
  for await (const chunk of handle.createReadStream()) hash.update(chunk as Buffer);
  return { path, kind: "file", content: shortHash(hash.digest("hex")), modified };
}
