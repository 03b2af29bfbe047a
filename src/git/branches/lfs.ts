import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { BatonError } from "../../base/errors.js";
import type { Checkout } from "../checkout.js";
import type { Remote } from "./remote.js";

/** Sends or fetches the Git LFS content of a commit, which git leaves to a hook and a filter that stay offline here. */
export async function transferLfs(checkout: Checkout, remote: Remote, commit: string): Promise<void> {
  if (!(await usesLfs(checkout, commit))) return;
  const { installation, safeguards } = checkout.site;
  if (installation.lfs === undefined || !safeguards.filters.has("lfs")) {
    if (!remote.isForPush) return;
    throw new BatonError(
      "UNAVAILABLE",
      "This repository uses Git LFS, which does not run here. A push would leave the remote without those files' content.",
      "Ask the owner to install git-lfs, and, if it is set up with extensions, to list lfs in GIT_FILTERS.",
    );
  }
  const url = await endpointOf(checkout, remote);
  const overrides = [
    ["lfs.url", url],
    ["lfs.pushUrl", url],
    ["lfs.allowIncompletePush", "false"],
  ] as const;
  await checkout.run(["lfs", remote.isForPush ? "push" : "fetch", remote.name, commit], {
    ...remote.options,
    overrides,
  });
}

async function usesLfs(checkout: Checkout, commit: string): Promise<boolean> {
  const stored = await readdir(join(checkout.site.commonDir, "lfs", "objects")).catch(() => []);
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
  return (await checkout.attempt(args)).exitCode === 0;
}

/** The server that git's own configuration implies. Naming it overrules .lfsconfig, which any agent can write. */
async function endpointOf(checkout: Checkout, { name, url, isForPush }: Remote): Promise<string> {
  const keys = [
    ...(isForPush ? ["lfs.pushurl"] : []),
    "lfs.url",
    ...(isForPush ? [`remote.${name}.lfspushurl`] : []),
    `remote.${name}.lfsurl`,
  ];
  const configured = keys.map((key) => checkout.site.config.get(key)).find(Boolean);
  if (configured !== undefined) return configured;

  const args = ["config", "--no-includes", "--blob", "HEAD:.lfsconfig", "--get-regexp", "url$"];
  if ((await checkout.attempt(args)).exitCode === 0) {
    throw new BatonError(
      "FORBIDDEN",
      "The file .lfsconfig names a Git LFS server, and a file that agents can write may not choose where content goes.",
      "Ask the owner to confirm that server with git config lfs.url.",
    );
  }
  return /^https?:/.test(url) ? `${url.replace(/(\.git)?\/?$/, ".git")}/info/lfs` : url;
}
