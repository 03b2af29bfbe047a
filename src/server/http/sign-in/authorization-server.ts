import type { Request, RequestHandler } from "express";
import type { Provider } from "oidc-provider";
import { LIMITS } from "../../../base/limits.js";
import { APPROVAL_ROUTE, ROUTES } from "../../auth/oauth/addresses.js";
import { createProvider } from "../../auth/oauth/provider.js";
import type { SignInState } from "../../auth/oauth/state.js";
import { Approval } from "./approval.js";
import type { Issuers } from "./issuers.js";
import { PAGE_HEADERS } from "./layout.js";
import { failurePage, refusalPage } from "./pages.js";

/** There is one for each address in use, and a caller can vary the port in the Host header. */
const MOST_PROVIDERS = 8;

/** Hands each request to the approval page, or to the provider of the address that it came to. */
export function authorizationServer(state: SignInState, issuers: Issuers, onAsked: () => void): RequestHandler {
  const approval = new Approval(state, onAsked);
  const providers = new Map<string, Provider>();

  function providerFor(issuer: string): Provider {
    const provider = providers.get(issuer) ?? createProvider(issuer, state, refusalPage);
    const [oldest] = providers.set(issuer, provider).keys();
    if (oldest !== undefined && providers.size > MOST_PROVIDERS) providers.delete(oldest);
    return provider;
  }

  return async (request, response) => {
    const provider = providerFor(issuers.of(request));
    pinAddress(request, provider.issuer);
    response.set(PAGE_HEADERS);
    if (request.path.startsWith(APPROVAL_ROUTE)) return approval.serve(provider, request, response);
    if (request.path === ROUTES.authorization && request.url.length > LIMITS.clientMetadataBytes) {
      return void response.status(414).send(failurePage("The client's request is too long."));
    }
    await provider.callback()(request, response);
  };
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
