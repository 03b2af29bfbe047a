import type { Checkout } from "../checkout.js";
import { compare } from "../diffs/comparison.js";
import { readStatus } from "../status.js";
import type { WorkTreeSnapshot } from "../types.js";
import { formerFiles } from "./former-files.js";

/** Costs one status. What was committed at the time is fetched later, and only if it changed. */
export async function snapshot(checkout: Checkout): Promise<WorkTreeSnapshot> {
  const { commit, entries } = await readStatus(checkout);
  const isOpenFile = (path: string): boolean => !path.endsWith("/") && checkout.workspace.allows(path, "read");
  const uncommitted = new Set(entries.map(({ path }) => path).filter(isOpenFile));
  return {
    uncommitted: [...uncommitted],
    async *candidates() {
      const sides = { from: commit ?? checkout.emptyTree, to: "disk" };
      const differences = await compare(checkout, sides, {}, async (comparison) => comparison.differences);
      yield* formerFiles(
        checkout,
        differences.filter(({ path }) => !uncommitted.has(path)),
      );
    },
  };
}
