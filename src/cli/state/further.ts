import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { exists } from "../../base/host-files.js";
import type { Settings } from "../settings/settings.js";
import { peek } from "./inspect.js";
import { furtherStateFolder, PROJECTS_FOLDER, stateFoldersOf } from "./location.js";
import { followRenamedRoot, rootRecordIn } from "./ownership.js";

/**
 * With STATE_DIR, a further project's state lies below it, and is found because its folder exists.
 * @param mayHaveMoved Whether to look for the state of the same folder under an earlier name.
 */
export async function makeFurtherStateFolder(
  settings: Settings,
  root: string,
  mayHaveMoved = false,
): Promise<string[]> {
  const { stateFolder } = settings;
  if (stateFolder === undefined) return [];
  const folder = furtherStateFolder(stateFolder, root);
  // The folder that STATE_DIR was made for may be served after another.
  if ((await exists(folder)) || peek(stateFolder, rootRecordIn)?.root === root) return [];
  await mkdir(join(stateFolder, PROJECTS_FOLDER), { recursive: true, mode: 0o700 });
  const warnings = mayHaveMoved ? await followRenamedRoot(root, folder, stateFoldersOf(settings).slice(1)) : [];
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return warnings;
}
