import { lstat, realpath, stat, statfs } from "node:fs/promises";
import { join, parse, resolve } from "node:path";
import { BatonError, invalid } from "../../base/errors.js";
import { isWithin } from "../../base/paths.js";
import { explainSystemError, unlessMissing } from "../../base/system-errors.js";
import type { Mount } from "./checked-path.js";
import { locate, segmentsBelow } from "./locate.js";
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
    overlayfs: 0x794c7630,
  }),
);

/** The folders that make up a workspace, and the names that it gives to places in them. */
export class Mounts {
  private constructor(
    readonly root: Mount,
    readonly others: readonly Mount[],
    /** Each folder by the spelling that the operator gave and by its real one. */
    readonly anchors: readonly Anchor[],
  ) {}

  /** This runs at start-up, so its errors are for the operator and do name host paths. */
  static async open(rootSetting: MountSetting, otherSettings: readonly MountSetting[]): Promise<Mounts> {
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
    ];
    return new Mounts(root, others, anchors);
  }

  /** The mount that a workspace name falls in, by its first segment. */
  mountOf(name: string): Mount {
    return this.others.find((mount) => isWithin(mount.name, name)) ?? this.root;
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
    const absolute = resolve(hostPath);
    const { root } = parse(absolute);
    const { real } = await locate({ real: root, isLocal: false }, segmentsBelow(root, absolute) ?? [], true);
    return this.place(real) !== undefined;
  }
}

async function openMount({ name, folder, readOnly }: MountSetting): Promise<Mount> {
  const real = await realpath(folder).catch((error: unknown) => {
    throw explainSystemError(error, `serve ${folder}`);
  });
  if ((await stat(real)).isDirectory()) return { name, real, readOnly, isLocal: await isOnLocalDisk(real) };
  throw invalid(`Cannot serve ${folder}: it is not a folder.`, "Name a folder.");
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
