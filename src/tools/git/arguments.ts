import { lstat } from "node:fs/promises";
import * as z from "zod";
import { showName } from "../../base/wording.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import type { ToolContext } from "../tool.js";

export const optionalText = z.string().optional();

export const repo = optionalText.describe("Folder, if the root holds several repositories");

/** The file or folder that narrows a diff or a log. It may be gone from the disk, and the root narrows nothing. */
export async function pathInRepository(
  { path, blame }: { readonly path?: string | undefined; readonly blame?: boolean },
  { workspace }: ToolContext,
): Promise<CheckedPath | undefined> {
  if (path === undefined) return undefined;
  const target = await workspace.resolve(path, "read", { kind: "folder" });
  // To git a link is a file of its own, but the lines to blame are those of its target.
  const resolved = blame ? target : await workspace.resolve(path, "read", { kind: "folder", followLink: false });
  return resolved.realRelative === "." ? undefined : resolved;
}

/** Notes for an empty diff or log, so that a misspelt path or a link is not taken for "nothing changed". */
export function missingNotes(path: CheckedPath): Promise<string[]> {
  return lstat(path.real).then(
    (stats) =>
      stats.isSymbolicLink() ? [`${showName(path.relative)} is a link. For what it points to, name that.`] : [],
    () => [`${showName(path.relative)} does not exist on disk either. Paths are relative to the root.`],
  );
}
