import { toNodeHandler } from "@modelcontextprotocol/node";
import { type AuthInfo, createMcpHandler, type Server } from "@modelcontextprotocol/server";
import type { Request, Response } from "express";
import type { Caller } from "../../base/caller.js";
import type { Log } from "../../base/log.js";

/** Serves the clients of 2026, which have no handshake and no session, through the SDK's own handler. */
export class StatelessEra {
  private readonly handler: ReturnType<typeof createMcpHandler>;
  private readonly handle: ReturnType<typeof toNodeHandler>;

  constructor(serverFor: (caller: Caller) => Server, log: Log) {
    this.handler = createMcpHandler(({ authInfo }) => serverFor(authInfo?.extra?.caller as Caller), {
      legacy: "reject",
      onerror: (error) => log.debug({ err: error }, "A request was rejected"),
    });
    this.handle = toNodeHandler(this.handler);
  }

  post(request: Request, response: Response, caller: Caller): Promise<void> {
    // This is the SDK's one way to carry a value from the request to the server's factory.
    const auth: AuthInfo = { token: "", clientId: caller.principal.name, scopes: [], extra: { caller } };
    return this.handle(Object.assign(request, { auth }), response, request.body);
  }

  /** Ends subscriptions, which would otherwise keep their connections open for ever. */
  close(): Promise<void> {
    return this.handler.close();
  }
}
