import { promisify } from "node:util";
import express, { type Request, type RequestHandler, type Response } from "express";
import { LRUCache } from "lru-cache";
import type { KoaContextWithOIDC, Provider } from "oidc-provider";
import { LIMITS } from "../../../base/limits.js";
import { APPROVAL_ROUTE, ROUTES } from "../../auth/oauth/addresses.js";
import { createProvider } from "../../auth/oauth/provider.js";
import type { SignInState } from "../../auth/oauth/state.js";
import { Approval } from "./approval.js";
import { DoubleClicks } from "./double-click.js";
import type { Issuers } from "./issuers.js";
import { PAGE_HEADERS } from "./layout.js";
import { failurePage, refusalPage } from "./pages.js";

/** There is one for each address in use, and a caller can vary the port in the Host header. */
const MOST_PROVIDERS = 8;
/** The approval page has two fields for each project. */
const FORM_BYTES = LIMITS.clientMetadataBytes + LIMITS.projects * 256;
const readForm = promisify(express.urlencoded({ extended: false, limit: FORM_BYTES }));

/** Hands each request to the approval page, or to the provider of the address that it came to. */
export function authorizationServer(state: SignInState, issuers: Issuers, onAsked: () => void): RequestHandler {
  const approval = new Approval(state, onAsked);
  const doubleClicks = new DoubleClicks();
  const providers = new LRUCache<string, Provider>({
    max: MOST_PROVIDERS,
    memoMethod: (issuer) => createProvider(issuer, state, refusalPage).on("server_error", markLogged),
  });

  return async (request, response) => {
    const provider = providers.memo(issuers.of(request));
    pinAddress(request, provider.issuer);
    response.set(PAGE_HEADERS);
    const { uid } = request.params;
    if (typeof uid === "string") {
      const isApproval = request.path.startsWith(APPROVAL_ROUTE);
      if (isApproval) await readForm(request, response);
      const serve = (): Promise<void> =>
        isApproval ? approval.serve(provider, request, response) : provider.callback()(request, response);
      return doubleClicks.handle(uid, provider, request, response, serve);
    }
    if (request.path === ROUTES.authorization && request.url.length > LIMITS.clientMetadataBytes) {
      return void response.status(414).send(failurePage("The client's request is too long."));
    }
    await provider.callback()(request, response);
  };
}

/** The provider logs its own failures. */
function markLogged({ res }: KoaContextWithOIDC): void {
  (res as Response).locals.isLogged = true;
}

/** The provider builds its URLs from these headers, and would believe whatever a caller put in them. */
function pinAddress(request: Request, issuer: string): void {
  const { protocol, host } = new URL(issuer);
  Object.assign(request.headers, {
    "x-forwarded-proto": protocol.slice(0, -1),
    "x-forwarded-host": host,
    "x-forwarded-for": request.ip,
  });
  // A request line may hold a whole URL, whose host would come before the headers.
  request.url = request.originalUrl = request.url.replace(/^\w+:\/\/[^/]*/, "");
}
