import assert from "node:assert/strict";

export type Era = 2025 | 2026;

export interface Message {
  readonly id?: number | null;
  readonly result?: unknown;
  readonly error?: { readonly message: string };
}

export interface ToolResult<Data> {
  readonly content: readonly { readonly text: string }[];
  readonly structuredContent: Data;
  readonly isError?: boolean;
}

export const VERSIONS = { 2025: "2025-11-25", 2026: "2026-07-28" } as const;
const clientInfo = { name: "bench", version: "1" };
export const ENVELOPE = {
  "io.modelcontextprotocol/protocolVersion": VERSIONS[2026],
  "io.modelcontextprotocol/clientInfo": clientInfo,
  "io.modelcontextprotocol/clientCapabilities": {},
};

/** It sends what the SDK's client sends. That client costs more than most calls do, and would hide the server. */
export abstract class Client {
  protected lastId = 0;

  /** Resolves to the answer, or for a notification to nothing. */
  protected abstract send(message: { id?: number; method: string; params?: object }): Promise<Message | undefined>;

  async request<Result>(method: string, params: object = {}): Promise<Result> {
    const id = ++this.lastId;
    const answer = await this.send({ id, method, params });
    assert.equal(answer?.id, id, answer?.error?.message);
    assert.ok(answer.result, answer.error?.message);
    return answer.result as Result;
  }

  async notify(method: string, params?: object): Promise<void> {
    await this.send({ method, params });
  }

  async shakeHands(): Promise<this> {
    const offer = { protocolVersion: VERSIONS[2025], capabilities: {}, clientInfo };
    const { protocolVersion } = await this.request<{ protocolVersion: string }>("initialize", offer);
    assert.equal(protocolVersion, VERSIONS[2025]);
    await this.notify("notifications/initialized");
    return this;
  }

  attempt<Data>(name: string, args: object): Promise<ToolResult<Data>> {
    return this.request("tools/call", { name, arguments: args });
  }

  async call<Data = Record<string, unknown>>(name: string, args: object = {}): Promise<Data> {
    const { isError, content, structuredContent } = await this.attempt<Data>(name, args);
    assert.ok(!isError, content[0]?.text);
    return structuredContent;
  }
}
