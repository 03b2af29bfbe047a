import { showName } from "../../base/wording.js";
import type { BranchUpdate } from "../../git/branches/switch.js";
import type { FileStatus } from "../../git/types.js";
import { describeBriefly } from "../describe-change.js";
import type { Reply } from "../tool.js";

export const NO_REPOSITORY = "The root is not a git repository yet. The first git_commit makes it one.";

export const short = (commit: string): string => commit.slice(0, 12);

export function describeFile({ path, status, from, staged }: FileStatus): string {
  return `${status} ${from === undefined ? "" : `${showName(from)} -> `}${showName(path)}${staged ? " (staged)" : ""}`;
}

/** The reply to a switch, a merge or a pull. */
export function describeBranchUpdate(
  { outcome, branch, commit, change, notes }: BranchUpdate,
  extra: object = {},
): Reply {
  const fields = { ...extra, outcome, branch, commit };
  const position = `${outcome}: ${branch === null ? "HEAD" : showName(branch)} is at ${short(commit)}.`;
  if (!change?.changeId) return { data: { ...fields, changeId: null }, text: position, notes };
  const written = describeBriefly(change, fields);
  return { data: written.data, text: `${position}\n${written.text}`, notes: [...notes, ...written.notes] };
}
