// Which project a command means, and which server that belongs to.
import { existsSync, realpathSync } from "node:fs";
import { BatonError, invalid } from "../../base/errors.js";
import { demandProject, findProject } from "../../base/project-rights.js";
import { listSome } from "../../base/wording.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import type { Settings } from "../settings/settings.js";
import { lossOfStore } from "../state/inspect.js";
import { stateFoldersOf } from "../state/location.js";
import { type KnownState, knownStates, serverOf } from "./known-states.js";
import { type ListedProject, projectsOf } from "./list.js";

export interface Location {
  readonly project: ListedProject;
  /** All those of its server. */
  readonly projects: readonly ListedProject[];
  /** The state folder of its server, if that has several projects. */
  readonly serverState: string | undefined;
  /** Set if the server has several projects, and neither a flag nor the current folder picks one. */
  readonly isUndecided: boolean;
  /** Set if the current folder is in a project of another server than the one that WORKSPACE_ROOT names. */
  readonly isElsewhere?: boolean;
}

export interface Preferences {
  /** Where the current folder is in no known project, gives a root to use in place of the only server's. */
  readonly unserved?: (here: string) => string | undefined;
  /** For a project that is about to be added: its folder does not count, and a server that runs comes before others. */
  readonly adding?: string;
}

/** The project that a flag names, else the one around the current folder, else the first of the only server. */
export function locate(settings: Settings, { unserved, adding }: Preferences = {}): Location {
  const known = knownStates(settings);
  const others = known.filter(({ root }) => root !== adding);
  const states = others.every(({ isOnlyFurther }) => isOnlyFurther) ? known : others;
  const origin = settings.provenance.WORKSPACE_ROOT?.origin;
  const around = origin === "flag" ? undefined : rootAround(states);
  const given = origin === "default" ? undefined : locationOf(givenRoot(settings, states), states);
  // WORKSPACE_ROOT stands for a server, as in a container. Within that, the current folder still counts.
  const isAround = around !== undefined && (given?.projects.some(({ root }) => root === around) ?? true);
  const near = isAround ? locationOf(around, states) : given;
  const servers = states.filter((state) => !state.isOnlyFurther && serverOf(state.root, states) === state);

  const [name, ...more] = settings.projectNames ?? [];
  if (more.length > 0) throw invalid("This command acts on one project.", "Give --project once.");
  if (name !== undefined) {
    const project = near && findProject(near.projects, name);
    return project ? { ...near, project } : locationOf(namedRoot(name, servers), states);
  }
  if (near !== undefined) {
    const isUndecided = !isAround && origin !== "flag" && near.projects.length > 1;
    return { ...near, isUndecided, isElsewhere: around !== undefined && !isAround };
  }
  const root = unserved?.(realpathSync.native("."));
  if (root !== undefined) return locationOf(root, states);
  const only = locationOf(onlyServer(settings, servers, adding !== undefined).root, states);
  return { ...only, isUndecided: only.projects.length > 1 };
}

/** A folder, as its server knows it. One that was never served is the first project of a server to come. */
export function locationOf(root: string, states: readonly KnownState[]): Location {
  const server = serverOf(root, states);
  const projects = server?.projects ?? projectsOf(root);
  const project = projects.find((listed) => listed.root === root) as ListedProject;
  return { project, projects, serverState: projects.length > 1 ? server?.folder : undefined, isUndecided: false };
}

function givenRoot({ root }: Settings, states: readonly KnownState[]): string {
  if (existsSync(root)) return realpathSync.native(root);
  // A server goes on without its first project.
  if (states.some((state) => state.root === root && state.projects.length > 1)) return root;
  throw new BatonError("NOT_FOUND", `${root} does not exist.`, "Check --root or WORKSPACE_ROOT.");
}

/** A task's worktree counts as part of its project. */
function rootAround(states: readonly KnownState[]): string | undefined {
  const here = realpathSync.native(".");
  const roots = states.flatMap(({ projects }) => projects.map(({ root }) => root));
  const [innermost] = roots.filter((root) => segmentsBelow(root, here)).toSorted((a, b) => b.length - a.length);
  return states.find(({ worktrees }) => worktrees.some((folder) => segmentsBelow(folder, here)))?.root ?? innermost;
}

function namedRoot(name: string, servers: readonly KnownState[]): string {
  const candidates = servers.flatMap(({ projects }) => projects);
  const roots = new Set(candidates.flatMap((project) => findProject([project], name)?.root ?? []));
  if (roots.size > 1)
    throw invalid(`Several projects are named ${name}:\n${lines([...roots])}`, "Name one with --root.");
  if (candidates.length === 0) throw noWorkspace([]);
  return demandProject(candidates, name).root;
}

function onlyServer(settings: Settings, known: readonly KnownState[], prefersRunning: boolean): KnownState {
  const present = known.filter(({ projects }) => projects.some(({ root }) => existsSync(root)));
  const running = prefersRunning ? present.filter(({ isRunning }) => isRunning) : [];
  const [only, ...others] = running.length > 0 ? running : present;
  if (only === undefined)
    throw stateFoldersOf(settings).map(lossOfStore).find(Boolean) ?? noWorkspace(known.map(({ root }) => root));
  if (others.length === 0) return only;
  const roots = [only, ...others].map(({ root }) => root);
  throw invalid(`Baton knows these workspaces:\n${lines(roots)}`, "Name one with --root.");
}

const lines = (roots: readonly string[]): string =>
  roots
    .toSorted()
    .map((root) => `  ${root}\n`)
    .join("");

/** @param gone The folders that were served once. */
function noWorkspace(gone: readonly string[]): BatonError {
  if (gone.length === 0) {
    return new BatonError(
      "NOT_FOUND",
      "Baton has not served a folder yet.",
      "Start it first, or name one with --root.",
    );
  }
  const message = `What Baton has served is gone: ${listSome(gone)}.`;
  return new BatonError("UNAVAILABLE", message, "Put it back, or name its new place with --root.");
}
