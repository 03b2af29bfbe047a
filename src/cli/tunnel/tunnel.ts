import { invalid } from "../../base/errors.js";
import { openSignInState } from "../../server/auth/oauth/state.js";
import { Tokens } from "../../server/auth/tokens.js";
import type { PublicAddress } from "../../server/http/address.js";
import type { Settings } from "../settings/settings.js";
import type { AuditedCore } from "../wiring/core.js";
import type { TunnelPlan } from "./cloudflared.js";
import { keepOpen } from "./keep-open.js";

export interface Tunnel {
  /** What the start-up banner should add. */
  readonly notes: readonly string[];
  close(): Promise<void>;
}

const LAST_QUICK_ADDRESS = "quick-tunnel";

const FIXED_ADDRESS =
  "A quick tunnel gets a new address at each start. For a fixed one, set TUNNEL_TOKEN and PUBLIC_URL for a named\n" +
  "Cloudflare tunnel, or PUBLIC_URL alone for ngrok, Tailscale or a proxy. See docs/connect.md.";

/**
 * Resolves once `address.outside` is set and reachable. `onMoved` is called whenever that changes later.
 * The signal aborts when the user stops Baton before then.
 */
export async function startTunnel(
  core: AuditedCore,
  address: PublicAddress,
  { signal, onMoved }: { readonly signal: AbortSignal; readonly onMoved: () => void },
): Promise<Tunnel> {
  const plan: TunnelPlan = { ...core, localOrigin: address.local, named: namedTunnelOf(core.settings) };
  const notes: string[] = [];
  const close = await keepOpen(plan, signal, (origin) => {
    const before = address.outside;
    if (origin === before) return;
    address.outside = origin;
    notes.splice(0, Infinity, ...retireEarlierAddress(core, origin), FIXED_ADDRESS);
    if (before !== undefined) onMoved();
  });
  return { notes, close };
}

function namedTunnelOf({ tunnelToken: token, publicUrl: origin }: Settings): TunnelPlan["named"] {
  if (token !== undefined && origin !== undefined) return { token, origin };
  if (token !== undefined) {
    throw invalid(
      "TUNNEL_TOKEN does not tell Baton its address.",
      "Set PUBLIC_URL to the host name that you gave the tunnel, such as https://baton.example.com.",
    );
  }
  if (origin === undefined) return undefined;
  throw invalid(
    `--tunnel would get an address of its own, but PUBLIC_URL is ${origin}.`,
    "Leave out one of the two, or set TUNNEL_TOKEN if that is the address of a named tunnel.",
  );
}

/** Ends the sign-ins of the last quick tunnel, which nobody can reach any more, and gives the note that says so. */
function retireEarlierAddress(core: AuditedCore, origin: string): string[] {
  const earlier = core.store.metadata(LAST_QUICK_ADDRESS);
  core.store.setMetadata(LAST_QUICK_ADDRESS, origin);
  if (earlier === undefined || earlier === origin) return [];
  openSignInState(core, new Tokens(core)).grants.lapseAllOf(earlier);
  return [
    `The address has changed: ${earlier} no longer works.\n` +
      "Remove the old connector and add the new address. Approve it under the same name to carry on where it was.",
  ];
}
