import { join } from "node:path";
import { byPath } from "../../base/paths.js";
import { copyIndex, MODES, setEntries } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import { HiddenFiles } from "../hidden.js";
import { onlyInAnyCase, respelledFiles } from "../respellings.js";
import { type Difference, rawDifferences } from "./raw.js";

export interface DiffSides {
  /** The hash of a commit or a tree. */
  readonly from: string;
  /** The same, or `disk` for the files as they are, new ones too, or `index` for what is staged. */
  readonly to: string;
}

export interface Comparison {
  /** The differences that the caller may read, with workspace names, sorted by path. */
  readonly differences: readonly Difference[];
  readonly hidden: HiddenFiles;
  /** Untracked folders that are repositories, and so were not looked into. */
  readonly nested: readonly string[];
  /** The arguments with which another `git diff` compares the same two states. */
  readonly revisions: readonly string[];
  readonly index: string | undefined;
}

export interface CompareOptions {
  readonly path?: string | undefined;
  readonly renames?: boolean;
}

/** Looking for renames among more files than this takes seconds. Files that were only moved are still found. */
const RENAME_LIMIT = 300;

/** Lists what differs between two states. The comparison is valid only while `use` runs. */
export async function compare<T>(
  git: GitContext,
  { from, to }: DiffSides,
  { path = git.location.folder, renames }: CompareOptions,
  use: (comparison: Comparison) => Promise<T>,
): Promise<T> {
  const hidden = new HiddenFiles(git.workspace);
  const scope = onlyInAnyCase(git, path);
  const list = async (revisions: string[], index?: string, nested: string[] = []): Promise<T> => {
    const pairing = renames ? ["--find-renames", `-l${RENAME_LIMIT}`] : ["--no-renames"];
    const raw = await rawDifferences(git, [...pairing, ...revisions, ...scope], { index });
    const differences = raw.flatMap((difference) => visiblePart(git, hidden, difference)).sort(byPath);
    return use({ differences, hidden, nested, revisions, index });
  };
  if (to === "index") return list(["--cached", from]);
  if (to !== "disk") return list([from, to]);

  // On a copy of the index, new files can be made known to git without staging them.
  return git.dependencies.tempFolders.use(async (folder) => {
    const index = join(folder, "index");
    await copyIndex(join(git.info.gitDir, "index"), index);
    const respelled = await respelledFiles(git);
    const others = await git.fields(["ls-files", "-z", "--others", "--exclude-standard", ...scope], {
      index,
    });
    const names = [...others.flatMap((other) => git.nameOf(other) ?? []), ...respelled.values()].filter((name) =>
      hidden.passes(name),
    );
    const unknown = { mode: MODES.file, id: git.blobId("") };
    const files = names.filter((name) => !name.endsWith("/"));
    const absent = { ...unknown, mode: MODES.absent };
    await setEntries(git, index, [
      ...[...respelled.keys()].map((name) => [git.gitPath(name), absent] as const),
      ...files.map((name) => [git.gitPath(name), unknown] as const),
    ]);
    return list(
      [from],
      index,
      names.filter((name) => name.endsWith("/")),
    );
  });
}

function visiblePart(git: GitContext, hidden: HiddenFiles, difference: Difference): Difference[] {
  const [path, from] = [difference.path, difference.from].map((gitPath) => gitPath && (git.nameOf(gitPath) ?? ""));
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
