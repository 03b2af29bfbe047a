import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { SECOND } from "../../base/clock.js";
import { identityOf, isWorkOf } from "../../base/identity.js";
import { withAuthors } from "../authorship/authorship.js";
import type { Checkout } from "../checkout.js";
import { status } from "../status.js";

export interface OthersWork {
  /** Uncommitted files that hold something which the caller did not write. */
  readonly all: ReadonlySet<string>;
  /** The untracked ones that were already there at the commit, which left them out. */
  readonly older: ReadonlySet<string>;
}

/** What going back to a commit would take from other people, among these paths. */
export async function othersWork(checkout: Checkout, commit: string, paths: ReadonlySet<string>): Promise<OthersWork> {
  const { files } = await status(checkout);
  const states = new Map(files.map((file) => [file.path, file.status]));
  const withContent = new Set([...paths].filter((path) => (states.get(path) ?? "deleted") !== "deleted"));
  const foreign = (await withAuthors(checkout, files, withContent)).filter(
    (file) => !isWorkOf(file.author, identityOf(checkout.call.caller)),
  );
  const all = new Set(foreign.map(({ path }) => path));

  const older = new Set<string>();
  const untracked = [...all].filter((path) => states.get(path) === "untracked");
  if (untracked.length === 0) return { all, older };
  const time = Number.parseInt(await checkout.run(["rev-list", "--timestamp", "--max-count=1", commit, "--"])) * SECOND;
  for (const path of untracked) {
    const stats = await lstat(join(checkout.site.top, checkout.gitPath(path))).catch(() => undefined);
    // Not every file system knows when a file was made.
    if (stats !== undefined && Math.min(stats.birthtimeMs || Infinity, stats.mtimeMs) < time) older.add(path);
  }
  return { all, older };
}
