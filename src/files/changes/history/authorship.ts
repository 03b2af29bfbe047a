// Whose work a file is, as far as the journal can tell.
import { NOBODY } from "../../../base/caller.js";
import { isSameIdentity } from "../../../base/identity.js";
import type { PathHistory } from "./path-history.js";
import type { CurrentState, PathEntry } from "./types.js";

/** What only git knows of an uncommitted file. */
export interface CommitEvidence {
  /** Whether HEAD has a file of this name that the disk no longer matches. */
  hasLeftHead(path: string): boolean;
  /** Whether a commit took in the file as it was at some time after this one. */
  wasCommittedSince(time: number): boolean;
}

/** Tools that check out commits. Their caller is not the author of a file that a later reset made uncommitted. */
export const MOVING_HEAD = ["git_branch", "git_sync"];
const MOST_MOVES = 20;

/** Whether a path is as a step left it. The files of a moved folder have no hash on record, but keep their times. */
export function isAsLeft(entry: PathEntry, now: CurrentState | undefined): boolean {
  if (now === undefined || entry.deleted) return now === undefined && entry.deleted;
  if (entry.hash !== undefined && now.hash !== undefined) return entry.hash === now.hash;
  return (entry.kind === "file" && entry.hash !== undefined) || Math.floor(now.modifiedMs ?? 0) <= entry.time;
}

/** The step that left a path as it is now. Undefined when that happened outside Baton. */
export function lastWriter(history: PathHistory, path: string, now: CurrentState | undefined): PathEntry | undefined {
  const entry = history.last(path);
  return entry !== undefined && isAsLeft(entry, now) ? entry : undefined;
}

/** Completes "It was last changed …". */
export function describeWriter(entry: PathEntry | undefined): string {
  if (entry === undefined) return "outside Baton, by a person or another program";
  const who = entry.agent === undefined ? entry.principal : `${entry.agent} (${entry.principal})`;
  return `by ${who} with ${entry.tool} at ${new Date(entry.time).toISOString()}, in change ${entry.changeId}`;
}

/**
 * The step whose maker answers for an uncommitted file, or undefined when that is someone outside Baton. It need not be
 * the last writer: putting a file back as it was, or carrying along one that was never committed, does not make it
 * one's own.
 * @param now Undefined where there is neither a file nor a link.
 * @param latest The path's entries, if the caller has read them.
 */
export function authorOf(
  history: PathHistory,
  path: string,
  now: CurrentState | undefined,
  evidence: CommitEvidence,
  latest = history.entries(path),
): PathEntry | undefined {
  let name = path;
  let move: PathEntry | undefined;
  /** The last to move this very file, who answers for it if nobody else does. */
  let mover: PathEntry | undefined;
  let isAsMoved = true;
  for (let moves = 0; moves < MOST_MOVES; moves++) {
    const entries = move === undefined ? latest : history.entries(name, move);
    const entry = lastStanding(entries, now?.hash, (time) => name === path && evidence.wasCommittedSince(time));
    isAsMoved &&= entry === entries[0];
    if (entry === undefined || MOVING_HEAD.includes(entry.tool) || entry.principal === NOBODY.principal.name) break;
    if (entry.from === undefined) return entry.hash === now?.hash ? entry : mover;

    const isUnchanged = now !== undefined && ((entry.hash === undefined && !isAsMoved) || isAsLeft(entry, now));
    if (isUnchanged && entry.from !== path && evidence.hasLeftHead(entry.from)) return entry;
    if (entry.movedFolder === undefined && entry.kind !== "folder") {
      if (!isUnchanged) break;
      mover ??= entry;
    }
    [name, move] = [entry.from, entry];
    if (name === path) mover = undefined;
  }
  return mover;
}

/** The latest entry that was not taken back before any commit saw it. */
function lastStanding(
  entries: readonly PathEntry[],
  hash: string | undefined,
  wasCommittedSince: (time: number) => boolean,
): PathEntry | undefined {
  for (let rest = entries; ;) {
    const roundTrip = roundTripIn(rest, hash);
    const start = roundTrip.at(-1);
    if (start === undefined || wasCommittedSince(start.time)) return rest[0];
    rest = rest.slice(roundTrip.length);
  }
}

/** The latest entries, if they lead without a gap from this content back to it. */
function roundTripIn(entries: readonly PathEntry[], hash: string | undefined): PathEntry[] {
  let expected = hash;
  for (const [index, entry] of entries.entries()) {
    if (entry.action !== "replaced" || entry.hash !== expected || MOVING_HEAD.includes(entry.tool)) break;
    expected = entry.hashBefore;
    // One step that keeps the content has changed the mode.
    if (expected !== hash || index === 0) continue;
    // Content that comes back counts as taken back only through undo, or from the agent who had replaced it.
    const [last = entry] = entries;
    return last.tool === "undo" || isSameIdentity(last, entry) ? entries.slice(0, index + 1) : [];
  }
  return [];
}
