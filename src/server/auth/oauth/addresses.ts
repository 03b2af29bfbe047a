/** The one scope. What a client may do follows from the role that it was approved with. */
export const SCOPE = "mcp";

export const ROUTES = {
  authorization: "/oauth/authorize",
  token: "/oauth/token",
  registration: "/oauth/register",
  revocation: "/oauth/revoke",
  jwks: "/oauth/jwks",
} as const;

export const APPROVAL_ROUTE = "/oauth/approve";
export const RESOURCE_METADATA_ROUTE = "/.well-known/oauth-protected-resource";

/** The URL that users paste, and the audience of every access token. */
export function resourceOf(origin: string): string {
  return `${origin}/mcp`;
}

/** What clients send as `resource` when they mean this server. */
export function spellingsOfResource(origin: string): string[] {
  return [resourceOf(origin), `${resourceOf(origin)}/`, origin, `${origin}/`];
}
