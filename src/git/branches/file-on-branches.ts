import type { GitContext } from "../context.js";

export interface BranchTip {
  readonly name: string;
  readonly commit: string;
  readonly authorEmail: string;
  /** Those of the tip's message, one to a line. */
  readonly trailers: string;
}

const FORMAT = "%(HEAD)%00%(refname:strip=2)%00%(objectname)%00%(authoremail:trim)%00%(trailers:only)%00";
const MOST_BRANCHES = 20;
const MOST_COMMITS = 200;

/** The local branches but the current one, the latest first. */
export async function otherBranches(git: GitContext): Promise<BranchTip[]> {
  const listing = await git.run(["for-each-ref", "--sort=-committerdate", `--format=${FORMAT}`, "refs/heads"]);
  return listing.split("\0\n").flatMap((record) => {
    const [head, name, commit = "", authorEmail = "", trailers = ""] = record.split("\0");
    return head === "*" || name === undefined ? [] : { name, commit, authorEmail, trailers };
  });
}

/**
 * The branches that have changed a file in commits which HEAD lacks, the latest change first. Only the first few that
 * each have another version are looked at.
 */
export async function branchesAheadIn(
  git: GitContext,
  name: string,
  branches: readonly BranchTip[],
): Promise<BranchTip[]> {
  if (branches.length === 0) return [];
  const commits = ["HEAD", ...branches.map(({ commit }) => commit)];
  const input = commits.map((commit) => `${commit}:${git.gitPath(name)}\n`).join("");
  const [own, ...blobs] = (await git.run(["cat-file", "--batch-check=%(objectname)"], { input })).split("\n");
  const seen = new Set([own]);
  const differing = branches.filter((_, position) => {
    const blob = blobs[position] ?? "";
    return /^\w+$/.test(blob) && !seen.has(blob) && seen.add(blob);
  });
  const byTip = new Map(differing.slice(0, MOST_BRANCHES).map((branch) => [branch.commit, branch]));
  if (byTip.size === 0) return [];

  // %S is the tip from which a commit was reached. Without --date-order, a commit may precede its child of the same second.
  const options = ["-z", "--format=%S", "--date-order", `--max-count=${MOST_COMMITS}`, "--ignore-missing"];
  const sources = await git.fields(["log", ...options, ...byTip.keys(), "^HEAD", ...git.only(name)]);
  return [...new Set(sources)].flatMap((tip) => byTip.get(tip) ?? []);
}

/** Undefined for a file that the commit lacks, or that is too large. */
export function fileIn(git: GitContext, commit: string, name: string, mostBytes: number): Promise<Buffer | undefined> {
  return git.readBlob(`${commit}:${git.gitPath(name)}`, mostBytes);
}
