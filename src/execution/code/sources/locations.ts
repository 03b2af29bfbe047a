import { sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { homeOf } from "../../../base/process/environment.js";
import type { Workspace } from "../../../files/workspace/workspace.js";
import type { ServerParts } from "../parts.js";

export const WITHHELD = "Some results lie in protected files or outside the root, and are left out.";

const CLASS_FILE = /^jdt:\/\/contents\/([^?]+)/;
const INSTALLED = /.*\/(?:node_modules|site-packages|dist-packages|typeshed-fallback|lib\/python[\d.]+)\/(.+)/;
const FILE_ADDRESS = /\b(?:file|jdt):\/[^\s"')\]>]*/g;
const SYSTEM_PATH =
  /(?<![\w.*/<-])(?:\/(?:usr|opt|home|root|Users|var|tmp|etc|nix|mnt|srv)\/|[A-Z]:\\)[^\s"'`)\]>,;]*/g;

/** What a URI refers to. With neither field, the file is protected or outside the root, and must not be shown. */
export interface ResolvedUri {
  readonly path?: string;
  /** A name such as `java.base/java.util/List.class`. */
  readonly library?: string;
}

/** Whether a file of the workspace belongs to an installed package, and not to the project. */
export const isInstalled = (path: string): boolean => /(^|\/)(node_modules|(site|dist)-packages)\//.test(path);

export function resolveUri(uri: string, workspace: Workspace): ResolvedUri {
  const classFile = CLASS_FILE.exec(uri)?.[1];
  if (classFile !== undefined) return { library: decodeURIComponent(classFile) };
  if (!uri.startsWith("file:")) return {};
  const real = fileURLToPath(uri);
  const path = workspace.mounts.place(real)?.relative;
  if (path === undefined) return { library: INSTALLED.exec(real.replaceAll("\\", "/"))?.[1] };
  return workspace.allows(path, "read") ? { path } : {};
}

const lastSegment = (path: string): string => `…/${path.split("?", 1)[0]?.split(/[\\/]/).at(-1) ?? ""}`;

/**
 * Rewrites the host paths in a server's message: to workspace names within the root, and to base names elsewhere.
 * @param quoted The source that the message is about. A path that stands in it, such as a route, is the project's own text.
 */
export function withoutHostPaths(text: string, { workspace, stateFolder, settings }: ServerParts, quoted = ""): string {
  let cleaned = text;
  const { root } = workspace;
  for (const prefix of [`${pathToFileURL(root).href}/`, root + sep]) cleaned = cleaned.replaceAll(prefix, "");
  cleaned = cleaned
    .replaceAll(FILE_ADDRESS, lastSegment)
    .replaceAll(SYSTEM_PATH, (path) => (quoted.includes(path) ? path : lastSegment(path)));
  const folders = [stateFolder, homeOf(settings.hostEnvironment)].filter((folder) => folder.length > 1);
  return folders.reduce((rest, folder) => rest.replaceAll(folder + sep, "…/"), cleaned);
}
