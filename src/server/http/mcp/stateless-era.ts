import { toNodeHandler } from "@modelcontextprotocol/node";
import { type AuthInfo, createMcpHandler, type JSONRPCMessage, type Server } from "@modelcontextprotocol/server";
import type { Request, Response } from "express";
import type { Caller } from "../../../base/caller.js";
import type { Log } from "../../../base/log.js";
import type { Pipeline } from "../../../tools/calls/pipeline.js";
import { type PlainCall, PlainCalls } from "../../mcp/plain-calls.js";
import { Exchange } from "./exchange.js";

/** The revision whose replies `PlainCalls` is known to write. */
const REVISION = "2026-07-28";

/** Serves the clients of 2026, which have no handshake and no session. */
export class StatelessEra {
  private readonly handler: ReturnType<typeof createMcpHandler>;
  private readonly handle: ReturnType<typeof toNodeHandler>;

  constructor(
    private readonly pipeline: Pipeline,
    serverFor: (caller: Caller) => Server,
    log: Log,
  ) {
    this.handler = createMcpHandler(({ authInfo }) => serverFor(authInfo?.extra?.caller as Caller), {
      legacy: "reject",
      // After the colon, the SDK's message quotes the request's headers.
      onerror: ({ message }) => log.debug({ reason: message.split(":", 1)[0] }, "A request was rejected"),
    });
    this.handle = toNodeHandler(this.handler);
  }

  post(request: Request, response: Response, caller: Caller, call: PlainCall | undefined): Promise<void> {
    if (call !== undefined && hasAllHeaders(request, call)) {
      const exchange = new Exchange(request.body as JSONRPCMessage, response);
      return exchange.servePlain(new PlainCalls(this.pipeline, caller, "modern", exchange), call);
    }
    // This is the SDK's one way to carry a value from the request to the server's factory.
    const auth: AuthInfo = { token: "", clientId: caller.principal.name, scopes: [], extra: { caller } };
    return this.handle(Object.assign(request, { auth }), response, request.body);
  }

  /** Ends subscriptions, which would otherwise keep their connections open for ever. */
  close(): Promise<void> {
    return this.handler.close();
  }
}

/** The SDK has checked the envelope, and that no header contradicts it. A call that lacks a header is left for the SDK to refuse. */
function hasAllHeaders({ headers }: Request, { entry }: PlainCall): boolean {
  const { "mcp-protocol-version": version, "mcp-method": method, "mcp-name": name } = headers;
  return version === REVISION && method !== undefined && name === entry.tool.name;
}
