import { invalid } from "../../base/errors.js";
import { untilAborted } from "../../base/waiting.js";
import { isLoopback } from "../../server/http/address.js";
import { openToServe } from "../open.js";
import type { Settings } from "../settings/settings.js";
import { print } from "../terminal.js";
import { startTunnel, type Tunnel } from "../tunnel/tunnel.js";
import { serveHttp } from "../wiring/http.js";
import { rememberAddress } from "../wiring/last-address.js";
import { banner } from "./banner.js";

export interface HttpOptions {
  readonly tunnel: boolean;
  readonly noAuth: boolean;
}

/** Serves until the signal aborts. */
export async function serveOverHttp(settings: Settings, options: HttpOptions, signal: AbortSignal): Promise<void> {
  const { noAuth } = options;
  if (noAuth) checkPrivate(settings, options);
  const baton = await openToServe(settings);
  let tunnel: Tunnel | undefined;
  try {
    const server = await serveHttp(baton, { noAuth });
    const announce = (): void => {
      rememberAddress(baton.store, server.address);
      print(`${banner(baton, server, noAuth, tunnel?.notes)}\n`);
    };
    try {
      if (options.tunnel) tunnel = await startTunnel(baton, server.address, { signal, onMoved: announce });
      announce();
      process.send?.("ready");
      await untilAborted(signal);
    } finally {
      await baton.project.longPolls.close();
      await server.close();
    }
  } catch (error) {
    if (error !== signal.reason) throw error;
  } finally {
    await tunnel?.close();
    await baton.close();
  }
}

function checkPrivate({ host, publicUrl }: Settings, { tunnel }: HttpOptions): void {
  const exposure = tunnel ? "--tunnel" : publicUrl ? "PUBLIC_URL" : isLoopback(host) ? undefined : `HOST=${host}`;
  if (exposure === undefined) return;
  throw invalid(
    `--no-auth works on loopback only, and ${exposure} would open the folder to others.`,
    "Leave authentication on: claude.ai and other clients can sign in.",
  );
}
