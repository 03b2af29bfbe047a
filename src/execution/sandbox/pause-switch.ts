import type { Caller } from "../../base/caller.js";

/** The owner's pause, as the programs that write to the workspace for themselves meet it. */
export interface PauseSwitch {
  /** Undefined while the workspace is open. */
  readonly since: number | undefined;
  binds(caller: Caller): boolean;
  /** Throws if it binds this caller. */
  check(caller: Caller): void;
}

const POLL_MS = 100;

/** Another process may throw the switch, and sends no word. This keeps looking until its result is called. */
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
