import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { BatonError, invalid } from "../base/errors.js";
import { openDatabase } from "../base/store/sqlite.js";
import { STORE_FILE } from "../base/store/store.js";
import { segmentsBelow } from "../files/workspace/locate.js";
import type { Settings } from "./settings/settings.js";
import { userStateFolder } from "./wiring/core.js";

/** The folder that a state folder serves, if both are still there. */
function rootOf(stateFolder: string): string | undefined {
  const file = join(stateFolder, STORE_FILE);
  if (!existsSync(file)) return undefined;
  const database = openDatabase(file);
  try {
    database.exec("PRAGMA busy_timeout = 5000");
    const root = database.prepare<{ value: string }>("SELECT value FROM facts WHERE name = 'root'").get()?.value;
    return root !== undefined && existsSync(root) ? root : undefined;
  } catch {
    // One damaged store must not stop commands on the other workspaces.
    return undefined;
  } finally {
    database.close();
  }
}

function knownRoots({ stateFolder, hostEnvironment }: Settings): string[] {
  const parent = userStateFolder(hostEnvironment);
  const usual = (): string[] => (existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name)) : []);
  return (stateFolder === undefined ? usual() : [stateFolder]).map(rootOf).filter((root) => root !== undefined);
}

/** The workspace that a subcommand means: the named one, else the one around the current folder, else the only one. */
export function chooseRoot(settings: Settings): string {
  if (settings.provenance.WORKSPACE_ROOT?.origin !== "default") {
    if (existsSync(settings.root)) return settings.root;
    throw new BatonError("NOT_FOUND", `${settings.root} does not exist.`, "Check --root or WORKSPACE_ROOT.");
  }
  const roots = knownRoots(settings);
  const here = realpathSync.native(".");
  const [innermost] = roots.filter((root) => segmentsBelow(root, here)).toSorted((a, b) => b.length - a.length);
  const chosen = innermost ?? (roots.length === 1 ? roots[0] : undefined);
  if (chosen !== undefined) return chosen;
  if (roots.length === 0) {
    throw new BatonError("NOT_FOUND", "Baton has not served a folder yet.", "Start it first, or name one with --root.");
  }
  const list = roots.toSorted().map((root) => `  ${root}\n`);
  throw invalid(`Baton knows these workspaces:\n${list.join("")}`, "Name one with --root.");
}
