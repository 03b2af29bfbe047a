// Keeps the programs that one project starts away from the server's other projects.
import { delimiter } from "node:path";
import { searchFolders } from "../../base/process/find-program.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import { realOrSame } from "../../files/workspace/search-path.js";
import type { Core } from "../wiring/core.js";
import type { ProjectList } from "./list.js";

/** The other projects' folders and settings files, and the server's state. */
export function neighboursOf(list: ProjectList, ownRoot: string): string[] {
  const others = list.all().filter(({ root }) => root !== ownRoot);
  return [list.store.folder, ...others.flatMap(({ root, configFile }) => (configFile ? [root, configFile] : root))];
}

/** The PATH loses what lies in another project, whose agents could put a program there. */
export function amongNeighbours(core: Core, list: ProjectList): Core {
  const neighbours = (): string[] => neighboursOf(list, core.workspace.root);
  const { hostEnvironment } = core.settings;
  const [folders, closed] = [searchFolders(hostEnvironment), neighbours()];
  const kept = folders.filter((folder) => !closed.some((other) => segmentsBelow(other, realOrSame(folder))));
  if (kept.length === folders.length) return { ...core, neighbours };
  const rest = Object.entries(hostEnvironment).filter(([name]) => !/^PATH$/i.test(name));
  const narrowed = { ...Object.fromEntries(rest), PATH: kept.join(delimiter) };
  return { ...core, neighbours, settings: { ...core.settings, hostEnvironment: narrowed } };
}
