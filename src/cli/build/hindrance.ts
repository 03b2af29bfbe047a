import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { BatonError } from "../../base/errors.js";
import { showName } from "../../base/wording.js";
import type { Project } from "../../project/project.js";
import { serverCall } from "../../project/server-call.js";

/** Why no run may go on just now, if none may. It is asked several times a second, so it starts no git. */
export type Hindrance = () => Promise<string | undefined>;

/** Work lands on whichever branch the folder is on, so a build keeps to the one that it began on. */
export async function hindranceFor({ workingCopy: { git }, pause }: Project): Promise<Hindrance> {
  const isRepository = (await git.isInstalled()) && (await git.rootKind()) === "repository";
  const repository = isRepository ? await git.open(serverCall("claim_task")) : undefined;
  if (repository === undefined || !(await repository.head())) {
    throw new BatonError(
      "UNAVAILABLE",
      "Each builder works in a git worktree, so the folder must be the top of a repository with a commit.",
      "Run `git init` and commit, or have the planner call checkpoint.",
    );
  }
  const branch = async (): Promise<string | undefined> =>
    /^ref: refs\/heads\/(.+)/.exec(await readFile(join(repository.gitDir, "HEAD"), "utf8").catch(() => ""))?.[1];
  const first = await branch();
  return async () => {
    if (pause.since !== undefined) return "The workspace is paused.";
    return (await branch()) === first
      ? undefined
      : `The folder has left ${first ? `the branch ${showName(first)}` : "its detached HEAD"}, on which this build began.`;
  };
}
