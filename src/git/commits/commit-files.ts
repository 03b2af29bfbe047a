import { lstat } from "node:fs/promises";
import { signatureOf } from "../../base/caller.js";
import { listSome, showName } from "../../base/wording.js";
import type { Changes } from "../../changes/changes.js";
import type { CheckedPath } from "../../workspace/checked-path.js";
import { notFound } from "../../workspace/not-found.js";
import type { Checkout } from "../checkout.js";
import { lineage } from "../names.js";
import { readStatus } from "../status.js";
import type { Committed, Repository } from "../types.js";
import { authorNotes } from "./authors.js";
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
    await checkKnown(checkout, paths ?? []);
    return repository.commit({ message, trailers, select }, held);
  });
  const notes = [...(await authorNotes(checkout, changes, committed.files)), ...unchangedNotes(paths ?? [], committed)];
  return { ...committed, notes: [...committed.notes, ...notes] };
}

function coveredBy(paths: readonly CheckedPath[]): (path: string) => boolean {
  const named = new Set(paths.map(({ realRelative }) => realRelative));
  return (path) => lineage(path).some((name) => named.has(name));
}

/** A misspelt path must stop the commit, or the rest would go in under a message that describes more. */
async function checkKnown(checkout: Checkout, paths: readonly CheckedPath[]): Promise<void> {
  const stats = await Promise.all(paths.map(({ real }) => lstat(real).catch(() => undefined)));
  const gone = paths.filter((_, position) => stats[position] === undefined);
  if (gone.length === 0) return;
  const { entries } = await readStatus(checkout);
  const changed = new Set(entries.flatMap(({ path }) => lineage(path)));
  const unknown = gone.find(({ realRelative }) => !changed.has(realRelative));
  if (unknown !== undefined) throw await notFound(checkout.workspace, unknown);
}

function unchangedNotes(paths: readonly CheckedPath[], { files, leftOut }: Committed): string[] {
  const accountedFor = new Set([...files, ...leftOut].flatMap(({ path }) => lineage(path)));
  const idle = paths
    .filter(({ realRelative }) => !accountedFor.has(realRelative))
    .map(({ relative }) => showName(relative));
  return idle.length === 0 ? [] : [`Unchanged, or ignored by git: ${listSome(idle)}.`];
}
