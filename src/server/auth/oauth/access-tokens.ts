import { createPublicKey, generateKeyPairSync, type JsonWebKey, type KeyObject } from "node:crypto";
import { type Clock, isUnexpired, SECOND } from "../../../base/clock.js";
import { LIMITS } from "../../../base/limits.js";
import type { Store } from "../../../base/store/store.js";
import { loadJose, looksLikeJwt, VerifiedTokens } from "../jwt.js";
import { resourceOf } from "./addresses.js";
import type { Grant, Grants } from "./grants.js";

export const SIGNING_ALGORITHM = "ES256";

/** The private key that signs access tokens. Every process of the workspace shares it, across restarts. */
export function signingKey(store: Store): JsonWebKey {
  const generate = (): string =>
    JSON.stringify(generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" }));
  return JSON.parse(store.ensureMetadata("oauth-signing-key", generate)) as JsonWebKey;
}

/** Checks the access tokens that Baton issued. The signature is checked once, and the grant at every use. */
export class AccessTokens {
  private readonly grantIds: VerifiedTokens<string>;
  private publicKey: KeyObject | undefined;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly grants: Grants,
  ) {
    this.grantIds = new VerifiedTokens(clock);
  }

  async grantOf(token: string): Promise<Grant | "lapsed" | undefined> {
    const grantId = this.grantIds.get(token);
    if (grantId !== undefined) return this.grants.find(grantId) ?? "lapsed";
    return looksLikeJwt(token) ? this.verify(token) : undefined;
  }

  private async verify(token: string): Promise<Grant | "lapsed" | undefined> {
    const { errors, jwtVerify } = await loadJose();
    this.publicKey ??= createPublicKey({ key: signingKey(this.store), format: "jwk" });
    const checks = { algorithms: [SIGNING_ALGORITHM], typ: "at+jwt", currentDate: new Date(this.clock.now()) };
    const claims = await jwtVerify(token, this.publicKey, checks).then(
      ({ payload }) => payload,
      (error: unknown) => (error instanceof errors.JWTExpired ? "lapsed" : undefined),
    );
    if (typeof claims !== "object") return claims;
    if (typeof claims.grant_id !== "string" || claims.exp === undefined) return undefined;
    if (!isUnexpired(claims.exp * SECOND, LIMITS.accessTokenSeconds * SECOND, this.clock.now())) return "lapsed";
    const grant = this.grants.find(claims.grant_id);
    if (grant === undefined) return "lapsed";
    if (claims.iss !== grant.issuer || claims.aud !== resourceOf(grant.issuer)) return undefined;
    this.grantIds.set(token, grant.id, claims.exp * SECOND);
    return grant;
  }
}
