// Raw clients that return all that the server sent for one call, which an SDK client would tidy up or hide.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { LineTransport } from "../../../src/server/mcp/line-transport.js";
import { connectStdio } from "../../../src/server/mcp/stdio.js";
import type { LocalBaton } from "../../support/baton.js";
import { cleanUp } from "../../support/clean-up.js";
import { INITIALIZE, rpc, send } from "../../support/raw-http.js";

export const STATELESS = "2026-07-28";
export const ENVELOPE = {
  "io.modelcontextprotocol/protocolVersion": STATELESS,
  "io.modelcontextprotocol/clientCapabilities": {},
};

/** Node adds these. The SDK's handler for 2026 sends a body in chunks, and the short path states its length. */
const INCIDENTAL_HEADERS = ["date", "content-length", "transfer-encoding", "keep-alive"];

export interface Transcript {
  messages: any[];
  status?: number;
  headers?: object;
}

export interface Wire {
  /** Sends a call. The function that it returns collects the reply, once the tool has ended. */
  call(id: number | string, params: any, accept?: string): () => Promise<Transcript>;
  cancel(requestId: number | string): Promise<unknown>;
  /** Drops the connection. */
  leave(): void;
}

const initialize = (protocolVersion?: string) =>
  rpc("initialize", { ...INITIALIZE.params, ...(protocolVersion && { protocolVersion }) });

function inEra(version: string | undefined, params: any) {
  return version === STATELESS ? { ...params, _meta: { ...ENVELOPE, ...params._meta } } : params;
}

function cancellation(version: string | undefined, requestId: number | string) {
  return { jsonrpc: "2.0", method: "notifications/cancelled", params: inEra(version, { requestId }) };
}

export async function overHttp({ url }: LocalBaton, version: string | undefined, hasSession: boolean): Promise<Wire> {
  const opened = hasSession ? await send(url, initialize(version === STATELESS ? undefined : version)) : undefined;
  const leaving = new AbortController();
  const post = (message: any, accept = "application/json, text/event-stream") => {
    const routing = version === STATELESS && { "mcp-method": message.method, "mcp-name": message.params.name };
    const headers = {
      "mcp-protocol-version": version,
      "mcp-session-id": opened?.headers["mcp-session-id"],
      ...routing,
    };
    return send(url, message, { headers: { ...headers, accept }, signal: leaving.signal });
  };
  return {
    call(id, params, accept) {
      const transcript = post(rpc("tools/call", inEra(version, params), id), accept).then(
        ({ status, headers, text, json }) => {
          const events = [...text.matchAll(/^event: message\ndata: (.*)\n\n/gm)].map(([, data]) => JSON.parse(data));
          const kept = Object.entries(headers).filter(([name]) => !INCIDENTAL_HEADERS.includes(name));
          return { status, headers: Object.fromEntries(kept), messages: json ? [json] : events };
        },
        (error) => (leaving.signal.aborted ? { messages: [] } : Promise.reject(error)),
      );
      return () => transcript;
    },
    cancel: (requestId) => post(cancellation(version, requestId)),
    leave: () => leaving.abort(),
  };
}

export async function overStdio({ inside }: LocalBaton, version: string): Promise<Wire> {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const errors: Error[] = [];
  const parts = { hasHandoff: false, context: inside, open: async () => inside, onError: errors.push.bind(errors) };
  const connection = connectStdio(new LineTransport(input, output), parts);
  cleanUp(() => connection.close());
  const received: any[] = [];
  const lines = createInterface({ input: output }).on("line", (line) => received.push(JSON.parse(line)));
  const write = (message: object) => input.write(`${JSON.stringify(message)}\n`);

  /** All that has come so far. The answer to a further request shows that nothing is still on its way. */
  async function takeReceived() {
    await setImmediate();
    if (input.writableEnded) return received.splice(0);
    write(rpc("prompts/list", inEra(version, {}), "marker"));
    while (received.at(-1)?.id !== "marker") await once(lines, "line");
    return received.splice(0).slice(0, -1);
  }
  if (version !== STATELESS) write(initialize(version));
  await takeReceived();
  return {
    call(id, params) {
      write(rpc("tools/call", inEra(version, params), id));
      return async () => ({ messages: [...(await takeReceived()), ...errors] });
    },
    async cancel(requestId) {
      write(cancellation(version, requestId));
      await setImmediate();
    },
    leave: () => void input.end(),
  };
}
