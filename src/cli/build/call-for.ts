import { BUILD, type Run } from "../../project/runs/run-table.js";
import { CatalogueEntry } from "../../tools/calls/catalogue.js";
import type { Reply, Tool } from "../../tools/tool.js";
import type { Server } from "../wiring/server.js";

/** Calls a tool under a run's label, without the limits of its credential, and whichever tools the agents are offered. */
export function callFor({ pipeline }: Server, { agent }: Run, tool: Tool, args: object): Promise<Reply> {
  const caller = { principal: BUILD, agent, isLocal: true };
  return pipeline.invoke(new CatalogueEntry(tool), args, { caller, inOwnFolder: true });
}
