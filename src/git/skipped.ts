import { access, constants, readFile } from "node:fs/promises";
import { join } from "node:path";
import { listSome, showName } from "../base/wording.js";
import type { Checkout } from "./checkout.js";

/** Files with the name of the filter that each has and that does not run. */
export type Unfiltered = ReadonlyMap<string, string>;

/** The hooks that LFS installs do only what Baton does for itself. */
const LFS_HOOK = /^#!\/bin\/sh\ncommand -v git-lfs [^\n]*\ngit lfs [\w-]+ "\$@"\n?$/;

/** @param index An index whose attributes count, in place of those on disk. */
export async function unfilteredAmong(
  checkout: Checkout,
  names: readonly string[],
  index?: string,
): Promise<Unfiltered> {
  const unfiltered = new Map<string, string>();
  if (names.length === 0) return unfiltered;
  const input = names.map((name) => `${checkout.gitPath(name)}\0`).join("");
  const source = index === undefined ? [] : ["--cached"];
  const fields = await checkout.fields(["check-attr", ...source, "-z", "--stdin", "filter"], { input, index });
  for (const [position, name] of names.entries()) {
    const filter = fields[position * 3 + 2] ?? "";
    const hasNone = ["unspecified", "unset", "set", ""].includes(filter);
    if (!hasNone && !checkout.site.safeguards.filters.has(filter)) unfiltered.set(name, filter);
  }
  return unfiltered;
}

export function describeUnfiltered(unfiltered: Unfiltered): string {
  const filters = listSome([...new Set(unfiltered.values())].map(showName));
  return `${listSome([...unfiltered.keys()].map(showName))}, whose git filter (${filters}) does not run here`;
}

export const ALLOW_FILTER = "The owner can install the filter and list it in GIT_FILTERS.";

/** @param fate Such as `Left out`. */
export function filterNotes(unfiltered: Unfiltered, fate: string): string[] {
  return unfiltered.size === 0 ? [] : [`${fate}: ${describeUnfiltered(unfiltered)}. ${ALLOW_FILTER}`];
}

/** Names those of these hooks that git would have run for a person. */
export async function hookNotes({ site }: Checkout, hooks: readonly string[]): Promise<string[]> {
  const folder = site.config.path("core.hookspath") ?? join(site.commonDir, "hooks");
  const isActive = async (hook: string): Promise<boolean> => {
    const file = join(folder, hook);
    await access(file, constants.X_OK);
    return !LFS_HOOK.test(await readFile(file, { encoding: "utf8", flag: constants.O_RDONLY | constants.O_NONBLOCK }));
  };
  const active = await Promise.all(hooks.map((hook) => isActive(hook).catch(() => false)));
  const skipped = hooks.filter((_, position) => active[position]);
  return skipped.length === 0 ? [] : [`Git hooks do not run here. Skipped: ${skipped.join(", ")}.`];
}

export function signingNotes({ site }: Checkout): string[] {
  return site.config.isOn("commit.gpgsign") ? ["Signing (commit.gpgSign) was skipped: the commit is not signed."] : [];
}
