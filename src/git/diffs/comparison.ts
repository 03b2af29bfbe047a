import { join } from "node:path";
import { byPath } from "../../base/paths.js";
import type { Checkout } from "../checkout.js";
import { copyIndex, MODES, setEntries } from "../content/index-files.js";
import { Hidden } from "../hidden.js";
import { type Difference, rawDifferences } from "./raw.js";

export interface Sides {
  /** The hash of a commit or a tree. */
  readonly from: string;
  /** The same, or `disk` for the files as they are, new ones too, or `index` for what is staged. */
  readonly to: string;
}

export interface Comparison {
  /** What the caller may read, by workspace name and in that order. */
  readonly differences: readonly Difference[];
  readonly hidden: Hidden;
  /** Untracked folders that are repositories, and so were not looked into. */
  readonly nested: readonly string[];
  /** What makes another `git diff` compare the same two states. */
  readonly revisions: readonly string[];
  readonly index: string | undefined;
}

export interface CompareOptions {
  readonly path?: string | undefined;
  readonly renames?: boolean;
}

/** Looking for renames among more files than this takes seconds. Files that were only moved are still found. */
const RENAME_LIMIT = 300;

/** Lists what differs between two states. The comparison is good only while `use` runs. */
export async function compare<T>(
  checkout: Checkout,
  { from, to }: Sides,
  { path = checkout.found.folder, renames }: CompareOptions,
  use: (comparison: Comparison) => Promise<T>,
): Promise<T> {
  const hidden = new Hidden(checkout.workspace);
  const list = async (revisions: string[], index?: string, nested: string[] = []): Promise<T> => {
    const pairing = renames ? ["--find-renames", `-l${RENAME_LIMIT}`] : ["--no-renames"];
    const raw = await rawDifferences(checkout, [...pairing, ...revisions, ...checkout.only(path)], { index });
    const differences = raw.flatMap((difference) => visiblePart(checkout, hidden, difference)).sort(byPath);
    return use({ differences, hidden, nested, revisions, index });
  };
  if (to === "index") return list(["--cached", from]);
  if (to !== "disk") return list([from, to]);

  // On a copy of the index, new files can be made known to git without staging them.
  return checkout.surroundings.scratch.use(async (folder) => {
    const index = join(folder, "index");
    await copyIndex(join(checkout.site.gitDir, "index"), index);
    const others = await checkout.fields(["ls-files", "-z", "--others", "--exclude-standard", ...checkout.only(path)], {
      index,
    });
    const names = others.flatMap((other) => checkout.nameOf(other) ?? []).filter((name) => hidden.passes(name));
    const unknown = { mode: MODES.file, id: checkout.objectHash("blob", 0).digest("hex") };
    const files = names.filter((name) => !name.endsWith("/"));
    await setEntries(
      checkout,
      index,
      files.map((name) => [checkout.gitPath(name), unknown]),
    );
    return list(
      [from],
      index,
      names.filter((name) => name.endsWith("/")),
    );
  });
}

function visiblePart(checkout: Checkout, hidden: Hidden, difference: Difference): Difference[] {
  const [path, from] = [difference.path, difference.from].map((gitPath) => gitPath && (checkout.nameOf(gitPath) ?? ""));
  const named = { ...difference, path: path ?? "", ...(from !== undefined && { from }) };
  return partOf(named, (name) => name !== "" && hidden.passes(name));
}

/** A rename of which only one end is included is that end's addition or deletion. */
export function partOf(difference: Difference, includes: (path: string) => boolean): Difference[] {
  const { path, from, before, after } = difference;
  if (from === undefined) return includes(path) ? [difference] : [];
  const absent = { mode: MODES.absent, id: "0".repeat(before.id.length) };
  const [hasEnd, hasOrigin] = [includes(path), includes(from)];
  if (!hasEnd) return hasOrigin ? [{ path: from, status: "deleted", before, after: absent }] : [];
  return [hasOrigin ? difference : { path, status: "added", before: absent, after }];
}
