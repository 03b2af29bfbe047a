import { fileURLToPath } from "node:url";
import type { Server as McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { type Caller, OWNER } from "../../base/caller.js";
import { SECOND } from "../../base/clock.js";
import { secretId } from "../../base/ids.js";
import { LineTransport } from "../../server/mcp/line-transport.js";
import { asPlainCall, type Era, PlainCalls } from "../../server/mcp/plain-calls.js";
import { createServer } from "../../server/mcp/server.js";
import type { Settings } from "../settings/settings.js";
import { untilAborted } from "../stop-signal.js";
import { remark } from "../terminal.js";
import type { Server } from "../wiring/server.js";
import { openToServe } from "./open-to-serve.js";

/** Serves the program that started Baton, as the owner, until it leaves or the signal aborts. */
export async function serveOverStdio(settings: Settings, signal: AbortSignal): Promise<void> {
  const caller: Caller = { principal: OWNER, sessionId: secretId() };
  const hasHandoff = settings.toolsets.includes("handoff");
  const open = async (root: string | undefined): Promise<Server> => {
    const baton = await openToServe({ ...settings, root: root ?? settings.root });
    for (const warning of baton.project.workingCopy.warnings) remark(`Warning: ${warning}`);
    return baton;
  };
  const hasFolder = settings.provenance.WORKSPACE_ROOT?.origin !== "default";
  let opened = hasFolder ? Promise.resolve(await open(undefined)) : undefined;

  const transport = new LineTransport(process.stdin, process.stdout);
  let plainCalls: PlainCalls | undefined;
  const serverForClient = ({ era }: { era: Era }): McpServer => {
    // The SDK settles the era of a 2026 connection message by message, so it has to see them all.
    if (era === "legacy") void opened?.then((baton) => (plainCalls = takePlainCalls(transport, baton, caller)));
    const server = createServer({ caller, hasHandoff, context: () => (opened ??= rootOfClient(server).then(open)) });
    return server;
  };
  const connection = serveStdio(serverForClient, { transport, onerror: (error) => remark(`baton: ${error.message}`) });
  const left = new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = (): void => {
      plainCalls?.stopAll();
      resolve(onclose?.());
    };
  });

  await Promise.race([left, untilAborted(signal)]);
  const baton = await opened;
  await baton?.project.longPolls.close();
  await baton?.pipeline.drain();
  await connection.close();
  await baton?.close();
}

function takePlainCalls(transport: LineTransport, { pipeline }: Server, caller: Caller): PlainCalls {
  const calls = new PlainCalls(pipeline, caller, "legacy", transport);
  transport.intercept = (message): boolean => {
    const call = asPlainCall(message, pipeline);
    if (call === undefined) calls.heed(message);
    else void calls.serve(call);
    return call !== undefined;
  };
  return calls;
}

/** Only clients of 2025 can be asked: the 2026 protocol has no requests from server to client. */
async function rootOfClient(server: McpServer): Promise<string | undefined> {
  if (server.getClientCapabilities()?.roots === undefined) return undefined;
  const { roots } = await server.listRoots(undefined, { timeout: 10 * SECOND }).catch(() => ({ roots: [] }));
  const uri = roots.find((root) => root.uri.startsWith("file:"))?.uri;
  return uri === undefined ? undefined : fileURLToPath(uri);
}
