import type { Principal, ProjectRights } from "../../base/caller.js";
import { extend } from "../../base/collections.js";
import { BatonError, invalid } from "../../base/errors.js";
import {
  coverageOf,
  demandProject,
  keyOf,
  oneOf,
  ownsServer,
  type ProjectDirectory,
  type ProjectEntry,
  rightsIn,
  stillAllows,
} from "../../base/project-rights.js";
import type { Project } from "../../project/project.js";

/** The projects that a process serves. The list may change between two calls. */
export interface Projects extends ProjectDirectory {
  /**
   * Runs work in a project, which is opened if need be and stays open meanwhile.
   * @param isBrief Set for a look at each of many, which is no reason to keep one open.
   */
  use<T>(entry: ProjectEntry, work: (project: Project) => Promise<T>, isBrief?: boolean): Promise<T>;
  scriptsOf(entry: ProjectEntry): readonly string[];
}

/** One project that a credential covers. */
export interface ProjectAccess {
  readonly entry: ProjectEntry;
  /** With its role and paths there, and no other project. It counts as revoked once it loses any of that. */
  readonly principal: Principal;
}

export interface ChosenAccess extends ProjectAccess {
  /** Whether the credential covers more projects. */
  readonly hasOthers: boolean;
}

/** Picks the project of a call. It is asked for each call, so no tool or session remembers one. */
export class Router {
  constructor(readonly projects: Projects) {}

  accessOf(principal: Principal): ProjectAccess[] {
    return coverageOf(principal, this.projects.all()).map(({ entry, rights }) => this.within(principal, entry, rights));
  }

  /** The named project. Without a name it is the credential's only one, or for the owner the first. */
  choose(principal: Principal, name: string | undefined): ChosenAccess {
    const covered = coverageOf(principal, this.projects.all());
    const entries = covered.map(({ entry }) => entry);
    const hasOthers = covered.length > 1;
    const chosen =
      covered[name === undefined || entries.length === 0 ? 0 : entries.indexOf(demandProject(entries, name))];
    if (chosen === undefined) {
      throw new BatonError("FORBIDDEN", "This credential covers no project.", "Ask the owner to grant it one.");
    }
    if (name === undefined && this.mustName(principal, entries)) {
      throw invalid(
        "This credential covers several projects, and the call names none.",
        `Send project, with ${oneOf(entries)}. If the user has not said which, ask.`,
      );
    }
    return extend(this.within(principal, chosen.entry, chosen.rights), { hasOthers });
  }

  mustName(principal: Principal, covered: readonly unknown[]): boolean {
    return covered.length > 1 && (principal.projects !== undefined || !ownsServer(principal));
  }

  private within(principal: Principal, entry: ProjectEntry, rights: ProjectRights): ProjectAccess {
    const key = keyOf(entry);
    const { latest = () => principal, isRevoked: hasEnded, whole = principal } = principal;
    const isRevoked = (): boolean => {
      const [now, all] = [latest(), this.projects.all()];
      const position = all.findIndex((listed) => keyOf(listed) === key);
      if (now === undefined || position === -1 || hasEnded?.()) return true;
      return !stillAllows(rightsIn(now, entry, position === 0), rights);
    };
    const { role, paths } = rights;
    const there = { role, paths, projects: { [key]: rights }, whole, isRevoked, latest: undefined };
    return { entry, principal: extend(principal, there) };
  }
}
