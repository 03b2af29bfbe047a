import type { Caller } from "../../base/caller.js";

/** The owner's pause. Programs write to the workspace directly, so whatever runs them must enforce the pause itself. */
export interface PauseSwitch {
  /** When the pause began. Undefined while there is none. */
  readonly since: number | undefined;
  binds(caller: Caller): boolean;
  /** Throws if a pause binds this caller. */
  check(caller: Caller): void;
}

const POLL_MS = 100;

/** Polls, since another process may begin a pause, and calls `act` at each poll during one. Returns what stops it. */
export function whilePaused(pause: PauseSwitch, act: () => void): () => void {
  const timer = setInterval(() => {
    if (isOn(pause)) act();
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}

function isOn(pause: PauseSwitch): boolean {
  try {
    return pause.since !== undefined;
  } catch {
    // A store that cannot be read just now is no reason to end the server from a timer.
    return false;
  }
}
