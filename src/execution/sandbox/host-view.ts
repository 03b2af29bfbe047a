import { readdir, readlink, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { groupBy } from "../../base/collections.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import type { Mounts } from "../../files/workspace/mounts.js";

/** One mount in the sandbox's file system: the mount point, and the arguments for bubblewrap. */
export interface MountLayer {
  readonly path: string;
  readonly args: readonly string[];
  /** The real host path that is mounted there, if any. */
  readonly shows?: string;
  /** The arguments that follow once all that lies within it is mounted. */
  readonly seal?: readonly string[];
}

export interface HostView {
  readonly homes: readonly string[];
  readonly readable: readonly string[];
  readonly writable: readonly string[];
}

const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];
/** /etc also holds keys and passwords, which a server that runs as root could read. So only these parts are shown. */
const SYSTEM_SETTINGS =
  /^(alternatives|ld\.so\..*|passwd|group|nsswitch\.conf|hosts?(\.conf)?|resolv\.conf|gai\.conf|protocols|services|localtime|timezone|locale\..*|os-release|debian_version|mime\.types|ca-certificates|crypto-policies|fonts|terminfo|java.*|python.*|perl|php|R)$/;
const SYSTEM_FILES = [
  "/etc/ssl/certs",
  "/etc/ssl/cert.pem",
  "/etc/ssl/openssl.cnf",
  "/etc/pki/ca-trust",
  "/etc/pki/java",
  "/etc/pki/tls/certs",
  "/etc/maven/m2.conf",
  "/etc/maven/logging",
];

/** Each takes a mount at every start. */
const MOST_ENTRIES = 300;

const holds = (folder: string, path: string): boolean => segmentsBelow(folder, path) !== undefined;

async function bind(option: string, path: string): Promise<MountLayer[]> {
  const real = await realpath(path).catch(() => undefined);
  return real === undefined ? [] : [{ path, args: [option, real, path], shows: real }];
}

/** The programs, libraries and settings of the operating system, read-only. */
export async function systemLayers(): Promise<MountLayer[]> {
  const folders = SYSTEM_FOLDERS.map((path) => showEntry(path, path));
  const settings = (await readdir("/etc")).filter((name) => SYSTEM_SETTINGS.test(name)).map((name) => `/etc/${name}`);
  const files = [...settings, ...SYSTEM_FILES].map((path) => bind("--ro-bind", path));
  return (await Promise.all([...folders, ...files])).flat();
}

/** All that a program sees outside the workspace: the system, empty temporary and home folders, and the extra paths. */
export async function hostLayers(system: readonly MountLayer[], view: HostView, mounts: Mounts): Promise<MountLayer[]> {
  const empty = ["/tmp", "/var/tmp", ...view.homes].filter((path) => path !== "/" && mounts.place(path) === undefined);
  const layers: MountLayer[] = [...system, ...empty.map((path) => ({ path, args: ["--tmpfs", path] }))];
  const isInProject = (path: string): boolean =>
    mounts.place(path) !== undefined || (mounts.original !== undefined && holds(mounts.original.real, path));
  const extras = await Promise.all([
    ...view.readable.toSorted().map((path) => bind("--ro-bind", path)),
    ...view.writable.map((path) => bind("--bind", path)),
  ]);
  for (const extra of extras.flat()) {
    const { path, shows = path, args } = extra;
    // An agent can make a path in the workspace lead anywhere.
    if (isInProject(path) || isInProject(shows)) continue;
    // A path within another layer may be a link, which cannot be a mount point. So its target is mounted instead.
    const place = isShown(layers, path) ? shows : path;
    const [option = ""] = args;
    if (option === "--bind" || !isShown(layers, place))
      layers.push({ path: place, args: [option, shows, place], shows });
  }
  return layers;
}

/** The same layers, with the hidden paths covered wherever one of them would show any. */
export async function withHidden(
  hidden: readonly string[],
  layers: readonly MountLayer[],
  placeholder: string,
): Promise<MountLayer[]> {
  const covers = await Promise.all(hidden.map((path) => cover(path, layers, placeholder)));
  return [...layers, ...covers.flat()];
}

/**
 * The same layers, without some real paths. A cover would leave the name, so the folder around each is put together anew
 * from its other entries. In a folder that is writable or large, a cover has to do.
 */
export async function withAbsent(
  absent: readonly string[],
  given: readonly MountLayer[],
  placeholder: string,
): Promise<MountLayer[]> {
  const layers = [...given];
  // The outer folders first, since their entries may lead to the inner ones.
  for (const [folder, paths] of groupBy(
    absent.toSorted((a, b) => dirname(a).length - dirname(b).length),
    dirname,
  )) {
    for (const layer of layers.filter(({ shows }) => shows !== undefined && holds(shows, folder))) {
      const path = join(layer.path, relative(layer.shows ?? "", folder));
      if (topAt(layers, path) !== layer) continue;
      const names = layer.args[0] === "--bind" ? undefined : await readdir(folder).catch(() => undefined);
      if (names === undefined || names.length > MOST_ENTRIES) {
        for (const each of paths) layers.push(...(await cover(each, [layer], placeholder)));
      } else if (paths.some((each) => names.includes(basename(each)))) {
        const isFree = (name: string): boolean => !layers.some((other) => other.path === join(path, name));
        const kept = names.filter((name) => !paths.includes(join(folder, name)) && isFree(name));
        const entries = await Promise.all(kept.map((name) => showEntry(join(folder, name), join(path, name))));
        layers.push({ path, args: ["--tmpfs", path], seal: ["--remount-ro", path] }, ...entries.flat());
      }
    }
  }
  return layers;
}

/** Read-only, and a link as a link. One that cannot be reached is left out. */
async function showEntry(source: string, path: string): Promise<MountLayer[]> {
  const target = await readlink(source).catch(() => undefined);
  if (target !== undefined) return [{ path, args: ["--symlink", target, path] }];
  const real = await realpath(source).catch(() => undefined);
  return real === undefined ? [] : [{ path, args: ["--ro-bind-try", real, path], shows: real }];
}

const topAt = (layers: readonly MountLayer[], path: string): MountLayer | undefined =>
  inMountOrder(layers).findLast((layer) => holds(layer.path, path));

function isShown(layers: readonly MountLayer[], path: string): boolean {
  const top = topAt(layers, path);
  return top !== undefined && top.args[0] !== "--tmpfs";
}

async function cover(hidden: string, layers: readonly MountLayer[], placeholder: string): Promise<MountLayer[]> {
  const real = await realpath(hidden).catch(() => undefined);
  if (real === undefined) return [];
  const isFolder = (await stat(real)).isDirectory();
  return layers.flatMap((layer) => {
    const below = layer.shows === undefined ? undefined : segmentsBelow(layer.shows, real);
    if (below === undefined) return [];
    const path = join(layer.path, ...below);
    return [{ path, args: isFolder ? ["--tmpfs", path] : ["--ro-bind", placeholder, path] }];
  });
}

/** A mount hides what was mounted below it earlier, so the shallow ones go first. Of two at one path the later wins. */
export function inMountOrder(layers: readonly MountLayer[]): MountLayer[] {
  const depth = ({ path }: MountLayer): number => path.split("/").filter(Boolean).length;
  return layers.toSorted((a, b) => depth(a) - depth(b));
}
