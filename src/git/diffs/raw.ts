import type { BlobRef } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import type { GitOptions } from "../running/runner.js";
import type { FileStatus, StatusKind } from "../types.js";

/** How one file differs between two states. */
export interface Difference extends Omit<FileStatus, "staged"> {
  readonly before: BlobRef;
  readonly after: BlobRef;
}

const STATES: Readonly<Record<string, StatusKind>> = { A: "added", D: "deleted", R: "renamed", U: "conflicted" };

/** A `git diff` that starts no external program, and whose format the user's configuration cannot change. */
export const PLAIN_DIFF = [
  "diff",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--no-relative",
  "--ignore-submodules=dirty",
  "--submodule=short",
];

/** The files that `git diff` finds with these arguments, by git's names. */
export async function rawDifferences(
  git: GitContext,
  args: readonly string[],
  options?: GitOptions,
): Promise<Difference[]> {
  const fields = (await git.fields([...PLAIN_DIFF, "--raw", "-z", "--no-abbrev", ...args], options)).values();
  const next = (): string => String(fields.next().value);
  const differences: Difference[] = [];
  for (const record of fields) {
    const [oldMode = "", newMode = "", oldId = "", newId = "", letter = ""] = record.slice(1).split(" ");
    const status = STATES[letter.charAt(0)] ?? "modified";
    const origin = status === "renamed" && { from: next() };
    const blobs = { before: { mode: oldMode, id: oldId }, after: { mode: newMode, id: newId } };
    differences.push({ path: next(), status, ...origin, ...blobs });
  }
  return differences;
}
