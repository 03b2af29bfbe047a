import { prepareEmptyWorkspace } from "../../project/operations/first-start.js";
import { coreFor } from "../open.js";
import type { Settings } from "../settings/settings.js";
import { openServer, type Server } from "../wiring/server.js";

/** Opens the workspace, and does what only a server does at its start. */
export async function openToServe(settings: Settings): Promise<Server> {
  const baton = await openServer(await coreFor(settings));
  await prepareEmptyWorkspace(baton.project).catch((error: unknown) => {
    baton.log.warn({ err: error }, "The four handoff files could not be created");
  });
  return baton;
}
