import { pathToFileURL } from "node:url";
import { escapeRegex } from "../../base/escape-regex.js";
import type { Workspace } from "../../files/workspace/workspace.js";

/** Puts the workspace's names in place of the absolute paths that programs print. */
export function withWorkspaceNames(text: string, { mounts }: Workspace): string {
  let named = text;
  for (const { name, real } of [mounts.root, ...mounts.others]) {
    const spellings = [pathToFileURL(real).href, real].map(escapeRegex).join("|");
    // A path that merely starts or ends like the root is another one.
    const pattern = new RegExp(String.raw`(?<![\w./-])(?:${spellings})(?:([\\/])|(?![\w.-]))`, "g");
    named = named.replaceAll(pattern, (_, slash?: string) => (slash ? name && `${name}/` : name || "."));
  }
  return named;
}
