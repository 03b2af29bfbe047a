import { SECOND } from "../../base/clock.js";
import { LIMITS } from "../../base/limits.js";
import type { PublicAddress } from "../../server/http/address.js";
import type { Notifier } from "../../server/notify/notifier.js";
import { lastAddress } from "./last-address.js";
import type { Server } from "./server.js";

/**
 * Starts to notify the owner, if NOTIFY_URL is set. Close the notifier before the server. Those of other projects come and
 * go with them.
 * @param address This process's own. A stdio server has none, and links to where the folder was last served.
 */
export async function startNotifier(baton: Server, address?: PublicAddress): Promise<Notifier | undefined> {
  const { settings, store, projects } = baton;
  if (settings.notifyUrl === undefined) return undefined;
  const { Notifier } = await import("../../server/notify/notifier.js");
  const webhook = { url: settings.notifyUrl, format: settings.notifyFormat };
  const origin = (): string | undefined => {
    const last = address ?? lastAddress(store);
    return settings.publicUrl ?? last?.outside ?? last?.local;
  };
  const since = baton.clock.now();
  const intervalMs = LIMITS.notificationIntervalSeconds * SECOND;
  projects.follow((project, entry) => new Notifier({ project, entry, since, webhook, origin }), intervalMs);
  return new Notifier({ project: baton.project, entry: baton.entry, webhook, origin });
}
