import { coreFor } from "../open.js";
import type { Settings } from "../settings/settings.js";
import { type Baton, openBaton } from "../wiring/baton.js";

/** Opens the workspace, and does what only a server does at its start. */
export async function openToServe(settings: Settings): Promise<Baton> {
  const baton = await openBaton(await coreFor(settings));
  await baton.services.handoff.prepareEmptyWorkspace().catch((error: unknown) => {
    baton.log.warn({ err: error }, "The four handoff files could not be created");
  });
  return baton;
}
