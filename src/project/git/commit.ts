import { lstat } from "node:fs/promises";
import { type Caller, signatureOf } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { identityOf, isWorkOf } from "../../base/identity.js";
import { byPath, lineage } from "../../base/paths.js";
import { listSome, showName } from "../../base/wording.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import { notFound } from "../../files/workspace/not-found.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import { trailersOf } from "../../git/commits/message.js";
import type { Repository } from "../../git/repository.js";
import type { CommitRequest, Committed, UncommittedFile } from "../../git/types.js";
import type { Board } from "../board.js";
import type { Claim } from "../claims/claim-table.js";
import { claimedByOthers, reservedBy } from "../claims/task-work.js";
import type { CallScope } from "../project.js";
import { byAuthor } from "./uncommitted.js";

/** The trailers by which checkpoints are found. A message must not be able to pass for one. */
const RESERVED_TRAILER = /^(Checkpoint|Verified$|Task-Commit$|Takes-Out$)/;

/**
 * Implements git_commit. Files that other agents have claimed are left out, and a trailer names the caller's task.
 * @param paths Files and folders. Undefined for all that the caller may commit.
 * @param precondition Runs first under the lock, and throws to refuse the commit.
 */
export async function commitFiles(
  { project, workingCopy, call }: CallScope,
  repository: Repository,
  message: string,
  paths: readonly CheckedPath[] | undefined,
  precondition?: () => Promise<unknown>,
): Promise<Committed> {
  const { caller } = call;
  const workspace = workingCopy.workspace.as(caller.principal);
  if (workingCopy === project.workingCopy) await project.landings.clearance(call);
  return workingCopy.changes.exclusive(call, async (held) => {
    await precondition?.();
    const board = await project.boardIfClaimed(workingCopy);
    const status = await repository.rawStatus();
    const { mounts } = workspace;
    const named = new Set(paths?.map(({ realRelative }) => mounts.keyOf(realRelative)) ?? ["."]);
    // A nested repository's name ends in a slash.
    const changed = status.entries.map(({ path }) => path.replace(/\/$/, ""));
    const selected = new Set(changed.filter((path) => lineage(mounts.keyOf(path)).some((key) => named.has(key))));
    for (const path of await repository.otherHalves(status.entries, selected)) selected.add(path);
    // Deletions need authors too, since one is committed along with a selected file that has taken its place.
    const deleted = status.entries.filter((entry) => entry.status === "deleted").map(({ path }) => path);
    const authored = await repository.withAuthors(status.entries, new Set([...selected, ...deleted]));
    await checkNamed(workspace, paths ?? [], changed, board ? claimOn(board, caller, authored) : undefined);

    const committed = await repository.commit(
      {
        message,
        trailers: trailersFor(message, caller, board?.heldBy(caller)?.taskId),
        paths: selected,
        claimed: board && claimedByOthers(board, caller, authored),
        status,
      },
      held,
    );
    const notes = [...authorNotes(caller, authored, committed), ...unchangedNotes(workspace, paths ?? [], committed)];
    return { ...committed, notes: [...committed.notes, ...notes] };
  });
}

function trailersFor(message: string, caller: Caller, taskId: string | undefined): CommitRequest["trailers"] {
  const mimicsCheckpoint = Object.keys(trailersOf(message.replaceAll(/\r\n?/g, "\n"))).some((key) =>
    RESERVED_TRAILER.test(key),
  );
  return { Task: taskId, Agent: taskId !== undefined || mimicsCheckpoint ? signatureOf(caller) : undefined };
}

/** Finds the claim of another agent that keeps a path from this caller. */
export function claimOn(
  board: Board,
  caller: Caller,
  uncommitted: readonly UncommittedFile[],
): (path: string) => Claim | undefined {
  const claims = board
    .claimsAgainst(caller)
    .map((claim) => ({ claim, reserves: reservedBy(board, claim, uncommitted) }));
  return (path) => claims.find(({ reserves }) => reserves(path))?.claim;
}

/**
 * Refuses the commit if a named file cannot be in it, since the message would then describe more than was committed.
 */
async function checkNamed(
  workspace: Workspace,
  paths: readonly CheckedPath[],
  changed: readonly string[],
  claimOf?: (path: string) => Claim | undefined,
): Promise<void> {
  const stats = await Promise.all(paths.map(({ real }) => lstat(real).catch(() => undefined)));
  for (const { realRelative: name } of paths.filter((_, position) => stats[position]?.isDirectory() === false)) {
    workspace.demand(name, "write");
    const claim = claimOf?.(name);
    if (claim === undefined) continue;
    const message = `${claim.agent} is working on ${showName(name)} for ${claim.taskId}.`;
    throw new BatonError("CLAIMED", message, "Leave it out of paths. That agent will commit it.");
  }
  const gone = paths.filter((_, position) => stats[position] === undefined);
  if (gone.length === 0) return;
  const known = new Set(changed.flatMap((path) => lineage(workspace.mounts.keyOf(path))));
  const unknown = gone.find(({ realRelative }) => !known.has(workspace.mounts.keyOf(realRelative)));
  if (unknown !== undefined) throw await notFound(workspace, unknown);
}

/** Names the committed files that were not the caller's work. */
function authorNotes(caller: Caller, authored: readonly UncommittedFile[], { files }: Committed): string[] {
  const committed = new Set(files.map(({ path }) => path));
  const foreign = authored.filter(({ path, author }) => committed.has(path) && !isWorkOf(author, identityOf(caller)));
  return byAuthor(foreign.sort(byPath), "someone outside Baton").map(
    ({ by, files: paths }) => `The commit includes what ${by} changed: ${listSome(paths.map(showName))}.`,
  );
}

function unchangedNotes({ mounts }: Workspace, paths: readonly CheckedPath[], { files, leftOut }: Committed): string[] {
  const accountedFor = new Set([...files, ...leftOut].flatMap(({ path }) => lineage(mounts.keyOf(path))));
  const idle = paths
    .filter(({ realRelative }) => !accountedFor.has(mounts.keyOf(realRelative)))
    .map(({ relative }) => showName(relative));
  return idle.length === 0 ? [] : [`Unchanged, or ignored by git: ${listSome(idle)}.`];
}
