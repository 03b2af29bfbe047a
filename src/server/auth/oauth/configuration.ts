import { type Configuration, errors, Provider } from "oidc-provider";
import { DAY, HOUR, MINUTE, SECOND } from "../../../base/clock.js";
import { messageOf } from "../../../base/errors.js";
import { secretId } from "../../../base/ids.js";
import { LIMITS } from "../../../base/limits.js";
import { RateLimiter } from "../rate-limiter.js";
import { SIGNING_ALGORITHM, signingKey } from "./access-tokens.js";
import { adapterFor } from "./adapter.js";
import { APPROVAL_ROUTE, resourceOf, ROUTES, SCOPE, spellingsOfResource } from "./addresses.js";
import { metadataOfListed, normalizeMetadata } from "./clients.js";
import { fetchPublic } from "./public-fetch.js";
import type { SignInState } from "./state.js";

const OFF = { enabled: false };
const APPROVAL_SECONDS = (LIMITS.approvalMinutes * MINUTE) / SECOND;
const REFRESH_SECONDS = (LIMITS.refreshTokenDays * DAY) / SECOND;

/** oidc-provider, narrowed to OAuth 2.1 with one resource and one scope. */
export function configurationFor(issuer: string, state: SignInState): Configuration {
  const { settings, store, clock } = state;
  return {
    adapter: (kind) => adapterFor(kind, issuer, state),
    routes: ROUTES,
    jwks: { keys: [{ ...signingKey(store), alg: SIGNING_ALGORITHM, use: "sig" }] },
    cookies: {
      keys: [store.ensureMetadata("oauth-cookie-key", secretId)],
      names: { interaction: "baton_approval", resume: "baton_resume", session: "baton_unused" },
    },
    features: featuresFor(issuer, state),

    clients: settings.config.oauthClients.map(metadataOfListed),
    // client_secret_jwt needs the secret itself, and only its hash is kept.
    clientAuthMethods: ["none", "client_secret_basic", "client_secret_post", "private_key_jwt"],
    clientDefaults: { id_token_signed_response_alg: SIGNING_ALGORITHM },
    extraClientMetadata: {
      properties: ["application_type"],
      validator(_context, _name, _value, metadata) {
        normalizeMetadata(metadata);
        if (Buffer.byteLength(JSON.stringify(metadata)) <= LIMITS.clientMetadataBytes) return;
        throw new errors.InvalidClientMetadata(`client metadata must fit in ${LIMITS.clientMetadataBytes} bytes`);
      },
    },
    // The origin of a browser is judged before a request gets here.
    clientBasedCORS: () => true,
    fetchResponseBodyLimits: { "client_id metadata document": LIMITS.clientMetadataBytes },
    fetch: guardedFetch(state),

    responseTypes: ["code"],
    scopes: [SCOPE],
    pkce: { required: () => true },
    interactions: { url: (_context, { uid }) => `${APPROVAL_ROUTE}/${uid}` },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    async loadExistingGrant({ oidc }) {
      const justApproved = oidc.result?.consent?.grantId;
      return justApproved === undefined ? undefined : oidc.provider.Grant.find(justApproved);
    },

    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    formats: {
      customizers: {
        jwt(_context, token, jwt) {
          const now = Math.floor(clock.now() / SECOND);
          const grantId = "grantId" in token ? token.grantId : undefined;
          Object.assign(jwt.payload, { grant_id: grantId, iat: now, exp: now + LIMITS.accessTokenSeconds });
        },
      },
    },
    // For each one left out, the provider would print a notice on standard output.
    ttl: {
      AccessToken: LIMITS.accessTokenSeconds,
      AuthorizationCode: MINUTE / SECOND,
      Grant: REFRESH_SECONDS,
      IdToken: LIMITS.accessTokenSeconds,
      Interaction: APPROVAL_SECONDS,
      RefreshToken: REFRESH_SECONDS,
      Session: APPROVAL_SECONDS,
    },
  };
}

function featuresFor(issuer: string, { settings }: SignInState): Configuration["features"] {
  const resource = resourceOf(issuer);
  return {
    devInteractions: OFF,
    dPoP: OFF,
    pushedAuthorizationRequests: OFF,
    rpInitiatedLogout: OFF,
    userinfo: OFF,
    registration: { enabled: true, issueRegistrationAccessToken: false },
    clientIdMetadataDocument: {
      enabled: settings.metadataDocuments,
      ack: "draft-03",
      cacheDuration: { min: HOUR / SECOND, max: DAY / SECOND },
    },
    revocation: { enabled: true, allowedPolicy: (_context, client, token) => token.clientId === client.clientId },
    resourceIndicators: {
      enabled: true,
      defaultResource: () => resource,
      useGrantedResource: () => true,
      getResourceServerInfo(_context, asked) {
        if (!spellingsOfResource(issuer).includes(asked)) {
          throw new errors.InvalidTarget(`this server issues tokens only for ${resource}`);
        }
        return { scope: SCOPE, audience: resource, accessTokenFormat: "jwt" };
      },
    },
  };
}

/** Anyone can name a document for Baton to fetch, so each caller may name only so many. */
function guardedFetch({ clock, log }: SignInState): Configuration["fetch"] {
  const fetches = new RateLimiter(clock, LIMITS.signInStartsPerMinute);
  return async (input, options) => {
    const url = new URL(input instanceof Request ? input.url : input);
    if (fetches.take(Provider.ctx?.ip ?? "") > 0) throw new Error("too many documents were asked for");
    return fetchPublic(url, options?.signal ?? undefined).catch((error: unknown) => {
      log.warn({ host: url.host, reason: messageOf(error) }, "A client's metadata could not be fetched");
      throw error;
    });
  };
}
