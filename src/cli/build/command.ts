import { inShellWithOneOutput } from "../../execution/run/shell.js";
import type { BuildHost, Client } from "./client.js";

export const COMMAND_WARNING =
  "Warning: --command runs with all your rights, and Baton does not confine it. Whoever may plan can steer it, and it can read Baton's tokens.";

/** EX_TEMPFAIL of sysexits.h. A command exits with it to say that it has met a rate limit. */
export const TRY_LATER = 75;

/** What a shell exits with for a program that it may not run, or cannot find. */
export const NOT_STARTED: readonly unknown[] = [126, 127];

/** The operator's own builder. It knows its task from the prompt and the environment. */
export function commandClient(command: string, host: BuildHost): Client {
  const { program, args, environment } = inShellWithOneOutput(command);
  return {
    name: "command",
    reportsCost: false,
    exposure: () => [],
    launch: async ({ prompt, variables }) => ({
      program,
      args,
      environment: { ...host.environment, ...environment, ...variables },
      input: prompt,
    }),
    read: (text) => ({ text, action: text.trim() || undefined }),
  };
}
