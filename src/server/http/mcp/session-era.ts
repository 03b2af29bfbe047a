import {
  isInitializeRequest,
  type JSONRPCMessage,
  type RequestId,
  type Server,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import type { Request, Response } from "express";
import type { Caller, Principal } from "../../../base/caller.js";
import { extend } from "../../../base/collections.js";
import type { Pipeline } from "../../../tools/calls/pipeline.js";
import type { McpSession, Sessions } from "../../auth/sessions.js";
import { type PlainCall, PlainCalls } from "../../mcp/plain-calls.js";
import { Refusal } from "../refusal.js";
import { Exchange, requestIdOf } from "./exchange.js";

type Session = Pick<McpSession, "id" | "client">;

const SESSION_NOT_FOUND = -32_001;

/** Serves the clients of 2025, which send `initialize` and may keep a session. */
export class SessionEra {
  /** By session, so that a later POST or DELETE can stop a call. */
  private readonly running = new Map<string, Set<Exchange>>();

  constructor(
    private readonly sessions: Sessions,
    private readonly pipeline: Pipeline,
    private readonly serverFor: (caller: Caller) => Server,
  ) {}

  /** The body is known to hold well-formed messages. */
  async post(request: Request, response: Response, caller: Caller, call: PlainCall | undefined): Promise<void> {
    const body = request.body as JSONRPCMessage | JSONRPCMessage[];
    const { id: sessionId, client } = this.join(request, response, caller.principal) ?? {};
    const messages = [body].flat();
    if (sessionId !== undefined) this.passOnCancellations(sessionId, messages);
    if (messages.every((message) => requestIdOf(message) === undefined)) return void response.status(202).end();

    const exchange = new Exchange(body, response);
    if (sessionId !== undefined) this.track(sessionId, exchange, response);
    const member = extend(caller, { sessionId, client });
    if (call === undefined) return exchange.serve(this.serverFor(member));
    return exchange.servePlain(new PlainCalls(this.pipeline, member, "legacy", exchange), call);
  }

  delete(request: Request, response: Response, principal: Principal): void {
    const sessionId = this.sessionOf(request, principal)?.id;
    if (sessionId === undefined) throw new Refusal(400, "DELETE needs the header Mcp-Session-Id.");
    this.sessions.end(sessionId);
    for (const exchange of this.running.get(sessionId) ?? []) exchange.cancel();
    response.status(200).end();
  }

  /** The request's session, if any. `initialize` always opens a new one, also when the client still sends an ended one's id. */
  private join(request: Request, response: Response, principal: Principal): Session | undefined {
    const body = request.body as { method?: string };
    if (body.method === "initialize") {
      if (!isInitializeRequest(body)) return undefined;
      const client = body.params.clientInfo.name;
      const id = this.sessions.open(principal, client);
      response.setHeader("Mcp-Session-Id", id);
      return { id, client };
    }
    const version = request.get("mcp-protocol-version");
    if (version !== undefined && !SUPPORTED_PROTOCOL_VERSIONS.includes(version)) {
      throw new Refusal(400, `Unsupported protocol version. Use one of ${SUPPORTED_PROTOCOL_VERSIONS.join(", ")}.`);
    }
    return this.sessionOf(request, principal);
  }

  private sessionOf(request: Request, principal: Principal): Session | undefined {
    const sessionId = request.get("mcp-session-id") || undefined;
    const session = sessionId === undefined ? undefined : this.sessions.touch(sessionId, principal);
    if (sessionId === undefined || session !== undefined) return session;
    throw new Refusal(404, "Session not found. Send initialize to open another.", { rpcCode: SESSION_NOT_FOUND });
  }

  private passOnCancellations(sessionId: string, messages: readonly JSONRPCMessage[]): void {
    for (const message of messages) {
      if (!("method" in message) || message.method !== "notifications/cancelled") continue;
      const requestId = message.params?.requestId as RequestId | undefined;
      if (requestId === undefined) continue;
      for (const exchange of this.running.get(sessionId) ?? []) exchange.cancel(requestId);
    }
  }

  private track(sessionId: string, exchange: Exchange, response: Response): void {
    if (response.destroyed) return;
    const exchanges = this.running.get(sessionId) ?? new Set();
    this.running.set(sessionId, exchanges.add(exchange));
    response.once("close", () => {
      exchanges.delete(exchange);
      if (exchanges.size === 0) this.running.delete(sessionId);
    });
  }
}
