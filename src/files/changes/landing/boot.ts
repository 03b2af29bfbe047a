import { readFileSync } from "node:fs";
import { uptime } from "node:os";
import { MINUTE, SECOND } from "../../../base/clock.js";
import type { Store } from "../../../base/store/store.js";

const noted = new WeakSet<Store>();

/** Names this run of the machine: by the kernel's id where it has one, and else by when it started. */
function currentBoot(): string {
  try {
    return readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim();
  } catch {
    return String(Math.round(Date.now() - uptime() * SECOND));
  }
}

/**
 * Unflushed files outlive a killed process but not a power cut, so only a restart of the machine calls for a replay.
 * It has to write, which a full disk may refuse at the start. So whatever recovers or settles a change calls it first.
 */
export function noteBoot(store: Store): void {
  if (noted.has(store)) return;
  const boot = currentBoot();
  const isSameBoot = (): boolean => {
    const known = store.metadata("boot");
    return known === boot || Math.abs(Number(known) - Number(boot)) < MINUTE / 6;
  };
  const markForReplay = (): void => {
    if (isSameBoot()) return;
    store.sql("UPDATE unsettled_changes SET state = 'replaying' WHERE state IN ('applying', 'applied')").run();
    store.setMetadata("boot", boot);
  };
  if (!isSameBoot()) store.transaction(markForReplay);
  noted.add(store);
}
