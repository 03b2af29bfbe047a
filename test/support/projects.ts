import { listProjectsOfStart } from "../../src/cli/projects/at-start.js";
import { keyOf } from "../../src/base/project-rights.js";
import { LocalBaton } from "./baton.js";
import { cleanUp } from "./clean-up.js";
import type { Files } from "./folder.js";
import { GitFolder } from "./git.js";
import type { SiteOptions } from "./site.js";

/** A server whose first project is named `workspace`, with further ones in repositories beside it. */
export async function startProjects<Name extends string>(further: Record<Name, Files>, options: SiteOptions = {}) {
  const baton = new LocalBaton(options);
  const names = Object.keys(further) as Name[];
  const folders = Object.fromEntries(
    names.map((name) => [name, new GitFolder(baton.outside.path(name)).write(further[name])]),
  ) as Record<Name, GitFolder>;
  for (const folder of [new GitFolder(baton.root), ...Object.values<GitFolder>(folders)])
    folder.write({ "README.md": "A project\n" }).init().commit("By a person");
  baton.env.PROJECTS = names.map((name) => `${name}=${folders[name].root}`).join(",");
  cleanUp(() => baton.stop());
  await baton.start();
  await listProjectsOfStart(baton.inside);

  /** A new token with these rights, by the names of the projects. */
  const tokenFor = (name: string, rights: Record<string, object>) => {
    const entries = baton.inside.list.all().filter((entry) => entry.name in rights);
    const projects = Object.fromEntries(
      entries.map((entry) => [keyOf(entry), { role: "builder", ...rights[entry.name] }]),
    );
    return baton.server!.tokens.create({ name, role: "builder", projects } as any);
  };
  const connectTo = (name: string, rights: Record<string, object>, agent?: string) =>
    baton.connect({ token: tokenFor(name, rights), agent });
  return { baton, ...folders, tokenFor, connectTo };
}
