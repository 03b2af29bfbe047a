import { realpath } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { exists } from "../../../base/host-files.js";
import type { Environment } from "../../../base/process/environment.js";
import { findProgram } from "../../../base/process/find-program.js";

/** The `node_modules` that holds all of these files: the one in `home`, or else the one that a program on PATH is from. */
export async function findModules(
  files: readonly string[],
  { home, program, environment }: { home: string | undefined; program: string; environment: Environment },
): Promise<string | undefined> {
  const candidates = home === undefined ? await modulesBehind(program, environment) : [join(home, "node_modules")];
  for (const folder of candidates) {
    const found = await Promise.all(files.map((file) => exists(join(folder, file))));
    if (!found.includes(false)) return realpath(folder);
  }
  return undefined;
}

async function modulesBehind(name: string, environment: Environment): Promise<string[]> {
  const program = await findProgram(name, environment);
  if (program === undefined) return [];
  const segments = (await realpath(program)).split(sep);
  const linkedInto = segments.slice(0, segments.lastIndexOf("node_modules") + 1).join(sep);
  // On Windows, npm puts a script beside the folder in place of a link into it.
  return [linkedInto, join(dirname(program), "node_modules")].filter((folder) => folder !== "");
}

/** The folders on the host of the files whose names match, or the root when there is none. */
export function foldersOf(root: string, files: readonly string[], name: RegExp): string[] {
  const folders = files.filter((file) => name.test(file)).map((file) => dirname(join(root, file)));
  return folders.length > 0 ? [...new Set(folders)] : [root];
}
