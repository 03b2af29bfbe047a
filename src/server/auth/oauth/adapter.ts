import { type Adapter, type AdapterPayload, Provider } from "oidc-provider";
import { SCOPE, spellingsOfResource } from "./addresses.js";
import type { Grant } from "./grants.js";
import { Records } from "./records.js";
import { endGrant, type SignInState } from "./state.js";

const nothing = async (): Promise<undefined> => undefined;

const KEEPS_NOTHING: Adapter = {
  upsert: nothing,
  find: nothing,
  findByUid: nothing,
  findByUserCode: nothing,
  consume: nothing,
  destroy: nothing,
  // Records go with their grant.
  revokeByGrantId: nothing,
};

/** Where oidc-provider keeps each kind of its models. */
export function adapterFor(kind: string, issuer: string, state: SignInState): Adapter {
  const { store, clock, clients, grants } = state;
  // A browser is never remembered, so every sign-in needs its own approval.
  if (kind === "Session") return KEEPS_NOTHING;
  if (kind === "Client") {
    return {
      ...KEEPS_NOTHING,
      upsert: async (id, metadata) => clients.add(id, metadata),
      find: async (id) => clients.find(id),
    };
  }
  if (kind === "Grant") {
    return {
      ...KEEPS_NOTHING,
      async find(id) {
        const grant = grants.find(id);
        return grant?.issuer === issuer ? payloadOf(grant) : undefined;
      },
      destroy: async (id) => endGrant(state, id, Provider.ctx?.oidc.route === "revocation" ? "signed out" : "replayed"),
    };
  }
  const records = new Records(kind, store, clock);
  return {
    ...KEEPS_NOTHING,
    upsert: async (id, payload, seconds) => records.save(id, payload, seconds ?? 0),
    async find(id) {
      // Some clients repeat at each refresh the scope that they first asked for, which the provider would refuse. It
      // has no hook between reading the request and checking that, except this look-up.
      if (kind === "RefreshToken") delete Provider.ctx?.oidc.params?.scope;
      return records.find(id);
    },
    consume: async (id) => records.consume(id),
    destroy: async (id) => records.remove(id),
  };
}

function payloadOf(grant: Grant): AdapterPayload {
  return {
    jti: grant.id,
    accountId: grant.principal.name,
    clientId: grant.clientId,
    // Without the scope in both places, the provider asks for consent again and again.
    openid: { scope: SCOPE },
    resources: Object.fromEntries(spellingsOfResource(grant.issuer).map((resource) => [resource, SCOPE])),
  };
}
