import { type Principal, type Role, ROLES } from "../../../base/caller.js";
import { sha256, shortHash } from "../../../base/hash.js";
import { LIMITS } from "../../../base/limits.js";

type Claims = Readonly<Record<string, unknown>>;

export interface ClaimRules {
  readonly nameClaim: string;
  readonly rolesClaim: string;
  /** From a value of the roles claim to the role that it gives. */
  readonly roles: ReadonlyMap<string, Role>;
}

/** Keeps an outside user from ever being taken for the owner or for a named token. */
const PREFIX = "oidc:";

/** The principal with the highest role that the claims give, if they give one. */
export function principalOf(claims: Claims & { readonly sub: string }, rules: ClaimRules): Principal | undefined {
  const given = valuesOf(claimAt(claims, rules.rolesClaim)).map((value) => rules.roles.get(value));
  const role = ROLES.findLast((candidate) => given.includes(candidate));
  const name = claimAt(claims, rules.nameClaim);
  return role && { name: nameFor(typeof name === "string" && name !== "" ? name : claims.sub), role };
}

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
  const plain = PREFIX + original.replaceAll(/[^\w.@+-]/g, "-");
  if (plain === PREFIX + original && plain.length <= LIMITS.nameCharacters) return plain;
  const suffix = `/${shortHash(sha256(original))}`;
  return plain.slice(0, LIMITS.nameCharacters - suffix.length) + suffix;
}
