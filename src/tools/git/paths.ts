import { lstat } from "node:fs/promises";
import { showName } from "../../base/wording.js";
import type { CheckedPath } from "../../workspace/checked-path.js";
import type { ToolContext } from "../tool.js";

/** The file or folder that narrows a diff or a log. It may be gone from the disk, and the root narrows nothing. */
export async function pathInRepository(
  { path }: { readonly path?: string | undefined },
  { workspace }: ToolContext,
): Promise<CheckedPath | undefined> {
  const resolved = path === undefined ? undefined : await workspace.resolve(path, "read", { kind: "folder" });
  return resolved?.realRelative === "." ? undefined : resolved;
}

/** For an empty answer, which a misspelt path would otherwise pass off as "nothing changed". */
export function missingNotes(path: CheckedPath): Promise<string[]> {
  return lstat(path.real).then(
    () => [],
    () => [`${showName(path.relative)} does not exist on disk either. Paths are relative to the root.`],
  );
}
