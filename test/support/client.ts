import { expect } from "vitest";
import { cleanUp } from "./clean-up.js";

/** Which SDK connects: `@modelcontextprotocol/sdk` for 2025, `@modelcontextprotocol/client` for 2026. */
export type Era = 2025 | 2026;
export const ERAS: Era[] = [2025, 2026];

export interface CallOptions {
  signal?: AbortSignal;
  onprogress?: (progress: any) => void;
}

/** A real SDK client, with short ways to call a tool. */
export class TestClient {
  constructor(
    readonly era: Era,
    readonly sdk: any,
    readonly transport: any,
  ) {}

  /** The whole result, with its text joined in `text`. */
  async call(name: string, args: object = {}, options: CallOptions = {}): Promise<any> {
    const params = { name, arguments: args };
    const result = await (this.era === 2025
      ? this.sdk.callTool(params, undefined, options)
      : this.sdk.callTool(params, options));
    return { ...result, text: result.content.map((part: any) => part.text ?? "").join("") };
  }

  /** The structured content of a call that must succeed. */
  async ok(name: string, args: object = {}, options?: CallOptions): Promise<any> {
    const result = await this.call(name, args, options);
    if (result.isError) expect.fail(`${name} failed: ${result.text}`);
    return result.structuredContent;
  }

  /** The error of a call that must fail. */
  async fails(name: string, args: object = {}): Promise<any> {
    const result = await this.call(name, args);
    if (!result.isError) expect.fail(`${name} should have failed, but said: ${result.text}`);
    return result.structuredContent.error;
  }

  async toolNames(): Promise<string[]> {
    return (await this.sdk.listTools()).tools.map((tool: any) => tool.name);
  }

  close(): Promise<void> {
    return this.sdk.close();
  }
}

export async function sdkClient(era: Era, options: object = {}): Promise<any> {
  const identity = { name: `test-${era}`, version: "1" };
  if (era === 2025) return new (await import("@modelcontextprotocol/sdk/client/index.js")).Client(identity, options);
  const { Client } = await import("@modelcontextprotocol/client");
  return new Client(identity, { versionNegotiation: { mode: { pin: "2026-07-28" } }, ...options });
}

async function connect(era: Era, sdk: any, transport: any) {
  cleanUp(() => sdk.close());
  await sdk.connect(transport);
  return new TestClient(era, sdk, transport);
}

export async function connectOverHttp(url: string, era: Era, headers: Record<string, string>) {
  const { StreamableHTTPClientTransport } = await (era === 2025
    ? import("@modelcontextprotocol/sdk/client/streamableHttp.js")
    : import("@modelcontextprotocol/client"));
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  return connect(era, await sdkClient(era), transport);
}

export async function connectOverStdio(
  server: { command: string; args: string[]; env: Record<string, string>; cwd?: string },
  era: Era,
  sdk?: any,
) {
  const { StdioClientTransport } = await (era === 2025
    ? import("@modelcontextprotocol/sdk/client/stdio.js")
    : import("@modelcontextprotocol/client/stdio"));
  return connect(era, sdk ?? (await sdkClient(era)), new StdioClientTransport(server));
}
