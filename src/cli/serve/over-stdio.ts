import { untilAborted } from "../../base/waiting.js";
import { LineTransport } from "../../server/mcp/line-transport.js";
import { connectStdio } from "../../server/mcp/stdio.js";
import { openToServe } from "../open.js";
import type { Settings } from "../settings/settings.js";
import { remark } from "../terminal.js";
import type { Server } from "../wiring/server.js";

/** Serves the program that started Baton, as the owner, until that program leaves or the signal aborts. */
export async function serveOverStdio(settings: Settings, signal: AbortSignal): Promise<void> {
  const open = async (root = settings.root): Promise<Server> => {
    const baton = await openToServe({ ...settings, root });
    for (const warning of baton.project.workingCopy.warnings) remark(`Warning: ${warning}`);
    return baton;
  };
  const hasFolder = settings.provenance.WORKSPACE_ROOT?.origin !== "default";
  const connection = connectStdio(new LineTransport(process.stdin, process.stdout), {
    hasHandoff: settings.toolsets.includes("handoff"),
    context: hasFolder ? await open() : undefined,
    open,
    onError: (error) => remark(`baton: ${error.message}`),
  });

  await Promise.race([connection.left, untilAborted(signal)]);
  const baton = await connection.opened();
  await baton?.project.longPolls.close();
  await baton?.pipeline.drain();
  await connection.close();
  await baton?.close();
}
