import type { CaptureCandidate } from "../../files/changes/changes.js";
import type { GitContext } from "../context.js";
import { type Difference, rawDifferences } from "../diffs/raw.js";
import { commitsIn, reflog } from "../history/commits.js";
import { batchesOf } from "../running/batches.js";
import { outsideSparse } from "../sparse.js";
import { readStatus } from "../status.js";
import type { WorkTreeSnapshot } from "../types.js";
import { formerFiles } from "./former-files.js";
import { MODES } from "./index-files.js";

const isOpenFile = (git: GitContext, path: string): boolean =>
  !path.endsWith("/") && git.workspace.allows(path, "read");

/** Leaves out what the caller may not read, and costs one status. */
export async function snapshot(git: GitContext): Promise<WorkTreeSnapshot> {
  const { commit, entries } = await readStatus(git);
  return { commit, uncommitted: [...new Set(entries.map(({ path }) => path))].filter((path) => isOpenFile(git, path)) };
}

/** The files that were committed or absent at a snapshot and may have changed since, with what they held then. */
export async function* changedSince(git: GitContext, then: WorkTreeSnapshot): AsyncGenerator<CaptureCandidate> {
  const now = await snapshot(git);
  const from = then.commit ?? git.emptyTree;
  const committed = now.commit === null || now.commit === from ? [] : await committedHere(git, then.commit, now.commit);
  const leftOut = await outsideSparse(git, committed);
  const names = new Set([...now.uncommitted, ...committed.map(({ path }) => path)]);
  for (const name of [...then.uncommitted, ...leftOut]) names.delete(name);

  const former: Difference[] = [];
  for (const files of batchesOf([...names].map((path) => ({ path })))) {
    const batch = files.map(({ path }) => path);
    // A name that is a file now may have been a folder, whose files are among the names by themselves.
    former.push(...(await differencesOf(git, from, git.emptyTree, batch)).filter(({ path }) => names.delete(path)));
  }
  const [before, after] = [
    { mode: MODES.absent, id: "" },
    { mode: MODES.file, id: "" },
  ];
  const added = [...names].map((path): Difference => ({ path, status: "added", before, after }));
  yield* formerFiles(git, [...former, ...added]);
}

/** What differs between two commits, other than through a pull, a switch or a reset. That is nobody's edit, and git has it. */
async function committedHere(git: GitContext, from: string | null, to: string): Promise<Difference[]> {
  const [differences, moves] = await Promise.all([differencesOf(git, from ?? git.emptyTree, to), reflog(git)]);
  const start = moves.findIndex(({ commit }) => commit === from);
  const since = moves.slice(0, start === -1 ? undefined : start);
  if (since.every(({ isMadeHere }) => isMadeHere)) return differences;
  const own = new Set(since.filter(({ isMadeHere }) => isMadeHere).map(({ commit }) => commit));
  const commits = own.size === 0 ? [] : await commitsIn(git, from === null ? to : `${from}..${to}`);
  const files = new Set(commits.flatMap(({ commit, files }) => (own.has(commit) ? files : [])));
  return differences.filter(({ path }) => files.has(path));
}

async function differencesOf(git: GitContext, from: string, to: string, names: string[] = []): Promise<Difference[]> {
  return (await rawDifferences(git, ["--no-renames", from, to, ...git.only(...names)])).flatMap((difference) => {
    const path = git.nameOf(difference.path);
    return path !== undefined && isOpenFile(git, path) ? { ...difference, path } : [];
  });
}
