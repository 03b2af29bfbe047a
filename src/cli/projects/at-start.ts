import { existsSync } from "node:fs";
import { realLocationOf } from "../../files/workspace/locate.js";
import { makeFurtherStateFolders } from "../state/further.js";
import { homesOfFurtherStates, stateFolderOf } from "../state/location.js";
import type { Server } from "../wiring/server.js";
import { hasCredentials } from "./known-states.js";
import { checkProjectName, nameOfFolder } from "./list.js";
import { checkPlaces, notePlaces } from "./placement.js";

/** Lists the projects that this start names, in place of those that the last one did. Gives warnings. */
export async function listProjectsOfStart({ settings, list }: Server): Promise<string[]> {
  const named = await Promise.all(
    settings.furtherProjects.map(async ({ name, folder }) => {
      const root = await realLocationOf(folder);
      return { name: name === undefined ? undefined : checkProjectName(name), root };
    }),
  );
  notePlaces(settings, list.store);
  if (named.length === 0 && list.all().length === 1) return [];
  const former = new Set(list.all().map(({ root }) => root));
  list.update((first, further) => {
    const projects = [
      ...further.filter(({ root, isFromStart }) => !isFromStart && !named.some((each) => each.root === root)),
      ...named.map(({ name, root }) => {
        const known = further.find((listed) => listed.root === root);
        const fresh = { root, isFirst: false, isFromStart: true };
        return { ...(known ?? fresh), name: name ?? known?.name ?? nameOfFolder(root) };
      }),
    ];
    checkPlaces(settings, list.store, [first, ...projects]);
    return projects;
  });
  await makeFurtherStateFolders(
    settings,
    named.map(({ root }) => root),
  );
  const homes = homesOfFurtherStates(settings);
  return list.all().flatMap(({ name, root }) => {
    if (!existsSync(root)) return `The folder of the project ${name} is not there: ${root}.`;
    if (former.has(root) || !hasCredentials(stateFolderOf(settings, root, homes))) return [];
    return `The tokens and sign-ins of ${name}'s own server do not work here. To keep them, name ${root} first.`;
  });
}
