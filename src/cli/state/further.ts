import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "../settings/settings.js";
import { peek } from "./inspect.js";
import { furtherStateFolder, PROJECTS_FOLDER, stateFoldersOf } from "./location.js";
import { followRenamedRoot, rootRecordIn } from "./ownership.js";

/**
 * With STATE_DIR, a further project's state lies below it, and is found because its folder exists.
 * @param mayHaveMoved Whether to look for the state of the same folder under an earlier name.
 */
export async function makeFurtherStateFolders(
  settings: Settings,
  roots: readonly string[],
  mayHaveMoved = false,
): Promise<string[]> {
  const { stateFolder } = settings;
  if (stateFolder === undefined) return [];
  const fresh = roots.filter((root) => !existsSync(furtherStateFolder(stateFolder, root)));
  if (fresh.length === 0) return [];
  // The folder that STATE_DIR was made for may be served after another. One look must do, since SQLite keeps the
  // descriptor of each while this process has that store open.
  const housed = peek(stateFolder, rootRecordIn)?.root;
  const warnings: string[] = [];
  for (const root of fresh.filter((each) => each !== housed)) {
    const folder = furtherStateFolder(stateFolder, root);
    await mkdir(join(stateFolder, PROJECTS_FOLDER), { recursive: true, mode: 0o700 });
    if (mayHaveMoved) warnings.push(...(await followRenamedRoot(root, folder, stateFoldersOf(settings).slice(1))));
    await mkdir(folder, { recursive: true, mode: 0o700 });
  }
  return warnings;
}
