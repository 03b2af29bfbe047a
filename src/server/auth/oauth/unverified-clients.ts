import { LRUCache } from "lru-cache";
import Provider, { type Client, type ClientMetadata, errors } from "oidc-provider";
import { MINUTE } from "../../../base/clock.js";
import { isLoopbackUrl } from "../loopback.js";

/** One sign-in looks its client up many times, and each fetch may have to time out. */
const RETRY_MS = MINUTE;

/** Whether the provider says that a metadata document could not be fetched, as opposed to being wrong. */
export function isFetchFailure(description: string | undefined): boolean {
  return description === "client_id metadata document fetch failed";
}

/**
 * Lets a client on this machine sign in when its metadata document cannot be fetched. It gets what it could have got by
 * registering, and less: no name of its choice, and only loopback redirects. Grants made at another address are not
 * valid at this one, so no hosted client's tokens can be redeemed this way.
 */
export function admitUnverifiedClients(provider: Provider): void {
  if (!isLoopbackUrl(provider.issuer)) return;
  const find = provider.Client.find.bind(provider.Client);
  const unverified = new LRUCache<string, Client>({ max: 100, ttl: RETRY_MS });

  provider.Client.find = async (id) => {
    const redirect = Provider.ctx?.oidc?.params?.redirect_uri;
    if (redirect !== undefined && !isLoopbackUrl(redirect)) return find(id);
    try {
      return unverified.get(id) ?? (await find(id));
    } catch (error) {
      if (!(error instanceof errors.InvalidClient && isFetchFailure(error.error_description))) throw error;
      const client = unverifiedClient(provider, id);
      unverified.set(id, client);
      return client;
    }
  };
}

function unverifiedClient(provider: Provider, id: string): Client {
  const { host, pathname } = new URL(id);
  // The library's types leave the constructor out.
  const ProviderClient = provider.Client as new (metadata: ClientMetadata) => Client;
  const client = new ProviderClient({
    client_id: id,
    client_name: `Unverified: ${host}${pathname}`,
    redirect_uris: ["http://127.0.0.1/callback"],
    token_endpoint_auth_method: "none",
  });
  return Object.assign(client, { redirectUriAllowed: isLoopbackUrl });
}
