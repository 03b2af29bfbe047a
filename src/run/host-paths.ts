import { sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Workspace } from "../workspace/workspace.js";

/** Puts the workspace's names in place of the absolute paths that programs print. */
export function withWorkspaceNames(text: string, { mounts }: Workspace): string {
  let named = text;
  for (const { name, real } of [mounts.root, ...mounts.others]) {
    const prefix = name === "" ? "" : `${name}/`;
    named = named
      .replaceAll(`${pathToFileURL(real).href}/`, () => prefix)
      .replaceAll(`${real}${sep}`, () => prefix)
      .split(real)
      // What merely starts with the root's name, such as a sibling folder, is another path.
      .reduce((before, after) => before + (/^[\w.-]/.test(after) ? real : name || ".") + after);
  }
  return named;
}
