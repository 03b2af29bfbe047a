// Authors are kept from one call to the next, so that a file is read again only once it has changed.
import { lstatSync, type Stats } from "node:fs";
import { isUnwritten } from "../../base/fingerprint.js";
import { pacedForEach } from "../../base/pace.js";
import type { GitContext } from "../context.js";
import type { UncommittedFile } from "../types.js";

/** A file on a local disk whose author follows from the journal alone, with its fingerprint when it was read. */
export interface KnownAuthor extends Pick<Stats, "ino" | "size" | "mtimeMs" | "ctimeMs"> {
  readonly file: UncommittedFile;
  readonly hostPath: string;
}

export interface KnownAuthors {
  /** The journal's position before they were established. */
  readonly position: number;
  readonly removals: number;
  readonly byPath: Map<string, KnownAuthor>;
}

/** Callers with other path limits can read other files. */
const keyOf = ({ location, workspace }: GitContext): string =>
  JSON.stringify([location.folder, workspace.principal.paths]);

export function rememberAuthors(git: GitContext, authors: KnownAuthors): void {
  git.dependencies.knownAuthors.set(keyOf(git), authors);
}

/** The remembered files that have changed neither on disk nor in the journal since. */
export async function recallAuthors(git: GitContext): Promise<KnownAuthors> {
  const { knownAuthors, pathHistory, journalPosition } = git.dependencies;
  const recalled = {
    position: journalPosition(),
    removals: pathHistory.removals(),
    byPath: new Map<string, KnownAuthor>(),
  };
  const earlier = knownAuthors.get(keyOf(git));
  if (!earlier?.byPath.size || earlier.removals !== recalled.removals) return recalled;
  const since = await pathHistory.lastChanges({ after: earlier.position });
  // The files in a folder that moves keep their times.
  if (since.some(({ kind, action }) => kind === "folder" && action !== "replaced")) return recalled;
  await pacedForEach([...earlier.byPath.values()], git.call.signal, (known) => {
    if (isUnchanged(known)) recalled.byPath.set(known.file.path, known);
  });
  for (const { path } of since) recalled.byPath.delete(path);
  return recalled;
}

function isUnchanged(known: KnownAuthor): boolean {
  try {
    const stats = lstatSync(known.hostPath);
    return isUnwritten(known, stats) && stats.ctimeMs === known.ctimeMs;
  } catch {
    return false;
  }
}
