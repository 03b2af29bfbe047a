import { readdir } from "node:fs/promises";
import { dirname, posix } from "node:path";
import { BatonError } from "../../base/errors.js";
import { nearest } from "../../base/nearest.js";
import { childName } from "../../base/paths.js";
import { showName } from "../../base/wording.js";
import type { CheckedPath } from "./checked-path.js";
import type { Workspace } from "./workspace.js";

const MOST_CANDIDATES = 2_000;

/** The error for a missing path. It suggests a neighbour with a like name, among those that the caller may read. */
export async function notFound(workspace: Workspace, path: CheckedPath): Promise<BatonError> {
  const message = `${showName(path.relative)} does not exist.`;
  if (path.relative.includes("*")) {
    return new BatonError(
      "NOT_FOUND",
      message,
      "A path is taken literally. list_files and search_files take a pattern in glob.",
    );
  }
  const { dir, base } = posix.parse(path.relative);
  const folder = dir || ".";
  // The neighbours of the root or of a mount lie outside the workspace, and those of a link's target in another folder.
  const hasNeighbours = path.real !== path.mount.real && base === posix.basename(path.realRelative);
  const neighbours = hasNeighbours ? await readdir(dirname(path.real)).catch(() => []) : [];
  const folders = [folder, posix.dirname(path.realRelative)];
  const readable = neighbours
    .slice(0, MOST_CANDIDATES)
    .filter((name) => name !== base && folders.every((each) => workspace.allows(childName(each, name), "read")));
  const near = nearest(base, readable);
  const suggestion =
    near === undefined
      ? 'Find it with list_files, or with search_files and mode "names".'
      : `Did you mean ${showName(childName(folder, near))}?`;
  return new BatonError("NOT_FOUND", message, suggestion);
}
