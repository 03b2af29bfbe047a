import { timingSafeEqual } from "node:crypto";
import type { AdapterPayload, ClientMetadata } from "oidc-provider";
import { type Clock, DAY } from "../../../base/clock.js";
import { sha256 } from "../../../base/hash.js";
import { LIMITS } from "../../../base/limits.js";
import type { Store } from "../../../base/store/store.js";

/** A client that the operator lists in the configuration file. */
export interface ListedClient {
  readonly id: string;
  readonly name?: string;
  readonly secret?: string;
  readonly redirectUris: readonly string[];
}

/** Longer than a grant, so that a client which returns late is told to sign in again and not that it is unknown. */
const APPROVED_CLIENT_MS = (LIMITS.refreshTokenDays + 365) * DAY;

const USED_METADATA =
  /^(client_(id|id_issued_at|name|secret|secret_expires_at)|redirect_uris|jwks(_uri)?|token_endpoint_auth_\w+)$/;

/**
 * Cuts what a client says of itself down to what Baton uses. Real clients ask for scopes and grant types that no
 * server need have, and should not be turned away for that.
 */
export function normalizeMetadata(metadata: Record<string, unknown>): void {
  for (const name of Object.keys(metadata)) if (!USED_METADATA.test(name)) delete metadata[name];
  // Only a native client may use any loopback port, or a scheme such as cursor://. It may use https as well.
  metadata.application_type = "native";
  metadata.grant_types = ["authorization_code", "refresh_token"];
}

export function metadataOfListed({ id, name = id, secret, redirectUris }: ListedClient): ClientMetadata {
  return {
    client_id: id,
    client_name: name,
    redirect_uris: [...redirectUris],
    ...(secret === undefined ? { token_endpoint_auth_method: "none" } : { client_secret: sha256(secret) }),
  };
}

export function secretMatches(storedHash: string | undefined, secret: string): boolean {
  const hash = sha256(secret);
  return storedHash?.length === hash.length && timingSafeEqual(Buffer.from(storedHash), Buffer.from(hash));
}

/** Clients that registered themselves. Anyone may, so those that nobody approved are few and short-lived. */
export class RegisteredClients {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  add(id: string, metadata: AdapterPayload): void {
    const { store } = this;
    const now = this.clock.now();
    const stored = { ...metadata, client_secret: metadata.client_secret && sha256(metadata.client_secret) };
    store.transaction(() => {
      store.sql("DELETE FROM oauth_clients WHERE expires_at <= ?").run(now);
      store
        .sql("INSERT INTO oauth_clients (id, metadata, expires_at) VALUES (?, ?, ?)")
        .run(id, JSON.stringify(stored), now + LIMITS.unapprovedClientDays * DAY);
      store
        .sql(
          `DELETE FROM oauth_clients WHERE rowid IN
           (SELECT rowid FROM oauth_clients WHERE NOT approved ORDER BY rowid DESC LIMIT -1 OFFSET ?)`,
        )
        .run(LIMITS.unapprovedClients);
    });
  }

  find(id: string): AdapterPayload | undefined {
    const row = this.store
      .sql<{ metadata: string }>("SELECT metadata FROM oauth_clients WHERE id = ? AND expires_at > ?")
      .get(id, this.clock.now());
    return row && (JSON.parse(row.metadata) as AdapterPayload);
  }

  /** Keeps a client that was approved, or that used its approval. */
  keep(id: string): void {
    this.store
      .sql("UPDATE oauth_clients SET approved = 1, expires_at = ? WHERE id = ?")
      .run(this.clock.now() + APPROVED_CLIENT_MS, id);
  }
}
