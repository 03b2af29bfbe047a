import { type Principal, type ProjectRights, ROLES } from "../../../base/caller.js";
import { sha256, shortHash } from "../../../base/hash.js";
import { LIMITS } from "../../../base/limits.js";
import { FIRST_PROJECT } from "../../../base/project-rights.js";

type Claims = Readonly<Record<string, unknown>>;

/** What one value of the roles claim gives. */
export interface RoleRule extends ProjectRights {
  readonly value: string;
  /** A folded name, or `*`. Absent for the first project. */
  readonly project?: string | undefined;
}

export interface ClaimRules {
  readonly nameClaim: string;
  readonly rolesClaim: string;
  readonly roles: readonly RoleRule[];
}

/** Keeps an outside user from ever being taken for the owner or for a named token. */
export const OUTSIDE_PREFIX = "oidc:";

/** The principal with the highest role that the claims give in each project, if they give any. */
export function principalOf(claims: Claims & { readonly sub: string }, rules: ClaimRules): Principal | undefined {
  const values = valuesOf(claimAt(claims, rules.rolesClaim));
  const given = rules.roles.filter(({ value }) => values.includes(value)).toSorted((a, b) => rankOf(a) - rankOf(b));
  const highest = given.at(-1);
  if (highest === undefined) return undefined;
  const stated = claimAt(claims, rules.nameClaim);
  const name = nameFor(typeof stated === "string" && stated !== "" ? stated : claims.sub);
  if (given.every(({ project, paths }) => project === undefined && paths === undefined))
    return { name, role: highest.role };
  const projects = given.map(({ project = FIRST_PROJECT, role, paths }) => [project, { role, paths }] as const);
  return { name, role: highest.role, projects: Object.fromEntries(projects) };
}

/** Of two rules with one role, that without paths wins. */
const rankOf = ({ role, paths }: ProjectRights): number => 2 * ROLES.indexOf(role) + Number(paths === undefined);

/** A claim by its whole name, which may be a URL with dots in it, or else by a path such as `realm_access.roles`. */
function claimAt(claims: Claims, path: string): unknown {
  if (Object.hasOwn(claims, path)) return claims[path];
  return path.split(".").reduce<unknown>((parent, name) => (parent as Claims | null | undefined)?.[name], claims);
}

/** Providers give a list, or one string with spaces as in `scope`. */
function valuesOf(claim: unknown): string[] {
  if (typeof claim === "string") return claim.split(" ");
  return Array.isArray(claim) ? claim.filter((value) => typeof value === "string") : [];
}

/** A name that had to be changed to fit ends in a hash of the original, so that two users never come to share one. */
function nameFor(original: string): string {
  const plain = OUTSIDE_PREFIX + original.replaceAll(/[^\w.@+-]/g, "-");
  if (plain === OUTSIDE_PREFIX + original && plain.length <= LIMITS.nameCharacters) return plain;
  const suffix = `/${shortHash(sha256(original))}`;
  return plain.slice(0, LIMITS.nameCharacters - suffix.length) + suffix;
}
