import { readlink } from "node:fs/promises";
import { join } from "node:path";
import { MINUTE, SECOND } from "../../base/clock.js";
import type { GitContext } from "../context.js";
import { batchesOf } from "../running/batches.js";

/** A file that is back at an earlier version. Its author depends on whether a commit has changed it after `since`. */
export interface RevertedFile {
  readonly path: string;
  readonly since: number;
  readonly kind: "file" | "link" | "absent";
}

/** A `git log` that lists each commit's files with their ids, whatever the user has configured. */
export const RAW_LOG = [
  "log",
  "--no-show-signature",
  "--no-follow",
  "--no-renames",
  "--no-relative",
  "--no-color",
  "--no-abbrev",
  "--root",
  "--raw",
  "-z",
  "--ignore-missing",
];

/** For each file, when a commit last changed it. */
export async function lastCommitTimes(
  git: GitContext,
  reverted: readonly RevertedFile[],
): Promise<Map<string, number>> {
  const times = new Map<string, number>();
  for (const batch of batchesOf(reverted)) {
    const since = new Date(Math.min(...batch.map((file) => file.since)) - MINUTE).toISOString();
    const paths = git.only(...batch.map(({ path }) => path));
    const fields = (await git.fields([...RAW_LOG, "--format=%ct", `--since=${since}`, "HEAD", ...paths])).values();
    const onDisk = await idsOnDisk(git, batch);
    let time = 0;
    for (const field of fields) {
      const [, , formerId] = field.trim().split(" ");
      if (formerId === undefined) {
        time = Number(field) * SECOND;
        continue;
      }
      const path = git.nameOf(String(fields.next().value)) ?? "";
      // Git keeps whole seconds. The time is rounded up for a commit that replaced the content which is now back.
      const isBack = onDisk.get(path) === (/^0+$/.test(formerId) ? undefined : formerId);
      times.set(path, Math.max(times.get(path) ?? 0, isBack ? time + SECOND : time));
    }
  }
  return times;
}

async function idsOnDisk(git: GitContext, reverted: readonly RevertedFile[]): Promise<Map<string, string | undefined>> {
  const named = (wanted: RevertedFile["kind"]): string[] =>
    reverted.filter(({ kind }) => kind === wanted).map(({ path }) => path);
  const files = named("file");
  const args = ["hash-object", "--", ...files.map((path) => git.gitPath(path))];
  const lines = files.length === 0 ? [] : (await git.attempt(args)).stdout.split("\n");
  const ids = new Map(files.map((path, position) => [path, lines[position] ?? ""]));
  for (const path of named("link")) {
    const target = await readlink(join(git.info.top, git.gitPath(path)), "buffer").catch(() => Buffer.of());
    ids.set(path, git.blobId(target));
  }
  return ids;
}
