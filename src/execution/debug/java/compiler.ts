import { readFile, realpath, stat } from "node:fs/promises";
import pMap from "p-map";
import type { Call } from "../../../base/caller.js";
import { BatonError, invalid } from "../../../base/errors.js";
import { filesBelow } from "../../../base/host-files.js";
import { LIMITS } from "../../../base/limits.js";
import { isWithin } from "../../../base/paths.js";
import { formatBytes, showName } from "../../../base/wording.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import { buildJavaProgram, type JavaParts, type JavaProgram } from "../../run/java-program.js";
import { findSources } from "./sources.js";

const STATS_AT_ONCE = 256;

/** Makes the new classes for a swap. */
export interface SwapCompiler {
  /** The sources that were edited since the program was built. */
  edited(call: Call): Promise<string[]>;
  compile(call: Call, paths: readonly string[], release: number | undefined): Promise<Map<string, Buffer>>;
}

/** @param builtAt By the system's clock, as the times of files are. */
export function compilerForLaunched(parts: JavaParts, program: JavaProgram, builtAt: number): SwapCompiler {
  return {
    async edited({ signal }) {
      const { workspace, folder } = program.project;
      const sources = await findSources({ ...parts, workspace }, folder, signal);
      const candidates = sources.files.filter((path) => path.endsWith(".java"));
      const stats = await pMap(candidates, (path) => stat(sources.absolute(path)).catch(() => undefined), {
        concurrency: STATS_AT_ONCE,
      });
      const edited = candidates.filter((_, at) => Math.floor(stats[at]?.ctimeMs ?? 0) > builtAt);
      if (edited.length > 0) return edited;
      throw new BatonError("NOT_FOUND", "No Java source has changed since the launch.", "Edit one first.");
    },
    compile: (call, paths, release) => compileIn(program, call, paths, release),
  };
}

/** An attached program has no known class path, so this builds the named project, or the one around the sources. */
export function compilerForAttached(parts: JavaParts, project: CheckedPath | undefined): SwapCompiler {
  return {
    async edited() {
      throw invalid("Baton cannot tell what an attached program was built from.", "Give paths.");
    },
    async compile(call, paths, release) {
      const first = await parts.workspace.as(call.caller.principal).resolve(paths[0] ?? ".", "read");
      const program = await buildJavaProgram(parts, call, project ?? first);
      try {
        return await compileIn(program, call, paths, release);
      } finally {
        await program.remove();
      }
    },
  };
}

async function compileIn(
  program: JavaProgram,
  call: Call,
  paths: readonly string[],
  release: number | undefined,
): Promise<Map<string, Buffer>> {
  const folder = program.project.folder.realRelative;
  const stray = paths.find((path) => !path.endsWith(".java") || !isWithin(folder, path));
  if (stray === undefined) return readClasses(await program.recompile(call, paths, release));
  const message = `${showName(stray)} is not a .java file of the project in ${showName(folder)}.`;
  throw invalid(message, "Leave it out.");
}

/**
 * The classes that a compiler left in a folder, by name. An annotation processor is the project's own code and could have
 * left links to what only the server may read, so none is followed.
 */
async function readClasses(root: string): Promise<Map<string, Buffer>> {
  const classes = new Map<string, Buffer>();
  if ((await realpath(root).catch(() => undefined)) !== root) return classes;
  let bytes = 0;
  for (const { dirent, hostPath, relative } of await filesBelow(root)) {
    if (!dirent.isFile() || !relative.endsWith(".class")) continue;
    bytes += (await stat(hostPath)).size;
    if (bytes > LIMITS.debugSwapBytes) {
      const message = `The new classes are over ${formatBytes(LIMITS.debugSwapBytes)}.`;
      throw new BatonError("TOO_LARGE", message, "Name fewer paths, or start the program again.");
    }
    classes.set(relative.slice(0, -".class".length).replaceAll("/", "."), await readFile(hostPath));
  }
  return classes;
}
