import type { PublicAddress } from "../../server/http/address.js";
import type { Notifier } from "../../server/notify/notifier.js";
import { lastAddress } from "./last-address.js";
import type { Server } from "./server.js";

/**
 * Starts to notify the owner, if NOTIFY_URL is set. Close the notifier before the server.
 * @param address This process's own. A stdio server has none, and links to where the folder was last served.
 */
export async function startNotifier(baton: Server, address?: PublicAddress): Promise<Notifier | undefined> {
  const { settings, store, project } = baton;
  if (settings.notifyUrl === undefined) return undefined;
  const { Notifier } = await import("../../server/notify/notifier.js");
  const origin = (): string | undefined => {
    const last = address ?? lastAddress(store);
    return settings.publicUrl ?? last?.outside ?? last?.local;
  };
  return new Notifier({ project, webhook: { url: settings.notifyUrl, format: settings.notifyFormat }, origin });
}
