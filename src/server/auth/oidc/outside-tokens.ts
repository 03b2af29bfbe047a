import type { JWTPayload, JWTVerifyGetKey } from "jose";
import type { Principal } from "../../../base/caller.js";
import { type Clock, isRecent, MINUTE, SECOND } from "../../../base/clock.js";
import { BatonError, messageOf } from "../../../base/errors.js";
import type { Log } from "../../../base/log.js";
import type { CredentialCheck, CredentialInfo, CredentialSource } from "../credentials.js";
import { loadJose, looksLikeJwt, VerifiedTokens } from "../jwt.js";
import { type ClaimRules, principalOf } from "./claims.js";
import { discoverKeys } from "./provider-keys.js";

export interface OutsideProvider extends ClaimRules {
  readonly issuer: string;
  readonly audience: string;
}

/** Only public-key signatures: with a shared secret, the provider's public key could be used to sign. */
const ALGORITHMS = "RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519".split(" ");
const CLOCK_TOLERANCE_SECONDS = 5;
/** A token is checked again this often, so that it ends soon after the provider withdraws its key. */
const RECHECK_MS = MINUTE;
/** Anyone can send a token, so a failure is logged, and a failed discovery repeated, no more often than this. */
const RETRY_MS = 5 * SECOND;

/** Checks the access tokens of an outside identity provider. */
export class OutsideTokens implements CredentialSource {
  private readonly principals: VerifiedTokens<Principal>;
  private keys: Promise<JWTVerifyGetKey> | undefined;
  private failedAt: number | undefined;
  private loggedAt = -Infinity;

  constructor(
    private readonly provider: OutsideProvider,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.principals = new VerifiedTokens(clock);
  }

  async verify(token: string): Promise<CredentialCheck> {
    const known = this.principals.get(token);
    if (known !== undefined || !looksLikeJwt(token)) return known;
    const claims = await this.claimsOf(token);
    if (claims === "lapsed") return claims;
    if (typeof claims?.sub !== "string" || claims.exp === undefined) return undefined;
    const principal = principalOf({ ...claims, sub: claims.sub }, this.provider);
    if (principal === undefined) {
      throw new BatonError(
        "FORBIDDEN",
        `The token is valid, but its claim "${this.provider.rolesClaim}" gives no role in this workspace.`,
        "Ask the owner for a role at the identity provider, or to check OIDC_ROLES and OIDC_ROLES_CLAIM.",
      );
    }
    this.principals.set(token, principal, Math.min(claims.exp * SECOND, this.clock.now() + RECHECK_MS));
    return principal;
  }

  /** The provider keeps the list of its users, and only it can revoke their tokens. */
  list(): CredentialInfo[] {
    return [];
  }

  revoke(): number {
    return 0;
  }

  private async claimsOf(token: string): Promise<JWTPayload | "lapsed" | undefined> {
    const { errors, jwtVerify } = await loadJose();
    try {
      const { payload } = await jwtVerify(token, (header, input) => this.keyFor(header, input), {
        issuer: this.provider.issuer,
        audience: this.provider.audience,
        algorithms: ALGORITHMS,
        requiredClaims: ["exp", "sub"],
        clockTolerance: CLOCK_TOLERANCE_SECONDS,
        currentDate: new Date(this.clock.now()),
      });
      return payload;
    } catch (error) {
      if (error instanceof BatonError) throw error;
      this.log.debug({ reason: messageOf(error) }, "An outside token was refused");
      return error instanceof errors.JWTExpired ? "lapsed" : undefined;
    }
  }

  /** A provider that is down is not the token's fault. A 401 would send every user to sign in again. */
  private readonly keyFor: JWTVerifyGetKey = async (header, input) => {
    const { errors } = await loadJose();
    try {
      const keys = await this.discovered();
      return await keys(header, input);
    } catch (cause) {
      if (cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys) throw cause;
      if (!isRecent(this.loggedAt, RETRY_MS, this.clock.now())) {
        this.loggedAt = this.clock.now();
        this.log.error({ err: cause }, "The keys of OIDC_ISSUER could not be fetched");
      }
      throw new BatonError(
        "UNAVAILABLE",
        "Baton cannot get the identity provider's keys.",
        "Try again shortly. The server's log has the cause.",
        { cause, retryable: true },
      );
    }
  };

  private discovered(): Promise<JWTVerifyGetKey> {
    if (this.failedAt !== undefined && !isRecent(this.failedAt, RETRY_MS, this.clock.now())) {
      this.keys = this.failedAt = undefined;
    }
    this.keys ??= discoverKeys(this.provider.issuer).catch((error: unknown) => {
      this.failedAt = this.clock.now();
      throw error;
    });
    return this.keys;
  }
}
