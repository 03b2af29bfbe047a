import { lstat } from "node:fs/promises";
import { signatureOf } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { lineage } from "../../base/paths.js";
import { listSome, showName } from "../../base/wording.js";
import type { Changes } from "../../files/changes/changes.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import { notFound } from "../../files/workspace/not-found.js";
import { withAuthors } from "../authorship/authorship.js";
import type { Checkout } from "../checkout.js";
import { readStatus } from "../status.js";
import type { Committed, Repository, UncommittedFile } from "../types.js";
import { trailersOf } from "./message.js";

/** The trailers by which checkpoints are found. A message must not be able to pass for one. */
const RESERVED_TRAILER = /^Checkpoint/;

/** What git_commit does: all that the caller may commit, or just these files and folders. */
export async function commitFiles(
  checkout: Checkout,
  repository: Repository,
  changes: Changes,
  { message, paths }: { readonly message: string; readonly paths: readonly CheckedPath[] | undefined },
): Promise<Committed> {
  const { call, surroundings } = checkout;
  const task = await surroundings.plugIns.handoff?.taskOf(call.caller);
  const mimicsCheckpoint = Object.keys(trailersOf(message.replaceAll(/\r\n?/g, "\n"))).some((key) =>
    RESERVED_TRAILER.test(key),
  );
  const trailers = { Task: task, Agent: task !== undefined || mimicsCheckpoint ? signatureOf(call.caller) : undefined };
  const select = paths === undefined ? () => true : coveredBy(paths);

  const committed = await changes.exclusive(call, async (held) => {
    await checkNamed(checkout, paths ?? []);
    return repository.commit({ message, trailers, select, namesAuthors: true }, held);
  });
  return { ...committed, notes: [...committed.notes, ...unchangedNotes(paths ?? [], committed)] };
}

function coveredBy(paths: readonly CheckedPath[]): (path: string) => boolean {
  const named = new Set(paths.map(({ realRelative }) => realRelative));
  return (path) => lineage(path).some((name) => named.has(name));
}

/** A named file that cannot go in stops the commit, or the rest would go in under a message that describes more. */
async function checkNamed(checkout: Checkout, paths: readonly CheckedPath[]): Promise<void> {
  if (paths.length === 0) return;
  const { workspace, call, surroundings } = checkout;
  const stats = await Promise.all(paths.map(({ real }) => lstat(real).catch(() => undefined)));
  const authored = async (): Promise<UncommittedFile[]> =>
    withAuthors(checkout, (await readStatus(checkout)).entries, coveredBy(paths));
  const claims = (await surroundings.plugIns.handoff?.claimsAgainst(call.caller, authored)) ?? [];
  for (const { realRelative: name } of paths.filter((_, position) => stats[position]?.isDirectory() === false)) {
    workspace.demand(name, "write");
    const claim = claims.find((candidate) => candidate.covers(name));
    if (claim === undefined) continue;
    const message = `${claim.agent} is working on ${showName(name)} for ${claim.taskId}.`;
    throw new BatonError("CLAIMED", message, "Leave it out of paths. That agent will commit it.");
  }

  const gone = paths.filter((_, position) => stats[position] === undefined);
  if (gone.length === 0) return;
  const changed = new Set((await readStatus(checkout)).entries.flatMap(({ path }) => lineage(path)));
  const unknown = gone.find(({ realRelative }) => !changed.has(realRelative));
  if (unknown !== undefined) throw await notFound(workspace, unknown);
}

function unchangedNotes(paths: readonly CheckedPath[], { files, leftOut }: Committed): string[] {
  const accountedFor = new Set([...files, ...leftOut].flatMap(({ path }) => lineage(path)));
  const idle = paths
    .filter(({ realRelative }) => !accountedFor.has(realRelative))
    .map(({ relative }) => showName(relative));
  return idle.length === 0 ? [] : [`Unchanged, or ignored by git: ${listSome(idle)}.`];
}
