import type { ServerResponse } from "node:http";
import type { JSONRPCMessage, RequestId, Server, Transport } from "@modelcontextprotocol/server";
import type { PlainCall, PlainCalls } from "../../mcp/plain-calls.js";

export function requestIdOf(message: JSONRPCMessage): RequestId | undefined {
  return "method" in message && "id" in message ? message.id : undefined;
}

/**
 * The transport for one POST. The reply is plain JSON, which every tunnel passes, and turns into an event stream only
 * when there is progress to report. A transport that lived as long as its session would mix up two calls that share an id.
 */
export class Exchange implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;

  private readonly unanswered = new Set<RequestId>();
  private readonly answers: JSONRPCMessage[] = [];
  private isStream = false;

  constructor(
    private readonly body: JSONRPCMessage | JSONRPCMessage[],
    private readonly response: ServerResponse,
  ) {}

  async serve(server: Server): Promise<void> {
    await server.connect(this);
    // A client that drops the connection stops its call: closing aborts the handlers' signals.
    this.response.once("close", () => this.onclose?.());
    const messages = [this.body].flat();
    for (const id of messages.map(requestIdOf)) if (id !== undefined) this.unanswered.add(id);
    if (!this.response.destroyed) for (const message of messages) this.onmessage?.(message);
  }

  /** Serves a body that is one plain call, without the SDK's Server. */
  async servePlain(calls: PlainCalls, call: PlainCall): Promise<void> {
    this.onmessage = (message) => calls.cancelIfAsked(message);
    this.response.once("close", () => calls.stopAll());
    this.unanswered.add(call.id);
    if (!this.response.destroyed) await calls.serve(call);
  }

  /** Stops one request, or all. By the protocol, a cancelled request gets no answer. */
  cancel(only?: RequestId): void {
    for (const requestId of this.unanswered) {
      if (only !== undefined && requestId !== only) continue;
      this.onmessage?.({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId } });
      this.settle(requestId);
    }
  }

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.response.writableEnded) return;
    if ("method" in message) {
      if (this.isStream || this.startStream()) this.writeEvent(message);
      return;
    }
    if (this.isStream) this.writeEvent(message);
    else this.answers.push(message);
    if (message.id !== undefined) this.settle(message.id);
  }

  async close(): Promise<void> {
    this.cancel();
  }

  private settle(id: RequestId): void {
    if (!this.unanswered.delete(id) || this.unanswered.size > 0) return;
    if (this.isStream) return void this.response.end();
    if (this.answers.length === 0) return void this.response.writeHead(202).end();
    this.response.setHeader("Content-Type", "application/json");
    this.response.end(JSON.stringify(Array.isArray(this.body) ? this.answers : this.answers[0]));
  }

  private startStream(): boolean {
    if (!this.response.req.headers.accept?.includes("text/event-stream")) return false;
    this.response.writeHead(200, {
      "Content-Type": "text/event-stream",
      "Cache-Control": "no-cache, no-transform",
      "X-Accel-Buffering": "no",
    });
    for (const answer of this.answers.splice(0)) this.writeEvent(answer);
    return (this.isStream = true);
  }

  private writeEvent(message: JSONRPCMessage): void {
    this.response.write(`event: message\ndata: ${JSON.stringify(message)}\n\n`);
  }
}
