import type { EventRecorder } from "../../../base/audit-event.js";
import type { Clock } from "../../../base/clock.js";
import { foldName } from "../../../base/identity.js";
import type { Log } from "../../../base/log.js";
import { type ProjectDirectory, rightsByProject } from "../../../base/project-rights.js";
import type { Store } from "../../../base/store/store.js";
import type { CredentialSource } from "../credentials.js";
import type { Tokens } from "../tokens.js";
import { AccessTokens } from "./access-tokens.js";
import { type ListedClient, RegisteredClients } from "./clients.js";
import { Grants } from "./grants.js";
import { PairingCodes } from "./pairing-codes.js";

export interface SignInParts {
  readonly settings: {
    readonly metadataDocuments: boolean;
    readonly config: { readonly oauthClients: readonly ListedClient[] };
  };
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
  readonly audit: EventRecorder;
  readonly projects: ProjectDirectory;
}

/** The stored state of OAuth. None of it loads oidc-provider, which only the sign-in routes need. */
export interface SignInState extends SignInParts {
  readonly tokens: Tokens;
  readonly clients: RegisteredClients;
  readonly grants: Grants;
  readonly accessTokens: AccessTokens;
  readonly pairingCodes: PairingCodes;
}

export function openSignInState(parts: SignInParts, tokens: Tokens): SignInState {
  const { store, clock } = parts;
  const clients = new RegisteredClients(store, clock);
  const grants = new Grants(store, clock, clients, (id) => tokens.holderOf(id));
  const accessTokens = new AccessTokens(store, clock, grants);
  return { ...parts, tokens, clients, grants, accessTokens, pairingCodes: new PairingCodes(store, clock) };
}

/** @param isServedAt Whether Baton still has an address. A token issued for a former address has the wrong audience. */
export function grantsAsCredentials(
  { grants, accessTokens }: SignInState,
  isServedAt: (issuer: string) => boolean,
): CredentialSource {
  return {
    async verify(secret) {
      const grant = await accessTokens.grantOf(secret);
      if (typeof grant !== "object") return grant;
      // The grant decides, and not the access token, which a refresh replaces.
      return isServedAt(grant.issuer)
        ? { ...grant.principal, latest: () => grants.find(grant.id)?.principal }
        : "lapsed";
    },
    list: () =>
      grants.live().map(({ principal, clientName, createdAt, expiresAt }) => ({
        ...principal,
        kind: "grant",
        client: clientName,
        created: createdAt,
        expires: expiresAt,
      })),
    revoke(name) {
      const named = grants.live().filter(({ principal }) => foldName(principal.name) === foldName(name));
      for (const { id } of named) grants.end(id);
      return named.length;
    },
    // Lapsed ones too, since the next approval is offered their rights. One that a token approved follows that token.
    changeRights: (name, change) =>
      grants
        .remembered()
        .filter(({ principal, tokenId }) => tokenId === undefined && foldName(principal.name) === foldName(name))
        .map(({ id, principal }) => {
          const projects = change(rightsByProject(principal));
          grants.setRights(id, projects);
          return projects;
        }),
  };
}

/** Ends a grant that the owner did not revoke: its client gave it up, or a code or refresh token of it came twice. */
export function endGrant({ grants, audit }: SignInState, id: string, reason: "signed out" | "replayed"): void {
  const grant = grants.find(id);
  if (grant === undefined) return;
  grants.end(id);
  audit.noteEvent({ event: "grant_ended", name: grant.principal.name, client: grant.clientName, reason });
}
