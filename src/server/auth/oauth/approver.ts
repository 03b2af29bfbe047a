import { cutToLength } from "../../../base/budget.js";
import { OWNER, type Principal, type Role } from "../../../base/caller.js";
import { invalid } from "../../../base/errors.js";
import { checkName, foldName } from "../../../base/identity.js";
import { LIMITS } from "../../../base/limits.js";
import type { SignInState } from "./state.js";

/** The owner's role is not among them: it adds the dashboard and tokens, which no client needs. */
export const OFFERED_ROLES = ["reader", "planner", "builder"] as const satisfies Role[];

export interface NameAndRole {
  readonly name: string;
  readonly role: string;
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
export function suggestChoice(state: SignInState, clientName: string): NameAndRole {
  const earlier = state.grants.remembered().findLast((grant) => grant.clientName === clientName && !grant.tokenId);
  if (earlier !== undefined) return earlier.principal;
  const words = clientName.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ["client"];
  const stem = cutToLength(words.slice(0, 3).join("-"), LIMITS.nameCharacters / 2);
  const taken = new Set([OWNER, ...knownPrincipals(state)].map(({ name }) => foldName(name)));
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
  return { name, role: "builder" };
}

/** A known name continues that principal, in its own spelling and within its path limits. */
export function chosenPrincipal(state: SignInState, choice: NameAndRole): Principal {
  const name = checkName(choice.name, "The name");
  const role = OFFERED_ROLES.find((offered) => offered === choice.role);
  if (role === undefined) throw invalid("No role is chosen.", "Choose one.");
  if (foldName(name) === OWNER.name) {
    throw invalid("The name owner is taken.", "Choose another name.");
  }
  const known = knownPrincipals(state).find((principal) => foldName(principal.name) === foldName(name));
  return { name: known?.name ?? name, role, ...(known?.paths && { paths: known.paths }) };
}
