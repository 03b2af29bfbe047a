import { homedir } from "node:os";
import { sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { ServerParts } from "../servers/parts.js";

const FILE_ADDRESS = /\b(?:file|jdt):\/[^\s"')\]>]*/g;
const SYSTEM_PATH =
  /(?<![\w.*/<-])(?:\/(?:usr|opt|home|root|Users|var|tmp|etc|nix|mnt|srv)\/|[A-Z]:\\)[^\s"'`)\]>,;]*/g;

const lastSegment = (path: string): string => `…/${path.split("?", 1)[0]?.split(/[\\/]/).at(-1) ?? ""}`;

/** Servers name files by their place on the host. Those in the root get their workspace names, others just their own. */
export function withoutHostPaths(text: string, { workspace, stateFolder, settings }: ServerParts): string {
  let cleaned = text;
  const { root } = workspace;
  for (const prefix of [`${pathToFileURL(root).href}/`, root + sep]) cleaned = cleaned.replaceAll(prefix, "");
  cleaned = cleaned.replaceAll(FILE_ADDRESS, lastSegment).replaceAll(SYSTEM_PATH, lastSegment);
  const folders = [stateFolder, settings.hostEnvironment.HOME ?? homedir()].filter((folder) => folder.length > 1);
  return folders.reduce((rest, folder) => rest.replaceAll(folder + sep, "…/"), cleaned);
}
