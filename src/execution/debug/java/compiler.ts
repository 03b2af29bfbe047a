import { stat } from "node:fs/promises";
import pMap from "p-map";
import type { Call } from "../../../base/caller.js";
import { BatonError } from "../../../base/errors.js";
import { isWithin } from "../../../base/paths.js";
import { showName } from "../../../base/wording.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import { buildJavaProgram, type JavaParts, type JavaProgram } from "../../run/java-program.js";
import { readClasses } from "./class-files.js";
import { findSources } from "./sources.js";

const STATS_AT_ONCE = 256;

/** Makes the new classes for a swap. */
export interface Compiler {
  /** The sources that were edited since the program was built. */
  edited(call: Call): Promise<string[]>;
  compile(call: Call, paths: readonly string[], release: number | undefined): Promise<Map<string, Buffer>>;
}

/** @param builtAt By the system's clock, as the times of files are. */
export function compilerForLaunched(parts: JavaParts, program: JavaProgram, builtAt: number): Compiler {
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

/** Baton did not build such a program, so it builds its project, or the one around the sources, for a class path. */
export function compilerForAttached(parts: JavaParts, project: CheckedPath | undefined): Compiler {
  return {
    async edited() {
      throw new BatonError(
        "INVALID_ARGUMENT",
        "Baton cannot tell what an attached program was built from.",
        "Give paths.",
      );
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
  throw new BatonError("INVALID_ARGUMENT", message, "Leave it out.");
}
