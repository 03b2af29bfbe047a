// Which of a server's projects a credential covers, and with what rights.
import { isDeepStrictEqual } from "node:util";
import { hasRole, OWNER, type Principal, type ProjectRights, type RightsByProject } from "./caller.js";
import { BatonError } from "./errors.js";
import { sha256, shortHash } from "./hash.js";
import { foldName } from "./identity.js";
import { listSome, showName } from "./wording.js";

/** A project as its server lists it. It need not be open. */
export interface ProjectEntry {
  readonly name: string;
  readonly root: string;
  /** Whether its state folder is also the server's. */
  readonly isFirst: boolean;
  /** Set if another folder has had its name before. */
  readonly isNameReused?: true | undefined;
}

export interface ProjectDirectory {
  /** What a credential covers if it names no project comes first. */
  all(): readonly ProjectEntry[];
}

export const FIRST_PROJECT = ".";
export const EVERY_PROJECT = "*";

/** What credentials are stored under. A name could pass to another folder, and the first project's folder may move. */
export const keyOf = ({ isFirst, root }: ProjectEntry): string => (isFirst ? FIRST_PROJECT : root);

/** Marks a cursor or a secret as this project's. The first project's have no mark. */
export const tagOf = ({ isFirst, root }: ProjectEntry): string => (isFirst ? "" : `.${shortHash(sha256(root))}`);

/** How the audit and the metrics name a project. The first has no name there, and no two folders share one. */
export function labelOf(entry: ProjectEntry): string | undefined {
  if (entry.isFirst) return undefined;
  return entry.isNameReused ? entry.name + tagOf(entry) : entry.name;
}

/** The rights of a credential that is stored, in the form that has room for more projects. */
export function rightsByProject({ projects, role, paths }: Principal): RightsByProject {
  return projects ?? { [FIRST_PROJECT]: { role, paths } };
}

/** Whether a principal is the owner in every project, also in those that are added later. */
export function ownsServer({ name, projects }: Principal): boolean {
  return projects === undefined ? name === OWNER.name : projects[EVERY_PROJECT]?.role === "owner";
}

/** @param isDefault Whether this is the project of a credential that names none. */
export function rightsIn(principal: Principal, entry: ProjectEntry, isDefault: boolean): ProjectRights | undefined {
  const { projects, role, paths } = principal;
  if (projects === undefined) return isDefault || ownsServer(principal) ? { role, paths } : undefined;
  const keys = [keyOf(entry), foldName(entry.name), EVERY_PROJECT].filter((key) => Object.hasOwn(projects, key));
  const given = keys.flatMap((key) => projects[key] ?? []);
  return given.find((rights) => given.every(({ role: other }) => hasRole(rights, other)));
}

/** Each project that a principal covers, with its rights there. */
export function coverageOf(
  principal: Principal,
  entries: readonly ProjectEntry[],
): { entry: ProjectEntry; rights: ProjectRights }[] {
  return entries.flatMap((entry, position) => {
    const rights = rightsIn(principal, entry, position === 0);
    return rights === undefined ? [] : { entry, rights };
  });
}

/** Such as "builder in api; planner in web, only docs/**". With one project on the server, it is not named. */
export function describeRights(principal: Principal, entries: readonly ProjectEntry[]): string {
  const each = coverageOf(principal, entries).map(({ entry, rights: { role, paths } }) => {
    const where = entries.length > 1 ? ` in ${entry.name}` : "";
    return `${role}${where}${paths ? `, only ${listSome(paths, 2)}` : ""}`;
  });
  return each.join("; ") || "in no project";
}

/** Whether work that began with some rights may go on with others. */
export function stillAllows(now: ProjectRights | undefined, then: ProjectRights): boolean {
  return now !== undefined && hasRole(now, then.role) && (!now.paths || isDeepStrictEqual(now.paths, then.paths));
}

export function findProject<Entry extends ProjectEntry>(entries: readonly Entry[], name: string): Entry | undefined {
  const wanted = foldName(name.trim().normalize("NFC"));
  return entries.find((entry) => foldName(entry.name) === wanted);
}

/** The answer is the same whether or not there is such a project beyond these. */
export function demandProject<Entry extends ProjectEntry>(entries: readonly Entry[], name: string): Entry {
  const entry = findProject(entries, name);
  if (entry !== undefined) return entry;
  throw new BatonError("NOT_FOUND", `There is no project ${showName(name.slice(0, 100))}.`, `Name ${oneOf(entries)}.`);
}

export function oneOf(entries: readonly ProjectEntry[]): string {
  const names = entries.map(({ name }) => name);
  return `${names.length === 1 ? "" : "one of "}${listSome(names, 100)}`;
}
