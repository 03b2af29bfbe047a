import { existsSync } from "node:fs";
import { lstat, realpath, statfs } from "node:fs/promises";
import { join, resolve } from "node:path";
import { BatonError, invalid } from "../../base/errors.js";
import { isWithin } from "../../base/paths.js";
import { explainSystemError, unlessMissing } from "../../base/system-errors.js";
import { preferRealNames } from "./brackets.js";
import type { Mount } from "./checked-path.js";
import { approachesFor, type GlobOptions, type Matcher, matcherFor } from "./globs.js";
import { realLocationOf, segmentsBelow } from "./locate.js";
import { Naming } from "./naming.js";
import { folderIdentityOf, OVERLAYFS } from "./presence.js";
import type { Anchor } from "./spelling.js";

export interface MountSetting {
  readonly name: string;
  readonly folder: string;
  readonly readOnly: boolean;
}

/** The types that Linux's `statfs` gives for file systems that never wait for a network or for another program. */
const LOCAL_FILE_SYSTEMS = new Set(
  Object.values({
    ext4: 0xef53,
    xfs: 0x58465342,
    btrfs: 0x9123683e,
    f2fs: 0xf2f52010,
    zfs: 0x2fc12fc1,
    bcachefs: 0xca451a4e,
    tmpfs: 0x01021994,
    overlayfs: OVERLAYFS,
  }),
);

/** The folders that make up a workspace, and the names that it gives to places in them. */
export class Mounts {
  private constructor(
    readonly root: Mount,
    readonly others: readonly Mount[],
    /** Each folder by the spelling that the operator gave and by its real one. */
    readonly anchors: readonly Anchor[],
    /** For a task's worktree, the project's own folder. An absolute path in that means the same file here. */
    readonly original: Mount | undefined,
  ) {}

  /** This runs at start-up, so its errors are for the operator and do name host paths. */
  static async open(
    rootSetting: MountSetting,
    otherSettings: readonly MountSetting[],
    original?: Mounts,
  ): Promise<Mounts> {
    const root = await openMount(rootSetting);
    const others = await Promise.all(otherSettings.map(openMount));
    const all = [root, ...others];
    for (const mount of others) {
      const nested = (other: Mount): boolean =>
        other !== mount &&
        (segmentsBelow(other.real, mount.real) ?? segmentsBelow(mount.real, other.real)) !== undefined;
      if (all.some(nested)) throw badMount(mount, "overlaps the root or another mount", "Name a separate folder.");
      if (await unlessMissing(lstat(join(root.real, mount.name)))) {
        throw badMount(mount, "would hide the entry of that name in the root", "Give it another name.");
      }
    }
    const anchors = [
      ...all.map(({ name, real }) => ({ name, absolute: real })),
      ...[rootSetting, ...otherSettings].map(({ name, folder }) => ({ name, absolute: resolve(folder) })),
      ...(original?.anchors ?? []),
    ];
    return new Mounts(root, others, anchors, original?.root);
  }

  /** The mount that a workspace name falls in, by its first segment. */
  mountOf(name: string): Mount {
    return this.others.find((mount) => isWithin(mount.name, name)) ?? this.root;
  }

  /** A first segment, or the name of the mount that it spells. A mount counts as an entry of the root. */
  spellFirst(segment: string): string {
    const { naming } = this.root;
    return this.others.find(({ name }) => naming.keyOf(name) === naming.keyOf(segment))?.name ?? segment;
  }

  /** Equal for two workspace names of one file, whether or not it exists. */
  keyOf(name: string): string {
    const mount = this.mountOf(name);
    return mount.name + mount.naming.keyOf(name.slice(mount.name.length));
  }

  ignoresCase(name: string): boolean {
    return this.mountOf(name).naming.ignoresCase;
  }

  /**
   * Matches globs in any letter case on the disks that ignore it, and exactly on the others. Brackets that are part of
   * a real name stand for themselves.
   */
  matcherFor(given: readonly string[], options: GlobOptions = {}, compile = matcherFor): Matcher {
    const globs = given.map((glob) => preferRealNames(glob, (_, offset, whole) => this.existsUpTo(whole, offset)));
    const exact = compile(globs, options);
    const reaches = (mount: Mount): boolean =>
      mount === this.root || this.root.naming.ignoresCase || approachesFor(globs, options)(mount.name);
    const loose = [this.root, ...this.others].filter((mount) => mount.naming.ignoresCase && reaches(mount));
    if (loose.length === 0) return exact;
    const inAnyCase = compile(globs, { ...options, ignoreCase: true });
    return (name) => (loose.includes(this.mountOf(name)) ? inAnyCase : exact)(name);
  }

  /** Whether a glob, read as a path through the name at an offset, names something on disk. */
  private existsUpTo(glob: string, offset: number): boolean {
    const names = (glob.slice(0, offset) + glob.slice(offset).replace(/[\\/].*/s, "")).split(/[\\/]/);
    return !names.includes("..") && existsSync(this.hostPathOf(names.filter((name) => /[^.]/.test(name)).join("/")));
  }

  /** Where a name that passes through no link lies on the host. */
  hostPathOf(name: string): string {
    const mount = this.mountOf(name);
    return join(mount.real, name.slice(mount.name.length));
  }

  /** The workspace's name for a real location, or undefined when it lies outside. */
  place(real: string): { mount: Mount; relative: string } | undefined {
    for (const mount of [this.root, ...this.others]) {
      const segments = segmentsBelow(mount.real, real);
      if (segments === undefined) continue;
      if (mount !== this.root) segments.unshift(mount.name);
      const relative = segments.join("/") || ".";
      return this.mountOf(relative) === mount ? { mount, relative } : undefined;
    }
    return undefined;
  }

  /** Whether a path of the host, which need not exist yet, lies in the workspace. */
  async contains(hostPath: string): Promise<boolean> {
    return this.place(await realLocationOf(hostPath)) !== undefined;
  }
}

async function openMount({ name, folder, readOnly }: MountSetting): Promise<Mount> {
  const real = await realpath(folder).catch((error: unknown) => {
    throw explainSystemError(error, `serve ${folder}`);
  });
  const opened = await folderIdentityOf(real);
  if (!opened.stats.isDirectory()) throw invalid(`Cannot serve ${folder}: it is not a folder.`, "Name a folder.");
  return {
    name,
    real,
    readOnly,
    opened,
    isLocal: await isOnLocalDisk(real),
    naming: await Naming.learn(real, readOnly),
  };
}

/**
 * A local disk answers a small read in a sixth of the time that a trip through the thread pool takes. Any other kind,
 * such as NFS, FUSE or a virtual machine's shared folder, could block the event loop for as long as it does not answer.
 */
async function isOnLocalDisk(real: string): Promise<boolean> {
  // On Windows the type is always 0, but the real path of a share, a mapped drive or a WSL folder has the UNC form.
  if (process.platform === "win32") return /^[a-z]:/i.test(real);
  try {
    const { type } = await statfs(real);
    // macOS numbers file systems in the order of their loading, so the only known type is that of the system's volume.
    if (process.platform === "darwin") return type === (await statfs("/")).type;
    return process.platform === "linux" && LOCAL_FILE_SYSTEMS.has(type);
  } catch {
    return false;
  }
}

function badMount(mount: Mount, problem: string, suggestion: string): BatonError {
  return invalid(`MOUNTS: ${mount.name} ${problem}.`, suggestion);
}
