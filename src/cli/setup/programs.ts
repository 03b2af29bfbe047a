// The programs that install for `baton setup`. npm and conda check each download against their registry's hash.
import { basename, dirname } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { cutToLength } from "../../base/budget.js";
import { BatonError } from "../../base/errors.js";
import type { Environment } from "../../base/process/environment.js";
import { findProgram } from "../../base/process/find-program.js";
import { startProgram } from "../../base/process/start-program.js";
import { IS_WINDOWS } from "../../base/process/windows.js";
import { withProgress } from "./progress.js";

export interface InstallContext {
  /** To be filled. It does not exist yet. */
  readonly folder: string;
  /** All of the user's, since it may name a proxy or a mirror. */
  readonly environment: Environment;
  readonly signal: AbortSignal;
}

const LINES_IN_ERROR = 15;
export const TRY_AGAIN = "Mend that, and run the command again.";

export async function demandProgram(name: string, { environment }: InstallContext): Promise<string> {
  const program = await findProgram(name, environment);
  if (program !== undefined) return program;
  throw new BatonError("UNAVAILABLE", `${name} is not on the PATH.`, "Install it, and run the command again.");
}

/** Runs a program with its latest line as the progress. A failure quotes its last lines. */
export function runStep(
  title: string,
  [program, ...args]: readonly [string, ...string[]],
  { folder, environment, signal }: InstallContext,
  suggestion = TRY_AGAIN,
): Promise<void> {
  return withProgress(title, async (report) => {
    // Not the current folder, whose .npmrc an agent may have written.
    const { child, exited } = startProgram(program, args, {
      cwd: dirname(folder),
      environment,
      signal,
      tethered: true,
    });
    child.stdin.end();
    let last: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (printed) => {
        const line = stripVTControlCharacters(printed).replaceAll(/\s+/g, " ").trim();
        if (line === "") return;
        last = [...last, `  ${line}\n`].slice(-LINES_IN_ERROR);
        report(cutToLength(line, 100));
      });
    }
    const { exitCode } = await exited;
    signal.throwIfAborted();
    if (exitCode !== 0)
      throw new BatonError("UNAVAILABLE", `${basename(program)} failed:\n${last.join("")}`, suggestion);
  });
}

export async function installWithNpm(packages: readonly string[], context: InstallContext): Promise<void> {
  const options = ["--prefix", context.folder, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"];
  const npm = await demandProgram("npm", context);
  await runStep(`Installing ${packages.join(", ")} with npm`, [npm, "install", ...options, ...packages], context);
}

export async function findConda(environment: Environment): Promise<string | undefined> {
  // Its packages for Windows have another layout.
  if (IS_WINDOWS) return undefined;
  // A conda is often a function of the shell, which names the program in one of these variables.
  for (const name of [environment.MAMBA_EXE, "micromamba", "mamba", environment.CONDA_EXE, "conda"]) {
    const program = name && (await findProgram(name, environment));
    if (program) return program;
  }
  return undefined;
}

export function installWithConda(conda: string, packages: readonly string[], context: InstallContext): Promise<void> {
  const options = ["--yes", "--prefix", context.folder, "--override-channels", "--channel", "conda-forge"];
  return runStep(
    `Installing ${packages.join(", ")} from conda-forge with ${basename(conda)}`,
    [conda, "create", ...options, ...packages],
    context,
    `${TRY_AGAIN} Or add --no-conda, to use the makers' own archives.`,
  );
}
