import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as Client2025 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as Transport2025 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { BatonError, type ErrorCode } from "../../base/errors.js";
import { VERSION } from "../../base/installation.js";
import type { Transcript } from "./transcript.js";

export type Protocol = "2025-11-25" | "2026-07-28";

interface Connected {
  callTool(params: { name: string; arguments: Record<string, unknown> }): Promise<unknown>;
  close(): Promise<void>;
}

interface Result {
  readonly content: readonly { readonly text?: string }[];
  readonly structuredContent: { readonly error?: { readonly code: ErrorCode } };
}

export async function connect(url: URL, token: string, protocol: Protocol): Promise<Connected> {
  const identity = { name: "baton-demo", version: VERSION };
  const options = { requestInit: { headers: { Authorization: `Bearer ${token}` } } };
  if (protocol === "2025-11-25") {
    const client = new Client2025(identity);
    await client.connect(new Transport2025(url, options));
    return client;
  }
  const client = new Client(identity, { versionNegotiation: { mode: { pin: protocol } } });
  await client.connect(new StreamableHTTPClientTransport(url, options));
  return client;
}

/** A scripted agent on a real MCP client. A reply that the script did not expect ends the demo. */
export class Agent {
  constructor(
    private readonly name: string,
    private readonly protocol: Protocol,
    private readonly client: Connected,
    private readonly transcript: Transcript,
  ) {}

  async call(tool: string, args: object = {}, expectedError?: ErrorCode): Promise<void> {
    const sent = { ...args, agent: this.name };
    const { content, structuredContent } = (await this.client.callTool({ name: tool, arguments: sent })) as Result;
    const text = content.map((part) => part.text ?? "").join("");
    const code = structuredContent.error?.code;
    const { name: agent, protocol } = this;
    this.transcript.call({ agent, protocol, tool, arguments: sent, text, result: structuredContent, isError: !!code });
    if (code === expectedError) return;
    throw new BatonError("INTERNAL", `The demo did not expect this from ${tool}: ${text}\n`, "Run `baton doctor`.");
  }

  leave(): Promise<void> {
    return this.client.close();
  }
}
