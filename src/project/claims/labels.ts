import { type Caller, hasRole, OWNER } from "../../base/caller.js";
import { foldName } from "../../base/identity.js";

const ANYONE = /^(everyone|anyone|all|any)$/i;

/** `builder` from `builder-2`. */
function familyOf(label: string): string {
  return label.replace(/(?<=.)[-_ ]\d{1,6}$/, "");
}

/** What the labels that Baton makes for a caller start with. The owner's token is every agent's at first. */
export function labelStem({ agent, principal }: Caller): string {
  return familyOf(agent ?? (principal.name === OWNER.name ? "builder" : principal.name));
}

/** Tells whether an assignee or a directive's address means this caller. */
export function addressee(caller: Caller): (name: string | null) => boolean {
  const { agent, principal } = caller;
  const stem = labelStem(caller);
  // A label that only repeats the principal says nothing of the agent's job, so then the role does.
  const jobs = agent === undefined || stem === familyOf(principal.name) ? [principal.role] : [];
  if (jobs.length > 0 && hasRole(principal, "builder")) jobs.push("builder");
  const names = new Set([agent ?? stem, stem, principal.name, ...jobs].map(foldName));
  return (name) => {
    if (name === null || ANYONE.test(name)) return true;
    // As in "Agent 2 (Builder)" and "@builder".
    return name.split(/[(),]/).some((part) => names.has(foldName(part.trim().replace(/^@/, ""))));
  };
}
