import { existsSync, realpathSync } from "node:fs";
import { BatonError, invalid } from "../base/errors.js";
import type { Database } from "../base/store/sqlite.js";
import { listSome } from "../base/wording.js";
import { segmentsBelow } from "../files/workspace/locate.js";
import type { Settings } from "./settings/settings.js";
import { lossOfStore, peek } from "./state/inspect.js";
import { stateFoldersOf } from "./state/location.js";
import { rootRecordIn } from "./state/ownership.js";

/**
 * The workspace that a subcommand means: the named one, else the one around the current folder, else the only one.
 * @param unserved Gives a folder that comes before the only one.
 */
export function chooseRoot(settings: Settings, unserved?: (here: string) => string | undefined): string {
  if (settings.provenance.WORKSPACE_ROOT?.origin !== "default") {
    if (existsSync(settings.root)) return settings.root;
    throw new BatonError("NOT_FOUND", `${settings.root} does not exist.`, "Check --root or WORKSPACE_ROOT.");
  }
  const stateFolders = stateFoldersOf(settings);
  const served = stateFolders.flatMap((folder) => peek(folder, rootRecordIn)?.root ?? []);
  const roots = served.filter((root) => existsSync(root));
  const here = realpathSync.native(".");
  const [innermost] = roots.filter((root) => segmentsBelow(root, here)).toSorted((a, b) => b.length - a.length);
  const ofWorktree = stateFolders.find((folder) =>
    peek(folder, worktreesIn)?.some((worktree) => segmentsBelow(worktree, here)),
  );
  const chosen =
    (ofWorktree && peek(ofWorktree, rootRecordIn)?.root) ??
    innermost ??
    unserved?.(here) ??
    (roots.length === 1 ? roots[0] : undefined);
  if (chosen !== undefined) return chosen;
  if (roots.length === 0) throw stateFolders.map(lossOfStore).find(Boolean) ?? noWorkspace(served);
  const list = roots.toSorted().map((root) => `  ${root}\n`);
  throw invalid(`Baton knows these workspaces:\n${list.join("")}`, "Name one with --root.");
}

function worktreesIn(database: Pick<Database, "prepare">): string[] {
  const sql = "SELECT data ->> 'folder' AS folder FROM worktrees WHERE data ->> 'folder' IS NOT NULL";
  return database
    .prepare<{ folder: string }>(sql)
    .all()
    .map(({ folder }) => folder);
}

/** @param gone The folders that were served once. */
function noWorkspace(gone: readonly string[]): BatonError {
  if (gone.length === 0) {
    return new BatonError(
      "NOT_FOUND",
      "Baton has not served a folder yet.",
      "Start it first, or name one with --root.",
    );
  }
  const message = `What Baton has served is gone: ${listSome(gone)}.`;
  return new BatonError("UNAVAILABLE", message, "Put it back, or name its new place with --root.");
}
