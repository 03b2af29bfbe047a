import type { EventRecorder } from "../../base/audit-event.js";
import type { ProjectRights, RightsByProject } from "../../base/caller.js";
import { BatonError, invalid } from "../../base/errors.js";
import { keyOf, type ProjectEntry } from "../../base/project-rights.js";
import type { Store } from "../../base/store/store.js";
import { showName } from "../../base/wording.js";
import type { Credentials } from "./credentials.js";

export interface GrantingParts {
  readonly store: Store;
  readonly credentials: Credentials;
  readonly audit: EventRecorder;
}

/** What is left out stays as it is. In a new project, a missing role is copied from another, with its limit. */
export interface NewRights {
  readonly role?: ProjectRights["role"] | undefined;
  /** Null lifts a limit. */
  readonly paths?: readonly string[] | null | undefined;
}

/** Whose rights change, and who changes them. */
interface Subject {
  readonly name: string;
  readonly by: string;
  /** Leaves alone the credentials of that name which cover none of these. */
  readonly within?: readonly ProjectEntry[] | undefined;
}

/**
 * Gives every token and grant of a name these rights in some projects, or with none takes those projects away. It holds
 * at once, and nobody signs in again.
 * @returns What the latest of them has now.
 */
export async function changeRights(
  { store, credentials, audit }: GrantingParts,
  { name, by, within }: Subject,
  changes: readonly (readonly [ProjectEntry, NewRights | undefined])[],
): Promise<RightsByProject> {
  const change = (former: RightsByProject): RightsByProject => {
    if (within?.every((entry) => !Object.hasOwn(former, keyOf(entry)))) return former;
    const next = new Map(Object.entries(former));
    for (const [entry, rights] of changes) {
      if (rights === undefined) next.delete(keyOf(entry));
      else next.set(keyOf(entry), merged(rights, former[keyOf(entry)], Object.values(former)[0]));
    }
    return Object.fromEntries(next);
  };
  const projects = store.transaction(() => credentials.changeRights(name, change)).at(-1);
  if (projects === undefined)
    throw new BatonError(
      "NOT_FOUND",
      `No token or grant is named ${showName(name.slice(0, 100))}.`,
      "See `baton token list`.",
    );
  audit.noteEvent({ event: "rights_changed", name, projects, by });
  await store.flush();
  return projects;
}

function merged(given: NewRights, had: ProjectRights | undefined, elsewhere: ProjectRights | undefined): ProjectRights {
  const former = had ?? (given.role === undefined ? elsewhere : undefined);
  const { role = former?.role, paths = former?.paths } = given;
  if (role === undefined) throw invalid("This credential has no role in any project.", "Name one.");
  return { role, ...(paths && { paths }) };
}
