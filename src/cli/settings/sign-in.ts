import * as z from "zod";
import { ROLES } from "../../base/caller.js";
import { foldName } from "../../base/identity.js";
import type { RoleRule } from "../../server/auth/oidc/claims.js";
import { isSafeToTrust } from "../../server/auth/oidc/provider-keys.js";
import { boolean, listOf, oneOf, text } from "./setting.js";
import { globs } from "./workspace.js";

/** Kept as written: a token's `iss` must match to the letter, and providers differ on the final slash. */
function issuer(value: string): string {
  if (isSafeToTrust(value) && !/[?#]/.test(value)) return value;
  throw new Error("must be the provider's https address, such as https://login.example.com/realms/team");
}

/** Of two rules for one value and project, the later holds. */
function roleRules(list: string): RoleRule[] {
  const rule = (item: string): [key: string, RoleRule] => {
    const [, value, given = "", name, glob] = /^(.+?)\s*=\s*([^=@:]*?)(?:@([^=:]+))?(?::([^=]+))?$/.exec(item) ?? [];
    if (value === undefined)
      throw new Error("must list pairs of a claim's value and a role, such as developers=builder");
    const role = oneOf(ROLES)(given);
    if (role === "owner" && glob !== undefined) throw new Error("cannot narrow an owner to paths");
    const project = name && foldName(name.normalize("NFC"));
    return [
      JSON.stringify([value, project]),
      { value, role, project, paths: glob === undefined ? undefined : globs(glob) },
    ];
  };
  return [...new Map(listOf(rule)(list)).values()];
}

export const SIGN_IN_SETTINGS = {
  tunnelToken: {
    variable: "TUNNEL_TOKEN",
    about: "The token of a named Cloudflare tunnel, for `--tunnel`. Needs PUBLIC_URL.",
    parse: text,
    secret: true,
  },
  tunnelProtocol: {
    variable: "TUNNEL_PROTOCOL",
    about: "How cloudflared reaches Cloudflare: http2, quic or auto. quic needs outgoing UDP.",
    parse: oneOf(["http2", "quic", "auto"]),
    fallback: "http2",
  },
  metadataDocuments: {
    variable: "OAUTH_METADATA_DOCUMENTS",
    about: "Let clients name a metadata document for Baton to fetch. When false, they register instead.",
    parse: boolean,
    fallback: "true",
  },
  oidcIssuer: {
    variable: "OIDC_ISSUER",
    about: "An outside identity provider, whose tokens are accepted in place of Baton's own sign-in.",
    parse: issuer,
  },
  oidcAudience: {
    variable: "OIDC_AUDIENCE",
    about: "The audience that its tokens must name. By default PUBLIC_URL with /mcp.",
    parse: text,
  },
  oidcRolesClaim: {
    variable: "OIDC_ROLES_CLAIM",
    about: "The claim that holds a user's roles or groups. Dots lead into nested claims.",
    parse: text,
    fallback: "roles",
  },
  oidcRoles: {
    variable: "OIDC_ROLES",
    about:
      "Which value of that claim gives which role: in the first project, or as in web-team=builder@web, writers=planner@web:docs/** and staff=reader@*.",
    parse: roleRules,
    fallback: "baton-reader=reader,baton-planner=planner,baton-builder=builder",
  },
  oidcNameClaim: {
    variable: "OIDC_NAME_CLAIM",
    about: "The claim that names a user. It must be one that users cannot choose.",
    parse: text,
    fallback: "sub",
  },
  oidcScopes: {
    variable: "OIDC_SCOPES",
    about: "The scopes that clients should ask the provider for.",
    parse: scopes,
    fallback: "",
  },
} as const;

function scopes(value: string): string[] {
  if (/["\\]|[^ -~]/.test(value)) throw new Error("must list scopes in ASCII, with no quotes or backslashes");
  return value.split(/[ ,]+/).filter((scope) => scope !== "");
}

const redirectUri = z
  .string()
  .refine(
    (uri) => URL.canParse(uri) && !uri.includes("#") && (!/^http:/i.test(uri) || isSafeToTrust(uri)),
    "must be an https, loopback or app address with no fragment",
  );

const listedClient = z.strictObject({
  id: z.string().regex(/^[!-~]+$/, "must be ASCII with no spaces"),
  name: z.string().min(1).optional(),
  secret: z
    .string()
    .regex(/^[!-~]{16,}$/, "must be at least 16 ASCII characters with no spaces")
    .optional(),
  redirectUris: z.array(redirectUri).min(1),
});

export const SIGN_IN_CONFIG = {
  oauthClients: z
    .array(listedClient)
    .refine((clients) => new Set(clients.map(({ id }) => id)).size === clients.length, "each id may appear only once")
    .default([]),
};
