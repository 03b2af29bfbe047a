import { statSync } from "node:fs";
import { type FileHandle, realpath, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { BatonError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import { unlessMissing } from "../../base/system-errors.js";
import { count } from "../../base/wording.js";
import type { Mount } from "../../files/workspace/checked-path.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import { linkedFoldersOf } from "../../git/checkouts/linked.js";
import { type ClosedEntry, findClosedEntries } from "./closed-entries.js";
import type { MountLayer } from "./host-view.js";
import { openExactly, readGitFile } from "./open-exactly.js";
import type { RootStandIn } from "./sandbox.js";
import { inEverySpelling, needsEverySpelling, spellingsOf } from "./spellings.js";

const FIRST_DESCRIPTOR = 3;
const GIT_CREDENTIAL = /(?<=https?:\/\/)[^/\s]+@|^[ \t]*(extraheader|password|smtppass|token)[ \t]*=.*$/gim;

/**
 * The workspace as one program sees it: git's folders read-only, and secret and protected files covered.
 *
 * Whatever lies inside the workspace is mounted by descriptor. By name, a program that is already running could swap
 * it for a link at the right moment, and have any folder of the host mounted in its place.
 */
export class WorkspaceView {
  readonly layers: MountLayer[] = [];
  private readonly handles: FileHandle[] = [];

  constructor(
    private readonly workspace: Workspace,
    /** The file to show in place of a hidden one. Copies of git's configuration without credentials go beside it. */
    private readonly placeholder: string,
    private readonly protectedPaths: readonly string[],
    private readonly standIn?: RootStandIn,
  ) {}

  /** To be passed to bubblewrap, in this order. */
  get descriptors(): number[] {
    return this.handles.map(({ fd }) => fd);
  }

  async build(readOnly: boolean): Promise<void> {
    const { root, others } = this.workspace.mounts;
    const { folder = root.real, overlays = [] } = this.standIn ?? {};
    await this.showMount({ ...root, real: folder }, root.real, readOnly);
    for (const mount of others) await this.showMount(mount, mount.real, readOnly);
    for (const { name, source } of overlays) {
      const path = join(root.real, name);
      const lower = `/proc/self/fd/${await this.open(source)}`;
      this.layers.push({ path, args: ["--overlay-src", lower, "--tmp-overlay", path] });
      await this.cover({ ...root, name, real: source }, path, false);
    }
    const linked = await linkedFoldersOf(folder);
    for (const path of new Set(linked && [linked.commonDir, linked.gitDir])) {
      const real = await unlessMissing(realpath(path));
      // One that lies in the workspace is shown already.
      if (real !== undefined && !this.workspace.mounts.place(path))
        await this.showGit({ real, isFolder: true }, path, false);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.handles.splice(0).map((handle) => handle.close()));
  }

  private async showMount(mount: Mount, path: string, readOnly: boolean): Promise<void> {
    const isWritable = !readOnly && !mount.readOnly;
    this.layers.push({ path, args: [isWritable ? "--bind" : "--ro-bind", mount.real, path], shows: mount.real });
    await this.cover(mount, path, isWritable);
  }

  /** Covers what is closed in a folder that is shown at `path`. */
  private async cover(mount: Mount, path: string, isWritable: boolean): Promise<void> {
    const shownAt = (real: string): string => path + real.slice(mount.real.length);
    const listings = mount.real === this.standIn?.folder ? this.standIn.listings : undefined;
    const all = await findClosedEntries(mount, this.workspace.protection, this.protectedPaths, listings);
    const closed = all.filter(({ relative, isGit }) => isGit || !this.standIn?.isOpen(relative));
    const hasSpellings = await needsEverySpelling(mount, closed);
    const entries = hasSpellings ? inEverySpelling(mount, closed) : closed;
    const pinned = isWritable ? foldersAbove(entries, mount) : [];
    if (this.layers.length + entries.length + pinned.length > LIMITS.sandboxCovers) throw tooMany(entries.length);
    // A mount point cannot be renamed. Otherwise a secret's folder could move to where the next search would miss it.
    for (const folder of pinned) await this.bind("--bind-fd", folder, shownAt(folder));
    for (const entry of entries) {
      if (entry.isGit) await this.showGit(entry, shownAt(entry.real), hasSpellings);
      else this.hide(entry, shownAt(entry.real));
    }
  }

  private hide({ isFolder }: ClosedEntry, path: string): void {
    const args = isFolder ? ["--tmpfs", path, "--remount-ro", path] : ["--ro-bind", this.placeholder, path];
    this.layers.push({ path, args });
  }

  private async showGit(
    { real, isFolder }: Pick<ClosedEntry, "real" | "isFolder">,
    shownAt: string,
    hasSpellings: boolean,
  ): Promise<void> {
    await this.bind("--ro-bind-fd", real, shownAt);
    if (!isFolder) return;
    const config = (await readGitFile(join(real, "config"))) ?? "";
    const cleaned = config.replaceAll(GIT_CREDENTIAL, "");
    if (cleaned === config) return;
    const copy = join(dirname(this.placeholder), sha256(cleaned));
    // Another sandbox may be showing this very file.
    if (statSync(copy, { throwIfNoEntry: false })?.size !== Buffer.byteLength(cleaned)) await writeFile(copy, cleaned);
    for (const name of hasSpellings ? spellingsOf("config") : ["config"]) {
      const path = join(shownAt, name);
      this.layers.push({ path, args: ["--ro-bind", copy, path] });
    }
  }

  private async bind(option: string, real: string, path: string): Promise<void> {
    this.layers.push({ path, args: [option, String(await this.open(real)), path] });
  }

  /** Gives the descriptor that bubblewrap will have for a path. */
  private async open(real: string): Promise<number> {
    const handle = await openExactly(real);
    if (handle === undefined) throw folderMoved();
    return FIRST_DESCRIPTOR + this.handles.push(handle) - 1;
  }
}

function foldersAbove(entries: readonly ClosedEntry[], mount: Mount): string[] {
  const folders = new Set<string>();
  for (const { real } of entries) {
    for (let folder = dirname(real); folder !== mount.real; folder = dirname(folder)) folders.add(folder);
  }
  return [...folders];
}

function tooMany(found: number): BatonError {
  return new BatonError(
    "TOO_LARGE",
    `The sandbox would have to cover ${count(found, "secret or protected path")}, which with their folders is more than ${LIMITS.sandboxCovers}.`,
    "Ask the owner to list the harmless ones in ALLOWED_SECRETS, or to protect whole folders.",
  );
}

function folderMoved(): BatonError {
  return new BatonError("UNAVAILABLE", "A folder moved while the sandbox was being set up.", "Try again.", {
    retryable: true,
  });
}
