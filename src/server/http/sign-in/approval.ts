import { type Request, type Response } from "express";
import { type Client, errors, type Interaction, type InteractionResults, type Provider } from "oidc-provider";
import { cutToLength } from "../../../base/budget.js";
import type { Principal } from "../../../base/caller.js";
import { BatonError } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import { LIMITS } from "../../../base/limits.js";
import {
  type Approver,
  type Choice,
  chosenPrincipal,
  identifyApprover,
  knownPrincipals,
  suggestChoice,
} from "../../auth/oauth/approver.js";
import type { SignInState } from "../../auth/oauth/state.js";
import { RateLimiter } from "../../auth/rate-limiter.js";
import { type AccessRequest, choiceIn, choicePage, EXPIRED_PAGE, failurePage, proofPage } from "./pages.js";

const WRONG_PROOF = "That code or token is wrong, used or expired.";

/** One request for approval, as this browser holds it. */
interface PendingApproval {
  readonly issuer: string;
  readonly interaction: Interaction;
  readonly clientId: string;
  readonly access: AccessRequest;
  readonly address: string | undefined;
}

type PageOrRedirect = { readonly status: number; readonly page: string } | { readonly goTo: string };

/** The approval page: first the proof of who approves, and then, for the owner, the choice of a name and role. */
export class Approval {
  private readonly guesses: RateLimiter;

  constructor(
    private readonly state: SignInState,
    private readonly onAsked: () => void,
  ) {
    this.guesses = new RateLimiter(state.clock, LIMITS.approvalAttemptsPerMinute);
  }

  async serve(provider: Provider, request: Request, response: Response): Promise<void> {
    const pending = await this.pendingOf(provider, request, response);
    const reply = pending === undefined ? { status: 400, page: EXPIRED_PAGE } : await this.replyTo(request, pending);
    // 307 would post the form, with its secret, on to the next address.
    if ("goTo" in reply) response.redirect(303, reply.goTo);
    else response.status(reply.status).send(reply.page);
  }

  /** The cookie ties a request to the browser that began it, so a link to this page is of no use in another. */
  private async pendingOf(
    provider: Provider,
    request: Request,
    response: Response,
  ): Promise<PendingApproval | undefined> {
    try {
      const interaction = await provider.interactionDetails(request, response);
      const client = await provider.Client.find(String(interaction.params.client_id));
      if (client === undefined || interaction.uid !== request.params.uid) return undefined;
      const redirectUri = String(interaction.params.redirect_uri);
      // The request may have begun while the client's document could not be fetched, which then vouches for nothing.
      if (!client.redirectUriAllowed(redirectUri)) return undefined;
      const access = {
        clientName: nameOf(client),
        vouchedBy: this.voucherOf(client),
        redirectUri,
        formToken: sha256(interaction.cid),
      };
      return { issuer: provider.issuer, interaction, clientId: client.clientId, access, address: request.ip };
    } catch (error) {
      if (error instanceof errors.OIDCProviderError) return undefined;
      throw error;
    }
  }

  private voucherOf(client: Client): string | undefined {
    const { oauthClients } = this.state.settings.config;
    if (oauthClients.some(({ id }) => id === client.clientId)) return "this server's configuration";
    return "clientIdMetadataDocument" in client ? new URL(client.clientId).host : undefined;
  }

  private async replyTo(request: Request, pending: PendingApproval): Promise<PageOrRedirect> {
    const { interaction, access } = pending;
    const { result } = interaction;
    // A second click on Approve must lead where the first did.
    if (result?.login !== undefined || result?.error !== undefined) return { goTo: interaction.returnTo };
    if (request.method !== "POST") return this.show(pending);

    const form = (request.body ?? {}) as Record<string, unknown>;
    const field = (name: string): string => (typeof form[name] === "string" ? form[name] : "");
    const { origin = pending.issuer } = request.headers;
    // A proxy that adds "Referrer-Policy: no-referrer" makes the origin null. The form's token still stops a forged post.
    if (![pending.issuer, "null"].includes(origin) || sha256(field("formToken")) !== sha256(access.formToken)) {
      return { status: 403, page: failurePage("This form was not sent from Baton's own page.") };
    }
    if (field("deny") !== "") return finish(interaction, { error: "access_denied" });
    const owner = this.ownerAt(interaction);
    if (owner === undefined) return this.checkProof(pending, field("secret"), request);
    // The first form once more, after a double click or the Back button.
    if (form.name === undefined) return { goTo: request.path };
    return this.checkChoice(pending, owner, choiceIn(field, this.state.projects.all()));
  }

  /** The owner's proof from the first page, unless the owner's token has been replaced since. */
  private ownerAt({ result }: Interaction): Approver | undefined {
    const owner = result?.owner as Approver | undefined;
    return owner?.tokenId === this.state.tokens.ownerId() ? owner : undefined;
  }

  private show({ interaction, access }: PendingApproval): PageOrRedirect {
    if (this.ownerAt(interaction) !== undefined) {
      const choice = suggestChoice(this.state, access.clientName);
      return { status: 200, page: choicePage(access, choice, this.state.projects.all(), knownPrincipals(this.state)) };
    }
    this.onAsked();
    return { status: 200, page: proofPage(access) };
  }

  private async checkProof(
    pending: PendingApproval,
    secret: string,
    { ip = "", path, res }: Request,
  ): Promise<PageOrRedirect> {
    const { interaction, access } = pending;
    const wait = this.guesses.take(ip);
    if (wait > 0) return { status: 429, page: proofPage(access, `Too many attempts. Try again in ${wait} seconds.`) };
    const approver = identifyApprover(this.state, secret);
    if (approver === undefined) {
      this.state.log.warn({ address: ip }, "A wrong code or token was given on the approval page");
      if (res !== undefined) res.locals.isLogged = true;
      this.onAsked();
      return { status: 403, page: proofPage(access, WRONG_PROOF) };
    }
    // Only wrong attempts count.
    this.guesses.take(ip, -1);
    if (approver.tokenId !== this.state.tokens.ownerId()) return this.grant(pending, approver);
    interaction.result = { owner: approver };
    await interaction.persist();
    return { goTo: path };
  }

  private async checkChoice(pending: PendingApproval, owner: Approver, choice: Choice): Promise<PageOrRedirect> {
    const { access } = pending;
    const askAgain = (shown: Choice, problem: string): PageOrRedirect => ({
      status: 400,
      page: choicePage(access, shown, this.state.projects.all(), knownPrincipals(this.state), problem),
    });
    // The token is still on the clipboard from the page before, and a name goes into logs and commits.
    if (this.state.tokens.appearsIn(choice.name)) {
      const problem = "That is a token, which must stay secret. Give a name that others may see.";
      return askAgain({ ...choice, name: suggestChoice(this.state, access.clientName).name }, problem);
    }
    try {
      return await this.grant(pending, owner, chosenPrincipal(this.state, choice));
    } catch (error) {
      if (!(error instanceof BatonError)) throw error;
      return askAgain(choice, `${error.message} ${error.suggestion}`);
    }
  }

  /** @param chosen Whom the owner lets the client be. Without it, the client gets the rights of the approver's token. */
  private async grant(
    pending: PendingApproval,
    { tokenId, proof }: Approver,
    chosen?: Principal,
  ): Promise<PageOrRedirect> {
    const { issuer, interaction, clientId, access, address } = pending;
    const { store, tokens, grants, audit, log } = this.state;
    const { clientName: client, redirectUri } = access;
    // One transaction, so that no grant slips in behind another process that replaces the token.
    const made = store.transaction(() => {
      const holder = tokens.holderOf(tokenId);
      if (holder === undefined) return undefined;
      const principal = chosen ?? holder;
      const grant = { issuer, clientId, clientName: client, principal, tokenId: chosen ? undefined : tokenId };
      const grantId = grants.create(grant);
      return { grantId, principal: grants.find(grantId)?.principal ?? principal, by: holder.name };
    });
    if (made === undefined) return { status: 403, page: proofPage(access, WRONG_PROOF) };

    const { grantId, principal, by } = made;
    const { name, role, paths, projects } = principal;
    const redirect = redirectUri.replace(/\?.*/s, "").slice(0, 200);
    audit.noteEvent({ event: "client_approved", name, role, paths, projects, client, redirect, by, proof, address });
    log.info({ client, name, role }, "Client approved");
    return finish(interaction, { login: { accountId: name, remember: false }, consent: { grantId } });
  }
}

async function finish(interaction: Interaction, result: InteractionResults): Promise<PageOrRedirect> {
  interaction.result = result;
  await interaction.persist();
  return { goTo: interaction.returnTo };
}

/** One short line with nothing hidden in it, since it goes on the page and into `baton token list`. */
function nameOf({ clientName = "" }: Client): string {
  const plain = clientName.replaceAll(/[\p{C}\s]+/gu, " ").trim();
  return cutToLength(plain, LIMITS.nameCharacters) || "Unnamed client";
}
