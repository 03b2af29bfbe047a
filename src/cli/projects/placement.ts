// Where a project may lie. No agent of one may reach another's files, or any state or settings.
import { realpathSync } from "node:fs";
import { invalid } from "../../base/errors.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import { realOrSame } from "../../files/workspace/search-path.js";
import type { Settings } from "../settings/settings.js";
import { setupFolderOf, userStateFolder, worktreeHomeOf } from "../state/location.js";
import type { ListedProject } from "./list.js";

type Place = readonly [path: string, what: string];

const holds = (folder: string, path: string): boolean => segmentsBelow(folder, path) !== undefined;

/** Throws if one of a server's further projects overlaps another project, or something that is the server's own. */
export function checkPlaces(settings: Settings, stateFolder: string, projects: readonly ListedProject[]): void {
  const own: Place[] = [
    [stateFolder, "the server's state folder"],
    [userStateFolder(settings.hostEnvironment), "the folder for Baton's state"],
    [worktreeHomeOf(settings), "the folder for the worktrees of isolated tasks"],
    [setupFolderOf(settings), "the folder of `baton setup`"],
    ...settings.mounts.map(({ name, folder }): Place => [folder, `the first project's mount ${name}`]),
    ...settings.runWritable.map((folder): Place => [folder, "a folder of RUN_WRITABLE"]),
  ];
  const places = own.map(([path, what]): Place => [realOrSame(path), what]);
  for (const [position, project] of projects.entries()) {
    if (project.isFirst) continue;
    const earlier = projects.slice(0, position).map(({ name, root }): Place => [root, `the project ${name}`]);
    for (const place of [...earlier, ...places]) checkApart(project.root, place);
  }
  for (const { configFile } of projects) {
    const holder = configFile && projects.find(({ root }) => holds(root, configFile));
    if (holder) throw inReach(configFile, holder);
  }
  for (const file of settings.settingsFiles) {
    const holder = projects.find(({ root, isFirst }) => !isFirst && holds(root, realpathSync.native(file)));
    if (holder) throw inReach(file, holder);
  }
}

function checkApart(root: string, [path, what]: Place): void {
  const [isOuter, isInner] = [holds(root, path), holds(path, root)];
  if (isOuter && isInner) throw invalid(`${root} is ${what} already.`, "See `baton project list`.");
  if (!isOuter && !isInner) return;
  throw invalid(
    `${root} ${isOuter ? "holds" : "lies within"} ${what}, ${path}.`,
    "A project needs a folder that overlaps no other project and no state. Name another.",
  );
}

function inReach(file: string, { name }: ListedProject): Error {
  return invalid(
    `${file} is inside the project ${name}, where agents could change Baton's settings.`,
    "Move it outside.",
  );
}
