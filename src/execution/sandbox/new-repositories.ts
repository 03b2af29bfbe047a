import { dirname } from "node:path";
import type { Log } from "../../base/log.js";
import { listSome, showName } from "../../base/wording.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import { findGitEntries, type GitEntries } from "./closed-entries.js";
import { disarm } from "./disarm.js";
import type { Sandbox } from "./sandbox.js";

interface WatchParts {
  readonly workspace: Workspace;
  readonly sandbox: Sandbox;
  readonly log: Log;
}

/**
 * The sandbox cannot guard a `.git` that does not exist yet. Call this before a program starts, to list those that do.
 * The returned function disarms the repositories that have appeared since, gives notes for the caller, and never
 * rejects.
 * @param who Names the program in the owner's log.
 */
export async function watchRepositories(
  { workspace, sandbox, log }: WatchParts,
  who: object,
): Promise<() => Promise<string[]>> {
  // A program with no sandbox can write to every repository anyway.
  if (!sandbox.confines) return async () => [];
  const { mounts } = workspace;
  const { guarded: known } = await repositoriesOf(workspace, false);
  const names = (paths: string[]): string[] => paths.map((path) => mounts.place(path)?.relative ?? "").sort();
  const show = (paths: string[]): string => listSome(names(paths).map(showName));

  return async () => {
    const { guarded, inPackages } = await repositoriesOf(workspace, true);
    const found = guarded.filter((path) => !known.includes(path));
    const [renamed, armed]: [string[], string[]] = [[], []];
    // Any program can write to a repository in an installed package, so those are checked every time, new or not.
    for (const dotGit of [...found, ...inPackages]) {
      await disarm(dotGit, [...known, `${workspace.root}/.git`]).then(
        (paths) => renamed.push(...paths),
        () => armed.push(dotGit),
      );
    }
    if (found.length + renamed.length + armed.length === 0) return [];
    log.warn(
      { ...who, repositories: names(found), renamed: names(renamed), notDisarmed: names(armed) },
      "A git repository appeared while a program ran. Read what was renamed before you give it its name back",
    );
    const announcement = `A new git repository is in ${show(found.map(dirname))}. Undo and checkpoints leave it out, and only the owner can remove it. Make throwaway ones in /tmp.`;
    return [
      ...(found.length > 0 ? [announcement] : []),
      ...(renamed.length > 0 ? [`What could make git run code was renamed to ${show(renamed)}.`] : []),
      ...(armed.length > 0 ? [`Tell the owner that ${show(armed)} could not be checked for hooks.`] : []),
    ];
  };
}

/** The root's own `.git` is left out: the sandbox guards it even before it exists. */
async function repositoriesOf({ mounts, protection, root }: Workspace, withPackages: boolean): Promise<GitEntries> {
  const writable = [mounts.root, ...mounts.others].filter(({ readOnly }) => !readOnly);
  const found = await Promise.all(
    writable.map((mount) => findGitEntries(mount, protection, withPackages).catch(() => undefined)),
  );
  return {
    guarded: found.flatMap((entries) => entries?.guarded ?? []).filter((path) => dirname(path) !== root),
    inPackages: found.flatMap((entries) => entries?.inPackages ?? []),
  };
}
