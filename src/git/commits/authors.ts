import { sha256, shortHash } from "../../base/hash.js";
import { listSome, showName } from "../../base/wording.js";
import type { Changes, Touch } from "../../changes/changes.js";
import type { Checkout } from "../checkout.js";
import { readFromDisk } from "../content/disk.js";
import type { FileStatus } from "../types.js";

/** How much is read back in all to see whether files still are as Baton left them. */
const MOST_BYTES = 32 * 1024 * 1024;
const MOST_FILES = 500;
const OUTSIDER = "someone outside Baton";

/** Names the committed files whose last change was not the caller's. */
export async function authorNotes(
  checkout: Checkout,
  changes: Changes,
  files: readonly FileStatus[],
): Promise<string[]> {
  const { caller } = checkout.call;
  let room = MOST_BYTES;
  const stillHolds = async (touch: Touch, { path, status }: FileStatus, position: number): Promise<boolean> => {
    if (touch.kind === "folder") return true;
    if (touch.deleted !== (status === "deleted")) return false;
    if (touch.hash === undefined || position >= MOST_FILES) return true;
    const bytes = await readFromDisk(checkout.workspace, path, room).catch(() => undefined);
    room -= bytes?.length ?? 0;
    return bytes === undefined || shortHash(sha256(bytes)) === touch.hash;
  };

  const byAuthor = new Map<string, string[]>();
  for (const [position, file] of files.entries()) {
    const last = changes.lastTouch(file.path);
    const touch = last !== undefined && (await stillHolds(last, file, position)) ? last : undefined;
    const isOwn =
      touch?.principal === caller.principal.name && (touch.agent === undefined || touch.agent === caller.agent);
    if (isOwn) continue;
    const author = touch?.agent ?? touch?.principal ?? OUTSIDER;
    const paths = byAuthor.get(author) ?? [];
    paths.push(showName(file.path));
    byAuthor.set(author, paths);
  }
  return [...byAuthor].map(([author, paths]) => `The commit includes what ${author} changed: ${listSome(paths)}.`);
}
