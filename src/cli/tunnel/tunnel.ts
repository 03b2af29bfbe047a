import { invalid } from "../../base/errors.js";
import { openSignInState } from "../../server/auth/oauth/state.js";
import { Tokens } from "../../server/auth/tokens.js";
import type { PublicAddress } from "../../server/http/address.js";
import { amongNeighbours } from "../projects/neighbours.js";
import type { Settings } from "../settings/settings.js";
import type { AuditedCore } from "../wiring/core.js";
import type { Server } from "../wiring/server.js";
import type { TunnelPlan } from "./cloudflared.js";
import { keepOpen } from "./keep-open.js";
import { describeMove, type TunnelState } from "./state.js";

export interface Tunnel {
  readonly state: TunnelState | undefined;
  /** What the start-up banner should add. */
  readonly notes: readonly string[];
  close(): Promise<void>;
}

export interface TunnelOptions {
  /** Aborts when the user stops Baton before the tunnel is open. */
  readonly signal: AbortSignal;
  /** Called whenever the state changes after the first connection. `hasMoved` tells that the address has, too. */
  readonly onChange: (state: TunnelState, hasMoved: boolean) => void;
}

const LAST_QUICK_ADDRESS = "quick-tunnel";

const FIXED_ADDRESS =
  "A quick tunnel gets a new address at each start. For a fixed one, set TUNNEL_TOKEN and PUBLIC_URL for a named\n" +
  "Cloudflare tunnel, or PUBLIC_URL alone for ngrok, Tailscale or a proxy. See docs/connect.md.";

/** Resolves once `address.outside` is set and reachable. */
export async function startTunnel(
  core: Server,
  address: PublicAddress,
  { signal, onChange }: TunnelOptions,
): Promise<Tunnel> {
  const parts = amongNeighbours({ ...core, workspace: core.project.workingCopy.workspace }, core.list);
  const plan: TunnelPlan = { ...parts, localOrigin: address.local, named: namedTunnelOf(core.settings) };
  const notes: string[] = [];
  let state: TunnelState | undefined;
  const close = await keepOpen(plan, signal, (status, origin) => {
    if (status === state?.status) return;
    const isFirst = state === undefined;
    const hasMoved = origin !== undefined && origin !== address.outside;
    const formerOrigin = hasMoved ? address.outside : state?.formerOrigin;
    state = { status, since: core.clock.now(), pid: process.pid, formerOrigin };
    if (hasMoved) {
      address.outside = origin;
      const retired = retireEarlierAddress(core, formerOrigin, origin);
      notes.splice(0, Infinity, ...retired, FIXED_ADDRESS);
    }
    if (!isFirst) onChange(state, hasMoved);
  });
  return {
    get state() {
      return state;
    },
    notes,
    close,
  };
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
function retireEarlierAddress(core: AuditedCore, formerOrigin: string | undefined, origin: string): string[] {
  let earlier = formerOrigin;
  try {
    earlier ??= core.store.metadata(LAST_QUICK_ADDRESS);
    if (earlier === origin) return [];
    if (earlier !== undefined) openSignInState(core, new Tokens(core)).grants.lapseAllOf(earlier);
    core.store.setMetadata(LAST_QUICK_ADDRESS, origin);
  } catch (error) {
    // The new address must be announced also when the disk is full.
    core.log.warn({ err: error }, "The tunnel's new address could not be recorded");
  }
  if (earlier === undefined) return [];
  const { summary, advice } = describeMove(earlier);
  return [`${summary}\n${advice}`];
}
