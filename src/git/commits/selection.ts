import { listSome, showName } from "../../base/wording.js";
import type { Checkout } from "../checkout.js";
import { Hidden } from "../hidden.js";
import { filterNotes, unfilteredAmong } from "../skipped.js";
import type { StatusEntry } from "../status.js";
import type { Claim, LeftOut, LeftOutReason } from "../types.js";

export interface Selection {
  readonly chosen: readonly StatusEntry[];
  readonly leftOut: readonly LeftOut[];
  readonly notes: readonly string[];
}

const EXPLANATIONS: Partial<Record<LeftOutReason, string>> = {
  role: "as this credential may not change them",
  "nested repository": "as each is a repository of its own (commit there with repo)",
  name: "as their names are not UTF-8",
};

/** Decides which of the changed files go into a commit, and says why the others do not. */
export async function selectFiles(
  checkout: Checkout,
  entries: readonly StatusEntry[],
  select: (path: string) => boolean,
): Promise<Selection> {
  const { workspace, call, surroundings } = checkout;
  const claims = (await surroundings.plugIns.handoff?.claimsAgainst(call.caller)) ?? [];
  const hidden = new Hidden(workspace);
  const hiddenUnasked = new Hidden(workspace);
  const reasons = new Map<string, LeftOutReason>();
  const objection = (path: string, isNested: boolean): LeftOutReason | undefined => {
    if (isNested) return "nested repository";
    if (!select(path)) return "not selected";
    if (!workspace.allows(path, "write")) return "role";
    if (path.includes("\ufffd")) return "name";
    return claims.some((claim) => claim.covers(path)) ? "claimed" : undefined;
  };

  const wanted = entries.filter((entry) => {
    const path = entry.path.replace(/\/$/, "");
    if (!(select(path) ? hidden : hiddenUnasked).passes(path)) return false;
    const reason = objection(path, path !== entry.path);
    if (reason !== undefined) reasons.set(path, reason);
    return reason === undefined;
  });
  const toHash = wanted.filter(({ unstaged, status }) => unstaged && status !== "deleted").map(({ path }) => path);
  const unfiltered = await unfilteredAmong(checkout, toHash);
  for (const path of unfiltered.keys()) reasons.set(path, "filter");
  for (const path of [...hidden.secrets, ...hiddenUnasked.secrets]) reasons.set(path, "secret");

  const leftOut = [...reasons].map(([path, reason]) => ({ path, reason }));
  return {
    chosen: wanted.filter(({ path }) => !unfiltered.has(path)),
    leftOut,
    notes: [...hidden.notes("Left out"), ...filterNotes(unfiltered, "Left out"), ...explain(leftOut, claims)],
  };
}

function explain(leftOut: readonly LeftOut[], claims: readonly Claim[]): string[] {
  const pathsFor = (wanted: string): string[] =>
    leftOut.filter(({ reason }) => reason === wanted).map(({ path }) => path);
  const claimed = pathsFor("claimed");
  const groups = [
    ...Object.entries(EXPLANATIONS).map(([reason, why]) => ({ why, paths: pathsFor(reason) })),
    ...claims.map((claim) => ({
      why: `as ${claim.agent} is working on them for ${claim.taskId}`,
      paths: claimed.filter((path) => claim.covers(path)),
    })),
  ];
  return groups
    .filter(({ paths }) => paths.length > 0)
    .map(({ why, paths }) => `Left out, ${why}: ${listSome(paths.map(showName))}.`);
}
