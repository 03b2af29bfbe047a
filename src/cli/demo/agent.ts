import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { BatonError, type ErrorCode } from "../../base/errors.js";
import { VERSION } from "../../base/installation.js";
import type { Transcript } from "./transcript.js";

type Protocol = "2025-11-25" | "2026-07-28";

interface ToolReply {
  readonly content: readonly { readonly text?: string }[];
  readonly structuredContent: { readonly error?: { readonly code: ErrorCode } };
}

export async function connect(url: URL, token: string, protocol: Protocol): Promise<Client> {
  const mode = protocol === "2025-11-25" ? "legacy" : { pin: protocol };
  const client = new Client({ name: "baton-demo", version: VERSION }, { versionNegotiation: { mode } });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  return client;
}

/** A scripted agent on a real MCP client. A reply that the script did not expect ends the demo. */
export class Agent {
  constructor(
    private readonly name: string,
    private readonly client: Client,
    private readonly transcript: Transcript,
  ) {}

  async call(tool: string, args: object = {}, expectedError?: ErrorCode): Promise<void> {
    const sent = { ...args, agent: this.name };
    const { content, structuredContent } = (await this.client.callTool({ name: tool, arguments: sent })) as ToolReply;
    const text = content.map((part) => part.text ?? "").join("");
    const code = structuredContent.error?.code;
    const [agent, protocol] = [this.name, this.client.getNegotiatedProtocolVersion() ?? ""];
    this.transcript.call({ agent, protocol, tool, arguments: sent, text, result: structuredContent, isError: !!code });
    if (code === expectedError) return;
    throw new BatonError("INTERNAL", `The demo did not expect this from ${tool}: ${text}\n`, "Run `baton doctor`.");
  }

  leave(): Promise<void> {
    return this.client.close();
  }
}
