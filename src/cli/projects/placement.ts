// Where a project may lie. No agent of one may reach another's files, or any state or settings.
import { invalid } from "../../base/errors.js";
import { isLiving } from "../../base/process/start-program.js";
import type { Store } from "../../base/store/store.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import { realOrSame } from "../../files/workspace/search-path.js";
import type { Settings } from "../settings/settings.js";
import { setupFolderOf, userStateFolder, worktreeHomeOf } from "../state/location.js";
import type { ListedProject } from "./list.js";

type Place = readonly [path: string, what: string];

/** What the settings of one process keep for the server. */
interface ServerPlaces {
  readonly pid: number;
  readonly folders: readonly Place[];
  readonly mounts: readonly Place[];
  readonly settingsFiles: readonly string[];
}

const PLACES_KEY = "serverPlaces";

const holds = (folder: string, path: string): boolean => segmentsBelow(folder, path) !== undefined;

function placesOf(settings: Settings, store: Store): ServerPlaces {
  const real = ([path, what]: Place): Place => [realOrSame(path), what];
  const folders: Place[] = [
    [store.folder, "the server's state folder"],
    [userStateFolder(settings.hostEnvironment), "the folder for Baton's state"],
    [worktreeHomeOf(settings), "the folder for the worktrees of isolated tasks"],
    [setupFolderOf(settings), "the folder of `baton setup`"],
    ...settings.runWritable.map((folder): Place => [folder, "a folder of RUN_WRITABLE"]),
  ];
  return {
    pid: process.pid,
    folders: folders.map(real),
    mounts: settings.mounts.map(({ name, folder }) => real([folder, `the first project's mount ${name}`])),
    settingsFiles: settings.settingsFiles.map(realOrSame),
  };
}

/** For a server's start. `baton project add` is run in another shell, which seldom has the server's settings. */
export function notePlaces(settings: Settings, store: Store): void {
  store.ifRoom(() => store.setMetadata(PLACES_KEY, JSON.stringify(placesOf(settings, store))));
}

/** Throws if a further project overlaps another, or what is the server's own by these settings or those it runs with. */
export function checkPlaces(settings: Settings, store: Store, projects: readonly ListedProject[]): void {
  checkAgainst(placesOf(settings, store), projects);
  const noted = JSON.parse(store.metadata(PLACES_KEY) ?? "null") as ServerPlaces | null;
  if (noted !== null && isLiving(noted.pid)) checkAgainst(noted, projects);
}

function checkAgainst({ folders, mounts, settingsFiles }: ServerPlaces, projects: readonly ListedProject[]): void {
  const roots = projects.map(({ name, root }): Place => [root, `the project ${name}`]);
  for (const [position, { root, isFirst, configFile }] of projects.entries()) {
    if (isFirst) continue;
    for (const place of [...roots.slice(0, position), ...folders, ...mounts]) checkApart(root, place);
    if (configFile !== undefined) checkOutside(configFile, [...roots, ...mounts]);
  }
  for (const file of settingsFiles) checkOutside(file, roots.slice(1));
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

function checkOutside(file: string, places: readonly Place[]): void {
  const [, what] = places.find(([folder]) => holds(folder, file)) ?? [];
  if (what !== undefined)
    throw invalid(`${file} is inside ${what}, where agents could change Baton's settings.`, "Move it outside.");
}
