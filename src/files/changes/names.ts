import { join } from "node:path";
import type { Mounts } from "../workspace/mounts.js";

/** The folders above a workspace name, outermost first, without the root. */
export function ancestorsOf(name: string): string[] {
  const ancestors: string[] = [];
  for (let end = name.indexOf("/"); end !== -1; end = name.indexOf("/", end + 1)) ancestors.push(name.slice(0, end));
  return ancestors;
}

export function parentOf(name: string): string {
  return name.includes("/") ? name.slice(0, name.lastIndexOf("/")) : ".";
}

export function baseOf(name: string): string {
  return name.slice(name.lastIndexOf("/") + 1);
}

export function mountOf(mounts: Mounts, name: string): Mounts["root"] {
  return mounts.others.length === 0 ? mounts.root : mounts.named(name.split("/", 1)[0]);
}

/** Where a real name lies on the host. */
export function hostPathOf(mounts: Mounts, name: string): string {
  const mount = mountOf(mounts, name);
  return join(mount.real, name.slice(mount.name.length));
}

/** A name as a file system that ignores letter case and Unicode form would know it. */
export function folded(name: string): string {
  return name.normalize("NFC").toLowerCase();
}
