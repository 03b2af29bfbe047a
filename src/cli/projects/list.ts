import { basename } from "node:path";
import { cutToLength } from "../../base/budget.js";
import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { findProject, type ProjectDirectory, type ProjectEntry } from "../../base/project-rights.js";
import type { Store } from "../../base/store/store.js";

export interface ListedProject extends ProjectEntry {
  /** The file with its scripts and hooks. */
  readonly configFile?: string | undefined;
  /** When that file was last named, which makes a running server read it again. */
  readonly configSetAt?: number;
  /** Its PROJECT_SETUP. */
  readonly setup?: string | undefined;
  /** Whether its commands get the folders of RUN_WRITABLE, as those of the first project do. */
  readonly sharesWritable?: boolean;
  /** Whether it was named when the server started, so that it goes with a start that does not name it. */
  readonly isFromStart?: boolean;
}

/** Gives the projects after the first. If it throws, nothing changes. */
type ListChange = (first: ListedProject, further: readonly ListedProject[]) => readonly ListedProject[];

export const LIST_KEY = "projects";
const NAMES_KEY = "projectNames";
const NOT_IN_NAME = /[^\p{L}\p{M}\p{N}._-]+/u;

/** A project's name goes into addresses, settings and metrics, so it holds nothing that means something there. */
export function nameOfFolder(root: string): string {
  const words = basename(root).normalize("NFC").split(NOT_IN_NAME).filter(Boolean);
  const name = words.join("-").replace(/^[^\p{L}\p{N}]+/u, "");
  return cutToLength(name, LIMITS.nameCharacters) || "project";
}

export function checkProjectName(input: string): string {
  const name = input.normalize("NFC");
  if (name === nameOfFolder(name)) return name;
  throw invalid(
    `A project's name must start with a letter or digit, and hold at most ${LIMITS.nameCharacters} letters, digits and . _ -`,
    'Use a plain name such as "web".',
  );
}

/** @param saved What a state folder has under `LIST_KEY`. */
export function projectsOf(firstRoot: string, saved = "[]"): ListedProject[] {
  const further = JSON.parse(saved) as ListedProject[];
  let name = nameOfFolder(firstRoot);
  // Its folder may have been renamed since the others got their names.
  while (findProject(further, name)) name += "-first";
  return [{ name, root: firstRoot, isFirst: true }, ...further];
}

/** The projects of the server that a store belongs to. Each look reads the store, so a change by any process holds at once. */
export class ProjectList implements ProjectDirectory {
  private parsed: { readonly saved: string | undefined; readonly projects: ListedProject[] } | undefined;

  constructor(readonly store: Store) {}

  all(): readonly ListedProject[] {
    const saved = this.store.metadata(LIST_KEY);
    if (this.parsed === undefined || saved !== this.parsed.saved)
      this.parsed = { saved, projects: projectsOf(this.store.metadata("root") ?? "", saved) };
    return this.parsed.projects;
  }

  /** What `update` would store, or the reason why it would not. */
  tryOut(change: ListChange): readonly ListedProject[] {
    const [first, ...former] = this.all() as [ListedProject, ...ListedProject[]];
    const further = change(first, former);
    checkNames([first, ...further]);
    return further;
  }

  update(change: ListChange): void {
    this.store.transaction(() => {
      const further = this.noteNames(this.tryOut(change));
      const saved = further.length === 0 ? undefined : JSON.stringify(further);
      if (saved !== this.parsed?.saved) this.store.setMetadata(LIST_KEY, saved);
    });
  }

  /** Keeps the first root that each name was given to, since the audit outlasts a project. */
  private noteNames(further: readonly ListedProject[]): ListedProject[] {
    const roots = new Map(JSON.parse(this.store.metadata(NAMES_KEY) ?? "[]") as [string, string][]);
    const fresh = further.filter(({ name }) => !roots.has(name));
    for (const { name, root } of fresh) roots.set(name, root);
    if (fresh.length > 0) this.store.setMetadata(NAMES_KEY, JSON.stringify([...roots]));
    return further.map((each) => ({ ...each, isNameReused: roots.get(each.name) !== each.root || undefined }));
  }
}

function checkNames(projects: readonly ListedProject[]): void {
  if (projects.length > LIMITS.projects)
    throw invalid(`A server can have ${LIMITS.projects} projects.`, "Remove one, or start a second server.");
  for (const project of projects) {
    const holder = findProject(projects, project.name);
    if (holder === undefined || holder === project) continue;
    throw new BatonError(
      "ALREADY_EXISTS",
      `${holder.root} and ${project.root} would both be named ${holder.name}.`,
      "Give the second another name, with `baton project add FOLDER --name NAME` or in PROJECTS.",
    );
  }
}
