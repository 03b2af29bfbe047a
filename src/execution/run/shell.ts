import { existsSync } from "node:fs";
import type { Invocation } from "../../base/process/environment.js";
import { asTyped, inCommandPrompt, IS_WINDOWS, NO_CURRENT_FOLDER } from "../../base/process/windows.js";

/** Runs a command line in the platform's shell: bash where there is one, since that is what models write. */
export function inShell(commandLine: string, operands: readonly string[] = []): Invocation {
  if (IS_WINDOWS) return inCommandPrompt(commandLine);
  // With a socket as its input, which is what Node's pipes are, bash would take itself for a remote login and read .bashrc.
  const [program, ...options] = existsSync("/bin/bash") ? (["/bin/bash", "--norc"] as const) : (["/bin/sh"] as const);
  return { program, args: [...options, "-c", "--", commandLine, program, ...operands] };
}

/** Like `inShell`, for a command that behaves as in a terminal. Only a single pipe keeps its two outputs in order. */
export function inShellWithOneOutput(commandLine: string): Invocation {
  if (!IS_WINDOWS) return inShell(`exec 2>&1; ${commandLine}`);
  // Such a command is meant to run the project's code, and `gradlew` in it means the file in the current folder.
  return { ...asTyped(commandLine), environment: { [NO_CURRENT_FOLDER]: undefined } };
}
