// Keeps the programs that one project starts away from the server's other projects.
import { delimiter, join } from "node:path";
import { searchFolders } from "../../base/process/find-program.js";
import type { Mounts } from "../../files/workspace/mounts.js";
import { isInReach } from "../../files/workspace/search-path.js";
import type { Settings } from "../settings/settings.js";
import { workspaceKey, worktreeFolderOf, worktreeHomeOf } from "../state/location.js";
import type { Core } from "../wiring/core.js";
import type { ListedProject, ProjectList } from "./list.js";

/** All that belongs to the other projects. The first has the server's state and mounts, and RUN_WRITABLE unless shared. */
function neighboursOf(list: ProjectList, settings: Settings, mounts: Mounts): string[] {
  const { server = settings, runWritable } = settings;
  const pathsOf = ({ root, isFirst, configFile }: ListedProject): string[] =>
    isFirst
      ? [
          root,
          list.store.folder,
          worktreeFolderOf(server, root),
          ...server.mounts.map(({ folder }) => folder),
          ...server.runWritable.filter((folder) => !runWritable.includes(folder)),
        ]
      : [root, join(worktreeHomeOf(server), workspaceKey(root)), ...(configFile ? [configFile] : [])];
  const ownRoot = (mounts.original ?? mounts.root).real;
  const all = list.all();
  const others = all.length > 1 ? all.filter(({ root }) => root !== ownRoot) : [];
  return others.flatMap(pathsOf).filter((path) => mounts.place(path) === undefined);
}

/**
 * Names a working copy's neighbours, and takes from its PATH what lies in them, since their agents could put a program
 * there. A project may be added at any time, so both follow the list.
 */
export function amongNeighbours<Parts extends Pick<Core, "settings" | "workspace">>(
  parts: Parts,
  list: ProjectList,
): Parts & Required<Pick<Core, "neighbours">> {
  const { settings, workspace } = parts;
  const { mounts } = workspace;
  let known: { projects: unknown; neighbours: string[]; PATH: string | undefined } | undefined;
  const current = (): NonNullable<typeof known> => {
    const projects = list.all();
    if (known?.projects === projects) return known;
    const neighbours = neighboursOf(list, settings, mounts);
    const folders = neighbours.length === 0 ? [] : searchFolders(settings.hostEnvironment);
    const kept = folders.filter((folder) => isInReach(mounts, folder) || !isInReach(mounts, folder, neighbours));
    return (known = { projects, neighbours, PATH: kept.length < folders.length ? kept.join(delimiter) : undefined });
  };
  const hostEnvironment = new Proxy(settings.hostEnvironment, {
    get: (given, name: string) => (name === "PATH" || name === "Path" ? current().PATH : undefined) ?? given[name],
  });
  return { ...parts, neighbours: () => current().neighbours, settings: { ...settings, hostEnvironment } };
}
