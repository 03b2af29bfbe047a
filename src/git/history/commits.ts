// Looking up commits for the layers above. None of this checks the caller's paths.

import { trailersOf } from "../commits/message.js";
import type { GitContext } from "../context.js";
import type { TrailedCommit } from "../types.js";
import { walkLog, withTrailers } from "./walk.js";

export interface CommitWithFiles extends TrailedCommit {
  /** None for a merge. */
  readonly files: readonly string[];
}

/** The reflog's reasons for a commit that was made in this working tree, as opposed to pulled or checked out. */
const MADE_HERE =
  /^(commit( \((amend|initial)\))?|cherry-pick|revert|am|[^:]* \((pick|reword|squash|fixup|continue)\)):/;
const MOST_REFLOG_ENTRIES = 5_000;

/** The commits in a range that is made of hashes, newest first. */
export async function commitsIn(git: GitContext, range: string, ...options: string[]): Promise<CommitWithFiles[]> {
  const commits: CommitWithFiles[] = [];
  const args = ["--name-only", "--no-renames", "--root", "--ignore-missing", ...options, range, "--"];
  for await (const record of walkLog(git, args)) {
    commits.push({ ...withTrailers(record), files: record.files.flatMap((path) => git.nameOf(path) ?? []) });
  }
  return commits;
}

/** Those of the commits that HEAD has, oldest first. */
export async function inHistoryOrder(git: GitContext, hashes: ReadonlySet<string>): Promise<TrailedCommit[]> {
  const found: TrailedCommit[] = [];
  for await (const record of walkLog(git, ["--date-order", "HEAD", "--"])) {
    if (hashes.has(record.summary.commit)) found.push(withTrailers(record));
    if (found.length === hashes.size) break;
  }
  return found.reverse();
}

/** A commit and all that it descends from. */
export async function ancestryOf(git: GitContext, commit: string): Promise<Set<string>> {
  return new Set((await git.run(["rev-list", commit, "--"])).split("\n"));
}

/** The trailers of those of the commits that exist, on any branch or none. */
export async function trailersOfCommits(
  git: GitContext,
  hashes: readonly string[],
): Promise<Map<string, Record<string, string>>> {
  const args = ["log", "-z", "--no-walk", "--no-notes", "--ignore-missing", "--format=%H%n%B", "--stdin"];
  const records = await git.fields(args, { input: hashes.map((hash) => `${hash}\n`).join("") });
  return new Map(records.map((record) => [record.slice(0, record.indexOf("\n")), trailersOf(record)]));
}

/** Where HEAD has been, the latest first. */
export async function reflog(git: GitContext): Promise<{ commit: string; isMadeHere: boolean }[]> {
  const args = ["log", "-z", "--walk-reflogs", `--max-count=${MOST_REFLOG_ENTRIES}`, "--format=%H %gs", "HEAD", "--"];
  const entries = (await git.fields(args)).map((entry) => /^(\w+) (.*)/.exec(entry) ?? []);
  return entries.map(([, commit = "", reason = ""]) => ({ commit, isMadeHere: MADE_HERE.test(reason) }));
}

export async function madeHere(git: GitContext): Promise<Set<string>> {
  return new Set((await reflog(git)).filter(({ isMadeHere }) => isMadeHere).map(({ commit }) => commit));
}

/** The blob that a file was in HEAD's last commit up to a time, if any. */
export async function blobBefore(git: GitContext, name: string, time: number): Promise<string | undefined> {
  const args = [
    "rev-list",
    "--max-count=1",
    `--before=${new Date(time).toISOString()}`,
    "--ignore-missing",
    "HEAD",
    "--",
  ];
  const commit = (await git.run(args)).trim();
  const [entry] = commit === "" ? [] : await git.fields(["ls-tree", "-z", commit, ...git.only(name)]);
  return entry?.split(/\s/)[2];
}
