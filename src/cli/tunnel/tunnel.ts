import { BatonError } from "../../base/errors.js";
import type { PublicAddress } from "../../http/address.js";
import type { Core } from "../wiring/core.js";

export interface Tunnel {
  /** What the start-up banner should add. */
  readonly notes: readonly string[];
  close(): Promise<void>;
}

/**
 * Resolves once `address.outside` is set and reachable. `onMoved` is called whenever that changes later.
 * The signal aborts when the user stops Baton before then.
 */
export async function startTunnel(
  _core: Core,
  _address: PublicAddress,
  _options: { readonly signal: AbortSignal; readonly onMoved: () => void },
): Promise<Tunnel> {
  throw new BatonError("UNAVAILABLE", "This build has no tunnel.", "Set PUBLIC_URL.");
}
