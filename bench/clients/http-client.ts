import { Agent, type IncomingHttpHeaders, request } from "node:http";
import { Client, ENVELOPE, type Era, type Message, VERSIONS } from "./client.js";

export interface Endpoint {
  readonly port: number;
  /** What every request has to carry, such as a credential. */
  readonly headers: Readonly<Record<string, string>>;
}

export interface Answer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

export const JSON_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

export class HttpClient extends Client {
  /** The timeout makes Node heed the server's Keep-Alive header, and drop a connection before the server does. */
  private readonly agent = new Agent({ keepAlive: true, timeout: 600_000 });
  private readonly headers: Record<string, string>;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly era: Era = 2025,
    label?: string,
  ) {
    super();
    this.headers = { ...JSON_HEADERS, ...endpoint.headers, ...(label && { "x-agent-name": label }) };
  }

  /** Leaves an earlier session open, as real clients do. */
  async connect(): Promise<this> {
    delete this.headers["mcp-session-id"];
    return this.era === 2025 ? this.shakeHands() : this;
  }

  get session(): string | undefined {
    return this.headers["mcp-session-id"];
  }

  cancelLast(): Promise<void> {
    return this.notify("notifications/cancelled", { requestId: this.lastId });
  }

  /** Cuts its connections, with whatever is on its way. It can go on afterwards. */
  drop(): void {
    this.agent.destroy();
  }

  post(body: string | Buffer, more: Record<string, string> = {}): Promise<Answer> {
    const { agent, endpoint } = this;
    const options = { host: "127.0.0.1", port: endpoint.port, path: "/mcp", method: "POST", agent };
    return new Promise((resolve, reject) => {
      const outgoing = request({ ...options, headers: { ...this.headers, ...more } }, (incoming) => {
        const { statusCode: status = 0, headers } = incoming;
        const chunks: Buffer[] = [];
        incoming.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", reject);
        incoming.on("end", () => resolve({ status, headers, body: Buffer.concat(chunks).toString() }));
      });
      outgoing.on("error", reject).end(body);
    });
  }

  protected async send(message: { method: string; params?: { name?: string } }): Promise<Message | undefined> {
    const { method, params } = message;
    const more: Record<string, string> = { "mcp-protocol-version": VERSIONS[this.era] };
    if (this.era === 2026) Object.assign(more, { "mcp-method": method }, params?.name && { "mcp-name": params.name });
    const sent = this.era === 2026 ? { ...message, params: { ...params, _meta: ENVELOPE } } : message;
    const { status, headers, body } = await this.post(JSON.stringify({ jsonrpc: "2.0", ...sent }), more);
    if (status >= 300) throw new Error(`HTTP ${status}: ${body}`);

    const session = headers["mcp-session-id"];
    if (typeof session === "string") this.headers["mcp-session-id"] = session;
    const json = headers["content-type"]?.startsWith("text/event-stream") ? /^data: (\{.*)/m.exec(body)?.[1] : body;
    return status === 202 || json === undefined ? undefined : (JSON.parse(json) as Message);
  }
}
