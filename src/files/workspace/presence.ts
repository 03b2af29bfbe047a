// Notices when a working copy's folders are no longer the ones that were opened. No failure is remembered, so all works
// again once they are back. No folder is held open, which would keep a disk from being ejected.
import { lstatSync, type Stats } from "node:fs";
import { lstat, statfs } from "node:fs/promises";
import { BatonError } from "../../base/errors.js";
import type { Store } from "../../base/store/store.js";
import { isMissing, systemCode } from "../../base/system-errors.js";
import type { Mount } from "./checked-path.js";

/** The `statfs` type of overlayfs, which is local, but may renumber a folder, and gives it a new birth time when written. */
export const OVERLAYFS = 0x794c7630;

export async function folderIdentityOf(real: string): Promise<Mount["opened"]> {
  return { stats: await lstat(real), diskType: (await statfs(real).catch(() => undefined))?.type };
}

/** Rejects with the cause, at the cost of one `stat`. */
export async function checkMount(mount: Mount): Promise<void> {
  const { real, opened } = mount;
  let now: Stats;
  try {
    now = mount.isLocal ? lstatSync(real) : await lstat(real);
  } catch (error) {
    const problem = isMissing(error) ? "is gone" : `cannot be reached (${systemCode(error)})`;
    throw unavailable(mount, `${problem}: it was moved or deleted, or its disk is away`, "where it is now");
  }
  if (now.isDirectory() && isSameInode(mount, now)) {
    // A disk that is mounted again may get another device number, so that alone proves nothing.
    if (now.dev === opened.stats.dev || (await folderIdentityOf(real)).diskType === opened.diskType) return;
  }
  throw unavailable(mount, "was replaced, or its disk was unmounted", "on what is there now");
}

/** What every call needs: the root and the state folder. Another mount is checked when a path leads into it. */
export class Presence {
  /** @param isStandIn Whether the root is an empty folder in the place of one that was lost. */
  constructor(
    private readonly root: Mount,
    private readonly store: Store,
    private readonly isStandIn: boolean,
  ) {}

  async check(): Promise<void> {
    this.store.checkPresent();
    await checkMount(this.root);
  }

  /** Also makes sure that the lost root has not since been found, and been given the journal. */
  async checkForWriting(): Promise<void> {
    await this.check();
    if (!this.isStandIn || this.store.metadata("root") === this.root.real) return;
    throw new BatonError(
      "UNAVAILABLE",
      "The workspace's history has moved on to another folder, so nothing more can be written here.",
      "Ask the owner to stop this server, and to use the one for that folder.",
    );
  }
}

/** True where inode numbers say nothing: FUSE, exFAT and network disks may renumber a folder at any time. */
function isSameInode({ isLocal, opened: { stats, diskType } }: Mount, now: Stats): boolean {
  if (!isLocal || diskType === OVERLAYFS) return true;
  if (now.ino !== stats.ino) return false;
  // Linux gives a deleted folder's number to the next one. Where it has no birth time, Node repeats the change time.
  const hasBirthTime = process.platform === "linux" && [stats, now].some((it) => it.birthtimeMs !== it.ctimeMs);
  return !hasBirthTime || now.birthtimeMs === stats.birthtimeMs;
}

function unavailable({ name }: Mount, problem: string, where: string): BatonError {
  return new BatonError(
    "UNAVAILABLE",
    `${name === "" ? "The workspace's root folder" : `The mount ${name}`} ${problem}.`,
    `Ask the owner to put it back, or to start Baton again ${where}.`,
    { retryable: true },
  );
}
