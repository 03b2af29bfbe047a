import {
  CLIENT_INFO_META_KEY,
  type ProgressNotification,
  type ProgressToken,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type Tool,
} from "@modelcontextprotocol/server";
import type { Caller } from "../../base/caller.js";
import { isObject } from "../../base/collections.js";
import { VERSION } from "../../base/installation.js";
import { nearest } from "../../base/nearest.js";
import { showName } from "../../base/wording.js";
import { inProject, type McpContext } from "./context.js";
import { instructionsFor, PROMPTS } from "./prompts.js";
import { serveResources } from "./resources.js";

export interface McpConnection {
  readonly caller: Caller;
  readonly hasHandoff: boolean;
  /** Whether the caller has several. */
  readonly hasProjects?: boolean;
  /** A promise, because on stdio the workspace may be known only once the client has named its root. */
  readonly context: () => McpContext | Promise<McpContext>;
}

export const IDENTITY = { name: "baton", title: "Baton", version: VERSION };
const CAPABILITIES = { tools: {}, prompts: {}, resources: {} };

const PROJECT_ARGUMENT = { name: "project", description: "The name of the project." };

/** The protocol server for one caller, in either era. It is cheap, so HTTP makes one for each request that needs it. */
export function createServer(connection: McpConnection): Server {
  const instructions = instructionsFor(connection.hasHandoff, connection.hasProjects);
  const server = new Server(IDENTITY, { capabilities: CAPABILITIES, instructions });
  serveTools(server, connection);
  servePrompts(server, connection);
  serveResources(server, connection.caller, connection.context);
  return server;
}

function serveTools(server: Server, { context, caller }: McpConnection): void {
  server.setRequestHandler("tools/list", async () => ({
    tools: (await context()).pipeline.listFor(caller.principal) as Tool[],
  }));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
    const { pipeline } = await context();
    const entry = pipeline.catalogue.find(params.name);
    if (entry === undefined) {
      pipeline.recordUnknown(caller);
      throw unknown("tool", params.name, pipeline.listFor(caller.principal));
    }
    const progress = progressReporter(mcpReq._meta?.progressToken, mcpReq.notify);
    const client = caller.client ?? clientNameIn(mcpReq.envelope) ?? server.getClientVersion()?.name;
    return pipeline.call(entry, params.arguments, { caller: { ...caller, client }, signal: mcpReq.signal, progress });
  });
}

function servePrompts(server: Server, connection: McpConnection): void {
  const { context, caller } = connection;
  const prompts = connection.hasHandoff ? PROMPTS : [];
  server.setRequestHandler("prompts/list", () => ({
    prompts: prompts.map(({ render: _render, ...listing }) => ({
      ...listing,
      // Last, since some clients take a prompt's arguments by their order.
      arguments: [...listing.arguments, ...(connection.hasProjects ? [PROJECT_ARGUMENT] : [])],
    })),
  }));
  server.setRequestHandler("prompts/get", async ({ params: { name, arguments: args = {} } }) => {
    const project = await inProject(
      await context(),
      caller,
      args.project?.trim() || undefined,
      async (_project, access) => (access.hasOthers ? access.entry.name : undefined),
    );
    const prompt = prompts.find((candidate) => candidate.name === name);
    if (prompt === undefined) throw unknown("prompt", name, prompts);
    const content = { type: "text", text: prompt.render({ ...args, project }) } as const;
    return { description: prompt.description, messages: [{ role: "user", content }] };
  });
}

/** A client of 2026 gives its name with every request. */
export function clientNameIn(envelope: Readonly<Record<string, unknown>> = {}): string | undefined {
  const info = envelope[CLIENT_INFO_META_KEY];
  return isObject(info) && typeof info.name === "string" ? info.name : undefined;
}

/** Undefined for a client that did not ask for progress. */
export function progressReporter(
  progressToken: ProgressToken | undefined,
  notify: (notification: ProgressNotification) => Promise<void>,
): ((message: string) => void) | undefined {
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return (message) => {
    const params = { progressToken, progress: ++progress, message };
    notify({ method: "notifications/progress", params }).catch(() => {
      // The client has left, and the call's signal says so.
    });
  };
}

function unknown(kind: string, name: string, known: readonly { readonly name: string }[]): ProtocolError {
  const shown = name.slice(0, 100);
  const near = nearest(
    shown,
    known.map((candidate) => candidate.name),
  );
  const hint = near === undefined ? "" : ` Did you mean ${near}?`;
  return new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown ${kind} ${showName(shown)}.${hint}`);
}
