import { groupBy } from "../base/collections.js";
import { pace } from "../base/pace.js";
import { foldPath } from "../base/paths.js";
import type { GitContext } from "./context.js";
import { readStatus } from "./status.js";
import type { FileStatus } from "./types.js";

type Move = readonly [from: string, to: string];

const MOST_MOVES = 20;

/**
 * The other name of each uncommitted move of which `selected` has just one. A commit with only one would hold the file
 * twice, or not at all.
 * @param files The whole status.
 */
export async function otherHalves(
  git: GitContext,
  files: readonly FileStatus[],
  selected: ReadonlySet<string>,
): Promise<string[]> {
  if (selected.size === 0 || files.every(({ path, from = path }) => selected.has(path) && selected.has(from)))
    return [];
  const moves = [...(await stagedMoves(git, files)), ...(await unstagedMoves(git, files))];
  return moves
    .filter(([from, to]) => selected.has(from) !== selected.has(to))
    .map(([from, to]) => (selected.has(from) ? to : from));
}

/** Those that git itself recognises. */
async function stagedMoves(git: GitContext, files: readonly FileStatus[]): Promise<Move[]> {
  const mayHideOne = files.some(({ status, staged }) => status === "deleted" && staged);
  const withRenames = mayHideOne ? (await readStatus(git, { renames: true })).entries : files;
  return withRenames.flatMap(({ from, path }) => (from === undefined ? [] : [[from, path] as const]));
}

/** Those in the journal, and anyone's change of letter case. */
async function unstagedMoves(git: GitContext, files: readonly FileStatus[]): Promise<Move[]> {
  const gone = new Set(files.filter(({ status }) => status === "deleted").map(({ path }) => path));
  if (gone.size === 0) return [];
  const alike = groupBy(gone, foldPath);
  const moves: Move[] = [];
  for (const { path, status } of files) {
    if (status !== "untracked" && status !== "added") continue;
    const from = earlierName(git, path, gone) ?? alike.get(foldPath(path))?.[0];
    if (from !== undefined) moves.push([from, path]);
    await pace(git.call.signal);
  }
  return moves;
}

/** Follows a file back through its moves, to the first of its names that is among these. */
function earlierName(git: GitContext, path: string, among: ReadonlySet<string>): string | undefined {
  const { pathHistory } = git.dependencies;
  let entries = pathHistory.entries(path);
  for (let moves = 0; moves < MOST_MOVES; moves++) {
    const move = entries.at(-1);
    // A file that was deleted or made since is not the one that arrived.
    const isAnother = entries.some(({ action, hashBefore }) => action === "replaced" && hashBefore === undefined);
    if (move?.from === undefined || isAnother) return undefined;
    if (among.has(move.from)) return move.from;
    entries = pathHistory.entries(move.from, move);
  }
  return undefined;
}
