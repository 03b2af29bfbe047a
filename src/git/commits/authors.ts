import type { Caller } from "../../base/caller.js";
import { identityOf, isWorkOf } from "../../base/identity.js";
import { byPath } from "../../base/paths.js";
import { listSome, showName } from "../../base/wording.js";
import type { FileStatus, UncommittedFile } from "../types.js";

const OUTSIDER = "someone outside Baton";

/** Names the committed files that were not the caller's work. */
export function authorNotes(caller: Caller, work: readonly UncommittedFile[], files: readonly FileStatus[]): string[] {
  const committed = new Set(files.map(({ path }) => path));
  const foreign = work.filter((file) => committed.has(file.path) && !isWorkOf(file.author, identityOf(caller)));
  const byAuthor = new Map<string, string[]>();
  for (const { path, author } of foreign.sort(byPath)) {
    const name = author?.agent ?? author?.principal ?? OUTSIDER;
    const paths = byAuthor.get(name) ?? [];
    paths.push(showName(path));
    byAuthor.set(name, paths);
  }
  return [...byAuthor].map(([author, paths]) => `The commit includes what ${author} changed: ${listSome(paths)}.`);
}
