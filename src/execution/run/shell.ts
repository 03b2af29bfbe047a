import { existsSync } from "node:fs";
import type { Environment } from "../../base/process/environment.js";

export interface Invocation {
  readonly program: string;
  readonly args: readonly string[];
  readonly environment?: Environment;
}

/** Runs a command line in the platform's shell: bash where there is one, since that is what models write. */
export function inShell(commandLine: string, operands: readonly string[] = []): Invocation {
  if (process.platform === "win32") {
    // cmd.exe does not understand the quoting that Node gives an argument, but takes a variable as it is.
    const environment = { BATON_COMMAND: commandLine };
    return { program: "cmd.exe", args: ["/d", "/c", "%BATON_COMMAND%"], environment };
  }
  // With a socket as its input, which is what Node's pipes are, bash would take itself for a remote login and read .bashrc.
  const [program, ...options] = existsSync("/bin/bash") ? (["/bin/bash", "--norc"] as const) : (["/bin/sh"] as const);
  return { program, args: [...options, "-c", "--", commandLine, program, ...operands] };
}

/** Like `inShell`, with standard error sent to standard output. Only a single pipe keeps the two in order. */
export function inShellWithOneOutput(commandLine: string): Invocation {
  return inShell(process.platform === "win32" ? commandLine : `exec 2>&1; ${commandLine}`);
}

/** For a program such as mvn, which on Windows is a batch file that only the shell can start. */
export function asBatchFile(program: string, args: readonly string[]): Invocation {
  return process.platform === "win32"
    ? { program: "cmd.exe", args: ["/d", "/c", program, ...args] }
    : { program, args };
}
