import { classifyInboundRequest, type Server } from "@modelcontextprotocol/server";
import { type Request, type RequestHandler, type Response, Router } from "express";
import type { Caller } from "../../../base/caller.js";
import type { Clock } from "../../../base/clock.js";
import { checkName } from "../../../base/identity.js";
import { clientLabel } from "../../../base/labels.js";
import { LIMITS } from "../../../base/limits.js";
import { RateLimiter } from "../../auth/rate-limiter.js";
import type { Sessions } from "../../auth/sessions.js";
import type { McpContext } from "../../mcp/context.js";
import { asPlainCall, type Era, type PlainCall } from "../../mcp/plain-calls.js";
import { createServer } from "../../mcp/server.js";
import { dropNullArguments } from "../../request-body.js";
import { principalOf } from "../guards/authenticate.js";
import { jsonBodyReader } from "../guards/body.js";
import { isLocal } from "../guards/host-and-origin.js";
import { Refusal, tooMany } from "../refusal.js";
import { SessionEra } from "./session-era.js";
import { StatelessEra } from "./stateless-era.js";

export interface McpRouteParts extends McpContext {
  readonly settings: { readonly rateLimit: number };
  readonly sessions: Sessions;
  readonly clock: Clock;
}

export interface McpRoute {
  /** For requests that have passed authentication. */
  readonly router: Router;
  close(): Promise<void>;
}

export function mcpRoute(parts: McpRouteParts): McpRoute {
  const { settings, sessions, pipeline, clock, log } = parts;
  const serverFor = (caller: Caller): Server => {
    const accesses = pipeline.router.accessOf(caller.principal);
    const hasHandoff = accesses.some(({ principal }) => pipeline.catalogue.offers("resume", principal));
    return createServer({ caller, hasHandoff, hasProjects: accesses.length > 1, context: () => parts });
  };
  const sessionEra = new SessionEra(sessions, pipeline, serverFor);
  const statelessEra = new StatelessEra(pipeline, serverFor, log);

  const rate = new RateLimiter(clock, settings.rateLimit);
  const charge = (response: Response, calls: number): void => {
    const { name, run } = principalOf(response);
    const wait = rate.take(run ? `${name} ${run.id}` : name, calls);
    if (wait > 0) throw tooMany(`This credential may make ${settings.rateLimit} calls a minute (RATE_LIMIT).`, wait);
  };
  const limitRate: RequestHandler = (_request, response, next) => {
    charge(response, 1);
    next();
  };

  const post: RequestHandler = (request, response) => {
    const body: unknown = request.body;
    if (Array.isArray(body)) {
      if (body.length > LIMITS.batchMessages) throw new Refusal(400, `A batch may hold ${LIMITS.batchMessages} calls.`);
      charge(response, Math.max(0, body.length - 1));
    }
    dropNullArguments(body);
    const principal = principalOf(response);
    const caller: Caller = { principal, agent: clientLabel(principal, agentOf(request)), isLocal: isLocal(request) };
    const call = asPlainCall(body, pipeline);
    const era = eraOf(request, call);
    if (era === "legacy") return sessionEra.post(request, response, caller, call);
    // What is malformed goes to the SDK's handler, which has the protocol's answer for each fault.
    return statelessEra.post(request, response, caller, era === "modern" ? call : undefined);
  };

  const router = Router();
  router
    .route("/")
    .post(limitRate, jsonBodyReader(), post)
    .delete((request, response) => sessionEra.delete(request, response, principalOf(response)))
    .all((_request, response) => {
      // Every client tries GET, for a stream that Baton has nothing to send on. That is no refusal worth recording.
      const error = { code: -32_000, message: "Use POST." };
      response.status(405).set("Allow", "POST, DELETE").json({ jsonrpc: "2.0", id: null, error });
    });
  return { router, close: () => statelessEra.close() };
}

function eraOf(request: Request, call: PlainCall | undefined): Era | "reject" {
  const version = request.get("mcp-protocol-version");
  // The usual case is clear without the SDK, whose classification takes a tenth of a whole call.
  if (call?.hasEnvelope === false && (version === undefined || version.startsWith("2025-"))) return "legacy";
  return classifyInboundRequest({
    httpMethod: "POST",
    protocolVersionHeader: version,
    mcpMethodHeader: request.get("mcp-method"),
    mcpNameHeader: request.get("mcp-name"),
    body: request.body,
  }).kind;
}

function agentOf(request: Request): string | undefined {
  const header = request.get("x-agent-name");
  if (!header) return undefined;
  // Node reads header bytes as Latin-1, and most clients send UTF-8.
  const asUtf8 = Buffer.from(header, "latin1").toString();
  return checkName(asUtf8.includes("\ufffd") ? header : asUtf8, "X-Agent-Name");
}
