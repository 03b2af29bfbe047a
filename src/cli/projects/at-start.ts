import { existsSync } from "node:fs";
import { realLocationOf } from "../../files/workspace/locate.js";
import { makeFurtherStateFolder } from "../state/further.js";
import type { Server } from "../wiring/server.js";
import { checkProjectName, nameOfFolder } from "./list.js";
import { checkPlaces } from "./placement.js";

/** Lists the projects that this start names, in place of those that the last one did. Gives a warning for each that is missing. */
export async function listProjectsOfStart({ settings, list }: Server): Promise<string[]> {
  const named = await Promise.all(
    settings.furtherProjects.map(async ({ name, folder }) => {
      const root = await realLocationOf(folder);
      return { name: name === undefined ? undefined : checkProjectName(name), root };
    }),
  );
  if (named.length === 0 && list.all().length === 1) return [];
  list.update((first, further) => {
    const projects = [
      ...further.filter(({ root, isFromStart }) => !isFromStart && !named.some((each) => each.root === root)),
      ...named.map(({ name, root }) => {
        const known = further.find((listed) => listed.root === root);
        const fresh = { root, isFirst: false, isFromStart: true };
        return { ...(known ?? fresh), name: name ?? known?.name ?? nameOfFolder(root) };
      }),
    ];
    checkPlaces(settings, list.store.folder, [first, ...projects]);
    return projects;
  });
  for (const { root } of named) await makeFurtherStateFolder(settings, root);
  const missing = list.all().filter(({ root }) => !existsSync(root));
  return missing.map(({ name, root }) => `The folder of the project ${name} is not there: ${root}.`);
}
