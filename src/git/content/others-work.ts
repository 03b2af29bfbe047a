import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { SECOND } from "../../base/clock.js";
import { identityOf, isWorkOf } from "../../base/identity.js";
import { withAuthors } from "../authorship/authorship.js";
import type { GitContext } from "../context.js";
import { status } from "../status.js";

export interface OthersWork {
  /** Uncommitted files that hold something which the caller did not write. */
  readonly all: ReadonlySet<string>;
  /** The untracked files among `all` that are older than the commit. */
  readonly older: ReadonlySet<string>;
}

/** What going back to a commit would take from other people, among these paths. */
export async function othersWork(git: GitContext, commit: string, paths: ReadonlySet<string>): Promise<OthersWork> {
  const { files } = await status(git);
  const states = new Map(files.map((file) => [file.path, file.status]));
  const withContent = new Set([...paths].filter((path) => (states.get(path) ?? "deleted") !== "deleted"));
  const foreign = (await withAuthors(git, files, withContent)).filter(
    (file) => !isWorkOf(file.author, identityOf(git.call.caller)),
  );
  const all = new Set(foreign.map(({ path }) => path));

  const older = new Set<string>();
  const untracked = [...all].filter((path) => states.get(path) === "untracked");
  if (untracked.length === 0) return { all, older };
  const time = Number.parseInt(await git.run(["rev-list", "--timestamp", "--max-count=1", commit, "--"])) * SECOND;
  for (const path of untracked) {
    const stats = await lstat(join(git.info.top, git.gitPath(path))).catch(() => undefined);
    // Not every file system knows when a file was made.
    if (stats !== undefined && Math.min(stats.birthtimeMs || Infinity, stats.mtimeMs) < time) older.add(path);
  }
  return { all, older };
}
