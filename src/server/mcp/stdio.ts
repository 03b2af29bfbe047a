import { fileURLToPath } from "node:url";
import type { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { type Caller, OWNER } from "../../base/caller.js";
import { SECOND } from "../../base/clock.js";
import { secretId } from "../../base/ids.js";
import type { McpContext } from "./context.js";
import type { LineTransport } from "./line-transport.js";
import { asPlainCall, type Era, PlainCalls } from "./plain-calls.js";
import { createServer } from "./server.js";

export interface StdioParts<Context extends McpContext> {
  readonly hasHandoff: boolean;
  /** Undefined when the client is to name the folder. */
  readonly context: Context | undefined;
  /** Makes the missing context at its first use, for the client's root if the client has one. */
  readonly open: (root: string | undefined) => Promise<Context>;
  readonly onError: (error: Error) => void;
}

export interface StdioConnection<Context> {
  /** Resolves when the client has left. */
  readonly left: Promise<void>;
  /** Undefined if the context was never needed. */
  opened(): Promise<Context> | undefined;
  close(): Promise<void>;
}

/** Serves one client of either era, as the owner. */
export function connectStdio<Context extends McpContext>(
  transport: LineTransport,
  { hasHandoff, context, open, onError }: StdioParts<Context>,
): StdioConnection<Context> {
  const caller: Caller = { principal: OWNER, sessionId: secretId(), isLocal: true };
  let opened: Promise<Context> | undefined = context && Promise.resolve(context);
  let plainCalls: PlainCalls | undefined;
  const serverForClient = ({ era }: { era: Era }): Server => {
    const server = createServer({ caller, hasHandoff, context: () => (opened ??= rootOfClient(server).then(open)) });
    const named: Caller = {
      ...caller,
      get client() {
        return server.getClientVersion()?.name;
      },
    };
    // The SDK settles the era of a 2026 connection message by message, so it has to see them all.
    if (era === "legacy") void opened?.then((known) => (plainCalls = takePlainCalls(transport, known, named)));
    return server;
  };
  const connection = serveStdio(serverForClient, { transport, onerror: onError });
  const left = new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = (): void => {
      plainCalls?.stopAll();
      resolve(onclose?.());
    };
  });
  return { left, opened: () => opened, close: () => connection.close() };
}

function takePlainCalls(transport: LineTransport, { pipeline }: McpContext, caller: Caller): PlainCalls {
  const calls = new PlainCalls(pipeline, caller, "legacy", transport);
  transport.intercept = (message): boolean => {
    const call = asPlainCall(message, pipeline);
    if (call === undefined) calls.cancelIfAsked(message);
    else void calls.serve(call);
    return call !== undefined;
  };
  return calls;
}

/** Only clients of 2025 can be asked: the 2026 protocol has no requests from server to client. */
async function rootOfClient(server: Server): Promise<string | undefined> {
  if (server.getClientCapabilities()?.roots === undefined) return undefined;
  const { roots } = await server.listRoots(undefined, { timeout: 10 * SECOND }).catch(() => ({ roots: [] }));
  const uri = roots.find((root) => root.uri.startsWith("file:"))?.uri;
  return uri === undefined ? undefined : fileURLToPath(uri);
}
