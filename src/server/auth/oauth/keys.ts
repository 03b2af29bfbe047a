import { generateKeyPairSync, type JsonWebKey } from "node:crypto";
import { secretId } from "../../../base/ids.js";
import type { Store } from "../../../base/store/store.js";

export const SIGNING_ALGORITHM = "ES256";

/** The private key that signs access tokens. Every process of the workspace shares it, across restarts. */
export function signingKey(store: Store): JsonWebKey {
  const generate = (): string =>
    JSON.stringify(generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" }));
  return JSON.parse(store.ensureMetadata("oauth-signing-key", generate)) as JsonWebKey;
}

export function cookieKey(store: Store): string {
  return store.ensureMetadata("oauth-cookie-key", secretId);
}
