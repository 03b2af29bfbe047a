import { cutToLength } from "../../../base/budget.js";
import { OWNER, type Principal, type ProjectRights, type Role } from "../../../base/caller.js";
import { invalid } from "../../../base/errors.js";
import { checkName, foldName } from "../../../base/identity.js";
import { LIMITS } from "../../../base/limits.js";
import { coverageOf, keyOf, rightsIn } from "../../../base/project-rights.js";
import { escapesAsSets } from "../../../files/workspace/brackets.js";
import { parsePath } from "../../../files/workspace/spelling.js";
import type { SignInState } from "./state.js";

/** The owner's role is not among them: it adds the dashboard and tokens, which no client needs. */
export const OFFERED_ROLES = ["reader", "planner", "builder"] as const satisfies Role[];

/** What the owner chooses for a client. */
export interface Choice {
  readonly name: string;
  /** By the name of the project. Any text but a role means no access. */
  readonly roles: ReadonlyMap<string, string>;
  /** The limits that the owner typed, likewise. */
  readonly paths: ReadonlyMap<string, readonly string[]>;
}

/** The person at the approval page. Their approval is valid only while that token is. */
export interface Approver {
  readonly tokenId: string;
  readonly proof: "token" | "pairing code";
}

/** Who typed this on the approval page. A pairing code stands for the owner's token of the moment. */
export function identifyApprover({ tokens, pairingCodes }: SignInState, typed: string): Approver | undefined {
  const token = tokens.identify(typed.trim());
  if (token !== undefined) return { tokenId: token.id, proof: "token" };
  const tokenId = tokens.ownerId();
  return pairingCodes.redeem(typed) ? { tokenId, proof: "pairing code" } : undefined;
}

/** The principals that an approval can continue, each as it was last set up. */
export function knownPrincipals({ tokens, grants }: SignInState): Principal[] {
  const all = [...grants.remembered().map(({ principal }) => principal), ...tokens.list()];
  return [...new Map(all.map((principal) => [foldName(principal.name), principal])).values()];
}

/**
 * What the owner chose for a client of this name last time, or else a name made from the client's. A made name is never
 * one in use, or a client could be offered another principal's tasks and sessions just by taking that principal's name.
 */
export function suggestChoice(state: SignInState, clientName: string): Choice {
  const earlier = state.grants.remembered().findLast((grant) => grant.clientName === clientName && !grant.tokenId);
  if (earlier !== undefined) return choiceOf(state, earlier.principal);
  const words = clientName.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ["client"];
  const stem = cutToLength(words.slice(0, 3).join("-"), LIMITS.nameCharacters / 2);
  const taken = new Set([OWNER, ...knownPrincipals(state)].map(({ name }) => foldName(name)));
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
  return choiceOf(state, { name, role: "builder" });
}

function choiceOf({ projects }: SignInState, principal: Principal): Choice {
  const roles = coverageOf(principal, projects.all()).map(({ entry, rights }) => [entry.name, rights.role] as const);
  return { name: principal.name, roles: new Map(roles), paths: new Map() };
}

const normalize = (glob: string): string => parsePath(escapesAsSets(glob), [], { isWindows: false }).join("/") || ".";

/** A known name continues that principal, in its own spelling and unless others are typed within its path limits. */
export function chosenPrincipal(state: SignInState, choice: Choice): Principal {
  const name = checkName(choice.name, "The name");
  if (foldName(name) === OWNER.name) {
    throw invalid("The name owner is taken.", "Choose another name.");
  }
  const known = knownPrincipals(state).find((principal) => foldName(principal.name) === foldName(name));
  const chosen = state.projects.all().flatMap((entry): [string, ProjectRights][] => {
    const role = OFFERED_ROLES.find((offered) => offered === choice.roles.get(entry.name));
    const paths =
      choice.paths.get(entry.name)?.map(normalize) ?? (known && rightsIn(known, entry, entry.isFirst)?.paths);
    return role === undefined ? [] : [[keyOf(entry), { role, ...(paths && { paths }) }]];
  });
  const [[, rights] = []] = chosen;
  if (rights === undefined) throw invalid("No role is chosen.", "Choose one.");
  return { name: known?.name ?? name, ...rights, projects: Object.fromEntries(chosen) };
}
