import { access, constants, readFile } from "node:fs/promises";
import { join } from "node:path";
import { listSome, showName } from "../base/wording.js";
import type { GitContext } from "./context.js";

/** For each file whose git filter does not run, the name of that filter. */
export type SkippedFilters = ReadonlyMap<string, string>;

/** The hooks that LFS installs are not reported as skipped, since Baton transfers LFS content itself. */
const LFS_HOOK = /^#!\/bin\/sh\ncommand -v git-lfs [^\n]*\ngit lfs [\w-]+ "\$@"\n?$/;

/** @param index An index whose attributes count, in place of those on disk. */
export async function unfilteredAmong(
  git: GitContext,
  files: readonly { readonly path: string }[],
  index?: string,
): Promise<SkippedFilters> {
  const unfiltered = new Map<string, string>();
  if (files.length === 0) return unfiltered;
  const input = git.inputOf(files.map(({ path }) => path));
  const source = index === undefined ? [] : ["--cached"];
  const fields = await git.fields(["check-attr", ...source, "-z", "--stdin", "filter"], { input, index });
  for (const [position, { path }] of files.entries()) {
    const filter = fields[position * 3 + 2] ?? "";
    const hasNone = ["unspecified", "unset", "set", ""].includes(filter);
    if (!hasNone && !git.info.safeguards.filters.has(filter)) unfiltered.set(path, filter);
  }
  return unfiltered;
}

export function describeUnfiltered(unfiltered: SkippedFilters): string {
  const filters = listSome([...new Set(unfiltered.values())].map(showName));
  return `${listSome([...unfiltered.keys()].map(showName))}, whose git filter (${filters}) does not run here`;
}

export const ALLOW_FILTER = "The owner can install the filter and list it in GIT_FILTERS.";

/** @param prefix Starts the note, such as `Left out`. */
export function filterNotes(unfiltered: SkippedFilters, prefix: string): string[] {
  return unfiltered.size === 0 ? [] : [`${prefix}: ${describeUnfiltered(unfiltered)}. ${ALLOW_FILTER}`];
}

/** A note that names the installed hooks among these, which a person's own git would have run. */
export async function hookNotes({ info }: GitContext, hooks: readonly string[]): Promise<string[]> {
  const folder = info.config.path("core.hookspath") ?? join(info.commonDir, "hooks");
  const isActive = async (hook: string): Promise<boolean> => {
    const file = join(folder, hook);
    await access(file, constants.X_OK);
    return !LFS_HOOK.test(await readFile(file, { encoding: "utf8", flag: constants.O_RDONLY | constants.O_NONBLOCK }));
  };
  const active = await Promise.all(hooks.map((hook) => isActive(hook).catch(() => false)));
  const skipped = hooks.filter((_, position) => active[position]);
  return skipped.length === 0 ? [] : [`Git hooks do not run here. Skipped: ${skipped.join(", ")}.`];
}

export function signingNotes({ info }: GitContext): string[] {
  return info.config.isOn("commit.gpgsign") ? ["Signing (commit.gpgSign) was skipped: the commit is not signed."] : [];
}
