import type { JWTVerifyGetKey } from "jose";
import { MINUTE, SECOND } from "../../../base/clock.js";
import { loadJose } from "../jwt.js";
import { isLoopbackUrl } from "../loopback.js";

const TIMEOUT_MS = 5 * SECOND;

/** Whether the address is HTTPS or loopback, so that nobody on the network can swap the keys that come from it. */
export function isSafeToTrust(address: string): boolean {
  return isLoopbackUrl(address) || (URL.canParse(address) && new URL(address).protocol === "https:");
}

/** Finds a provider's signing keys through its discovery document. They are fetched again when a new one shows up. */
export async function discoverKeys(issuer: string): Promise<JWTVerifyGetKey> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, "");
  const metadata =
    (await fetchMetadata(`${origin}${path}/.well-known/openid-configuration`)) ??
    (await fetchMetadata(`${origin}/.well-known/oauth-authorization-server${path}`));
  if (metadata === undefined) throw new Error(`${issuer} has no discovery document`);
  if (metadata.issuer !== issuer) throw new Error(`OIDC_ISSUER must be exactly ${JSON.stringify(metadata.issuer)}`);
  if (typeof metadata.jwks_uri !== "string" || !isSafeToTrust(metadata.jwks_uri)) {
    throw new Error("the discovery document has no jwks_uri that uses https");
  }
  const { createRemoteJWKSet } = await loadJose();
  return createRemoteJWKSet(new URL(metadata.jwks_uri), {
    timeoutDuration: TIMEOUT_MS,
    cooldownDuration: 30 * SECOND,
    cacheMaxAge: 10 * MINUTE,
  });
}

async function fetchMetadata(url: string): Promise<Record<string, unknown> | undefined> {
  const reply = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (reply.ok) return (await reply.json()) as Record<string, unknown>;
  await reply.body?.cancel();
  return undefined;
}
