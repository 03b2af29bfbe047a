import { fileURLToPath } from "node:url";
import type { Workspace } from "../../../files/workspace/workspace.js";

/** Where an address leads. With neither field, it is outside the root or closed, and nothing of it may be shown. */
export interface Place {
  readonly path?: string;
  /** A name such as `java.base/java.util/List.class`. */
  readonly library?: string;
}

const CLASS_FILE = /^jdt:\/\/contents\/([^?]+)/;
const INSTALLED = /.*\/(?:node_modules|site-packages|dist-packages|typeshed-fallback|lib\/python[\d.]+)\/(.+)/;

/** Whether a file of the workspace belongs to an installed package, and not to the project. */
export const isInstalled = (path: string): boolean => /(^|\/)(node_modules|(site|dist)-packages)\//.test(path);

export function placeOf(uri: string, workspace: Workspace): Place {
  const classFile = CLASS_FILE.exec(uri)?.[1];
  if (classFile !== undefined) return { library: decodeURIComponent(classFile) };
  if (!uri.startsWith("file:")) return {};
  const real = fileURLToPath(uri);
  const path = workspace.mounts.place(real)?.relative;
  if (path === undefined) return { library: INSTALLED.exec(real.replaceAll("\\", "/"))?.[1] };
  return workspace.allows(path, "read") ? { path } : {};
}

export const WITHHELD = "Some results lie in protected files or outside the root, and are left out.";
