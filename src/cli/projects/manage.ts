// `baton project`: changes the list in the server's store, which a running server reads at every call.
import { existsSync, statSync } from "node:fs";
import type { Command } from "commander";
import { BatonError, invalid } from "../../base/errors.js";
import { demandProject, rightsIn } from "../../base/project-rights.js";
import { listSome } from "../../base/wording.js";
import { realLocationOf } from "../../files/workspace/locate.js";
import { realOrSame } from "../../files/workspace/search-path.js";
import { PROJECT_CHECK_KEY } from "../../project/checks.js";
import { credentialsOf } from "../commands/token.js";
import { type ServerState, settingsOf, withServerState } from "../open.js";
import { demandRunnableCheck, keepProjectCheck, projectCheckWarnings } from "../serve/project-check.js";
import { hostPath } from "../settings/setting.js";
import type { Settings } from "../settings/settings.js";
import { makeFurtherStateFolders } from "../state/further.js";
import { metadataIn, peek } from "../state/inspect.js";
import { stateFolderOf } from "../state/location.js";
import { columns, ownCommand, print, quoted, remark } from "../terminal.js";
import { openProject } from "../wiring/project.js";
import { openFurtherCore } from "../wiring/projects.js";
import { hasCredentials, noteChosen } from "./known-states.js";
import { checkProjectName, type ListedProject, nameOfFolder } from "./list.js";
import { locate } from "./locate.js";
import { checkPlaces } from "./placement.js";

export interface ProjectOptions {
  readonly name?: string;
  readonly setup?: string;
  readonly config?: string;
  readonly check?: string | false;
  readonly shareWritable?: boolean;
}

/** Here `--config` is the project's, and not the server's. */
function serverSettingsOf(command: Command, { config }: ProjectOptions): Settings {
  const settings = settingsOf(command);
  const settingsFiles = settings.settingsFiles.filter((file) => !config || file !== hostPath(config));
  return { ...settings, settingsFiles };
}

export async function add(command: Command, folder: string, options: ProjectOptions): Promise<void> {
  const settings = serverSettingsOf(command, options);
  const root = await realLocationOf(hostPath(folder));
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
    throw new BatonError("NOT_FOUND", `There is no folder ${root}.`, "Make it first, or check the path.");
  const name = options.name === undefined ? nameOfFolder(root) : checkProjectName(options.name);
  const added = withOptions({ name, root, isFirst: false }, options);

  const work = async (state: ServerState): Promise<void> => {
    const { store, projects, clock } = state;
    const warnings = await save(state, added, options, (further) => [...further, added]);
    noteChosen(store, clock.now());
    state.audit.noteEvent({ event: "project_added", name, root });
    const credentials = (await credentialsOf(state)).list();
    const users = new Set(credentials.filter((each) => rightsIn(each, added, false)).map((each) => each.name));
    const others = [...new Set(credentials.map((each) => each.name))].filter((each) => !users.has(each));
    print(`Added ${root} as ${name}, to the server of ${projects.all()[0]?.root}.`);
    print(`It is open to the owner's token${users.size > 0 ? `, and as before to ${listSome([...users], 20)}` : ""}.`);
    const grant = `${ownCommand()} token grant ${others.length === 1 ? quoted(others[0] ?? "") : "NAME"} --project ${name}`;
    if (others.length > 0)
      print(`To let in ${others.length === 1 ? others[0] : `one of ${listSome(others)}`}: ${grant}`);
    if (hasCredentials(stateFolderOf(settings, root)))
      warnings.push(
        "It keeps its history. The tokens of its own server do not work here, so connect its clients again.",
      );
    for (const warning of warnings) remark(`Warning: ${warning}`);
  };
  await withServerState(settings, work, locate(settings, { adding: root }));
}

export async function set(command: Command, name: string, options: ProjectOptions): Promise<void> {
  const reopens = (options.config ?? options.setup ?? options.shareWritable) !== undefined;
  if (!reopens && options.check === undefined)
    throw invalid("There is nothing to set.", "Pass --check, --no-check, --config, --setup or --share-writable.");
  await withFurther(serverSettingsOf(command, options), name, async (state, former) => {
    const changed = withOptions(former, options);
    const replace = (further: readonly ListedProject[]): ListedProject[] =>
      further.map((each) => (each.root === former.root ? changed : each));
    for (const warning of await save(state, changed, options, replace)) remark(`Warning: ${warning}`);
    state.audit.noteEvent({ event: "project_changed", name: former.name, root: former.root });
    print(`Changed ${former.name}.`);
    if (reopens) remark("If commands are running there, the server keeps the former settings until they have ended.");
  });
}

export function remove(command: Command, name: string): Promise<void> {
  return withFurther(settingsOf(command), name, async ({ settings, store, projects, audit }, { root, ...removed }) => {
    projects.update((_first, further) => further.filter((each) => each.root !== root));
    audit.noteEvent({ event: "project_removed", name: removed.name, root });
    await store.flush();
    print(`Removed ${removed.name}. Its files stay in ${root}, and its history in ${stateFolderOf(settings, root)}.`);
    if (removed.isFromStart) remark("It comes back with a start that names it, by PROJECTS or as a folder.");
  });
}

export function list(command: Command): Promise<void> {
  return withServerState(settingsOf(command), ({ settings, projects }) => {
    const rows = projects.all().map(({ name, root, configFile = "", setup = "", sharesWritable }) => {
      const check = peek(stateFolderOf(settings, root), (database) => metadataIn(database, PROJECT_CHECK_KEY)) ?? "";
      const folder = existsSync(root) ? root : `${root} (not there)`;
      return [name, folder, check, configFile, setup, sharesWritable ? "yes" : ""];
    });
    print(columns([["NAME", "FOLDER", "CHECK", "CONFIG", "SETUP", "SHARE-WRITABLE"], ...rows]));
  });
}

function withOptions(project: ListedProject, { config, setup, shareWritable }: ProjectOptions): ListedProject {
  return {
    ...project,
    ...(config !== undefined && {
      configFile: config === "" ? undefined : realOrSame(hostPath(config)),
      configSetAt: Date.now(),
    }),
    ...(setup !== undefined && { setup: setup.trim() || undefined }),
    ...(shareWritable !== undefined && { sharesWritable: shareWritable }),
  };
}

function withFurther(
  settings: Settings,
  name: string,
  work: (state: ServerState, project: ListedProject) => Promise<void>,
): Promise<void> {
  return withServerState({ ...settings, projectNames: [name] }, (state) => {
    const project = demandProject(state.projects.all(), name);
    if (!project.isFirst) return work(state, project);
    throw invalid(
      `${project.name} is the server's first project, whose state folder keeps the credentials.`,
      "It has the folder and the settings that Baton is started with.",
    );
  });
}

/** Opens the project once before the list names it, so that nothing is listed that does not work. Gives warnings. */
async function save(
  state: ServerState,
  project: ListedProject,
  { check }: ProjectOptions,
  change: (further: readonly ListedProject[]) => ListedProject[],
): Promise<string[]> {
  const { settings, store, projects } = state;
  const checked = (first: ListedProject, former: readonly ListedProject[]): ListedProject[] => {
    const further = change(former);
    checkPlaces(settings, store, [first, ...further]);
    return further;
  };
  projects.tryOut(checked);
  const moved = await makeFurtherStateFolders(settings, [project.root], true);
  const core = await openFurtherCore(state, project);
  try {
    const opened = await openProject(core, projects);
    const parts = {
      project: opened,
      settings: { ...core.settings, projectCheck: check || undefined, dropsCheck: check === false },
    };
    await demandRunnableCheck(parts)
      .then(() => keepProjectCheck(parts))
      .finally(() => opened.close());
    projects.update(checked);
    await store.flush();
    return [...moved, ...opened.workingCopy.warnings, ...projectCheckWarnings(parts)];
  } finally {
    await core.store.close();
  }
}
