import { invalid } from "../../base/errors.js";
import { untilAborted } from "../../base/waiting.js";
import { isLoopback } from "../../server/http/address.js";
import type { Notifier } from "../../server/notify/notifier.js";
import { REPLACE_CONNECTOR } from "../connect/recipes.js";
import { gitWarnings } from "../doctor/git.js";
import { openToServe } from "../open.js";
import { listProjectsOfStart } from "../projects/at-start.js";
import { noteChosen } from "../projects/known-states.js";
import type { Settings } from "../settings/settings.js";
import { print } from "../terminal.js";
import { describeTunnel, type TunnelState } from "../tunnel/state.js";
import { startTunnel, type Tunnel } from "../tunnel/tunnel.js";
import { serveHttp } from "../wiring/http.js";
import { rememberAddress } from "../wiring/last-address.js";
import { startNotifier } from "../wiring/notifier.js";
import { banner } from "./banner.js";
import { keepProjectCheck } from "./project-check.js";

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
  let notifier: Notifier | undefined;
  try {
    const warnings: string[] = [];
    const server = await serveHttp(baton, { noAuth });
    const announce = (): void => {
      print(`${banner(baton, server, { noAuth, tunnel, warnings })}\n`);
      // Only a quick tunnel has an address that the owner does not know.
      if (tunnel === undefined || settings.publicUrl !== undefined) return;
      notifier?.tell("tunnel", `The tunnel has ${server.address.origin}/mcp as its new address. ${REPLACE_CONNECTOR}`);
    };
    const onChange = (state: TunnelState, hasMoved: boolean): void => {
      try {
        rememberAddress(baton.store, server.address, state);
        const { summary, advice } = describeTunnel(state);
        if (hasMoved) announce();
        else print(`Tunnel: ${summary} ${advice}`.trimEnd());
      } catch (error) {
        baton.log.error({ err: error, address: server.address.origin, ...state }, "The tunnel has changed");
      }
    };
    try {
      // Only once the port is bound: a second start by mistake must change nothing.
      warnings.push(...(await listProjectsOfStart(baton)));
      keepProjectCheck(baton);
      warnings.push(...(await gitWarnings(settings, baton.project.workingCopy.workspace, baton.list.all())));
      noteChosen(baton.store, baton.clock.now(), process.pid);
      notifier = await startNotifier(baton, server.address);
      if (options.tunnel) tunnel = await startTunnel(baton, server.address, { signal, onChange });
      rememberAddress(baton.store, server.address, tunnel?.state);
      announce();
      process.send?.("ready");
      await untilAborted(signal);
    } finally {
      await baton.projects.endWaits();
      await server.close();
    }
  } catch (error) {
    if (error !== signal.reason) throw error;
  } finally {
    await notifier?.close();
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
