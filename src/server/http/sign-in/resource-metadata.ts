import cors from "cors";
import { type Request, Router } from "express";
import { RESOURCE_METADATA_ROUTE, resourceOf } from "../../auth/oauth/addresses.js";
import type { Issuers } from "./issuers.js";

/** Where clients get their tokens, and what they should ask for there. */
export interface Authority {
  /** Absent when Baton is its own. */
  readonly issuer?: string;
  readonly scopes: readonly string[];
}

/** RFC 9728: the first document that a client reads after a 401. */
export function resourceMetadata(issuers: Issuers, { issuer, scopes }: Authority): Router {
  const paths = [`${RESOURCE_METADATA_ROUTE}/mcp`, RESOURCE_METADATA_ROUTE];
  const anyOrigin = cors({ methods: ["GET"] });
  return Router()
    .options(paths, anyOrigin)
    .get(paths, anyOrigin, (request, response) => {
      const origin = issuers.of(request);
      response.json({
        resource: resourceOf(origin),
        resource_name: "Baton",
        authorization_servers: [issuer ?? origin],
        bearer_methods_supported: ["header"],
        ...(scopes.length > 0 && { scopes_supported: scopes }),
      });
    });
}

export function challengeFor(issuers: Issuers, { scopes }: Authority): (request: Request) => Record<string, string> {
  return (request) => ({
    resource_metadata: `${issuers.of(request)}${RESOURCE_METADATA_ROUTE}/mcp`,
    ...(scopes.length > 0 && { scope: scopes.join(" ") }),
  });
}
