// Other programs take no lock, and may change the disk during a call. This file holds the defences against that.
import { closeSync, constants, existsSync, openSync, readlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { BatonError } from "../../base/errors.js";
import { showName } from "../../base/wording.js";

/** The disk is not as the plan found it, since a person's editor takes no lock. Planning again usually gets past it. */
export class Interference extends BatonError {
  constructor(name: string) {
    super("CONFLICT", `Another program changed ${showName(name)} during the call.`, "Try again.", { retryable: true });
  }
}

/** Linux's flag for a descriptor that only marks a location, and needs no read permission. Node does not export it. */
const O_PATH = 0o10000000;
const hasDescriptorPaths = process.platform === "linux" && existsSync("/proc/self/fd");

/** The /proc path of an open descriptor, or `otherwise` on a system without one. */
export function pathOfOpen(descriptor: number, otherwise: string): string {
  return hasDescriptorPaths ? `/proc/self/fd/${descriptor}` : otherwise;
}

/** Whether a descriptor refers to this real path. Always true on a system that cannot tell. */
export function isOpenAt(descriptor: number, real: string): boolean {
  return !hasDescriptorPaths || readlinkSync(pathOfOpen(descriptor, real)) === real;
}

/**
 * Runs work on a path whose folder is held open. A running command can put a link in a folder's place at any moment,
 * which would lead a write by name out of the workspace. Node has no `openat`, but Linux's /proc does the same job.
 */
export async function pinned(name: string, real: string, work: (path: string) => Promise<void>): Promise<void> {
  if (!hasDescriptorPaths) return work(real);
  const folder = dirname(real);
  const descriptor = openSync(folder, O_PATH | constants.O_DIRECTORY);
  try {
    if (!isOpenAt(descriptor, folder)) throw new Interference(name);
    await work(`${pathOfOpen(descriptor, folder)}/${basename(real)}`);
  } finally {
    closeSync(descriptor);
  }
}

/** A descriptor that keeps what is at a path from being freed, on a system where that hinders no rename. */
export function holdIfPossible(path: string): number | undefined {
  try {
    return hasDescriptorPaths ? openSync(path, O_PATH | constants.O_NOFOLLOW) : undefined;
  } catch {
    return undefined;
  }
}
