import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { BatonError } from "../../base/errors.js";
import type { GitContext } from "../context.js";
import type { Remote } from "./remote.js";

/** Sends or fetches the Git LFS content of a commit. Git leaves that to a hook and a filter, which transfer nothing here. */
export async function transferLfs(git: GitContext, remote: Remote, commit: string): Promise<void> {
  if (!(await usesLfs(git, commit))) return;
  const { installation, safeguards } = git.info;
  if (installation.lfs === undefined || !safeguards.filters.has("lfs")) {
    if (!remote.isForPush) return;
    throw new BatonError(
      "UNAVAILABLE",
      "This repository uses Git LFS, which does not run here. A push would leave the remote without those files' content.",
      "Ask the owner to install git-lfs, and, if it is set up with extensions, to list lfs in GIT_FILTERS.",
    );
  }
  const url = await endpointOf(git, remote);
  const overrides = [
    ["lfs.url", url],
    ["lfs.pushUrl", url],
    ["lfs.allowIncompletePush", "false"],
  ] as const;
  await git.run(["lfs", remote.isForPush ? "push" : "fetch", remote.name, commit], {
    ...remote.options,
    overrides,
  });
}

async function usesLfs(git: GitContext, commit: string): Promise<boolean> {
  const stored = await readdir(join(git.info.commonDir, "lfs", "objects")).catch(() => []);
  if (stored.length > 0) return true;
  const args = [
    "grep",
    "--quiet",
    "--no-textconv",
    "--fixed-strings",
    "filter=lfs",
    commit,
    "--",
    ":(glob)**/.gitattributes",
  ];
  return (await git.attempt(args)).exitCode === 0;
}

/** The server that git's own configuration implies. Naming it overrules .lfsconfig, which any agent can write. */
async function endpointOf(git: GitContext, { name, url, isForPush }: Remote): Promise<string> {
  const keys = [
    ...(isForPush ? ["lfs.pushurl"] : []),
    "lfs.url",
    ...(isForPush ? [`remote.${name}.lfspushurl`] : []),
    `remote.${name}.lfsurl`,
  ];
  const configured = keys.map((key) => git.info.config.get(key)).find(Boolean);
  if (configured !== undefined) return configured;

  const args = ["config", "--no-includes", "--blob", "HEAD:.lfsconfig", "--get-regexp", "url$"];
  if ((await git.attempt(args)).exitCode === 0) {
    throw new BatonError(
      "FORBIDDEN",
      "The file .lfsconfig names a Git LFS server, and a file that agents can write may not choose where content goes.",
      "Ask the owner to confirm that server with git config lfs.url.",
    );
  }
  return /^https?:/.test(url) ? `${url.replace(/(\.git)?\/?$/, ".git")}/info/lfs` : url;
}
