import { type Command, Option } from "commander";
import { existsSync } from "node:fs";
import { BatonError } from "../../base/errors.js";
import { nearest } from "../../base/nearest.js";
import { settingsOf } from "../open.js";
import { stopSignal } from "../stop-signal.js";

interface ServeOptions {
  readonly stdio?: boolean;
  readonly tunnel?: boolean;
  readonly readOnly?: boolean;
  readonly auth: boolean;
}

export function addServe(program: Command): void {
  program
    .argument("[folder]", "the folder to serve (default: WORKSPACE_ROOT, or ./workspace)")
    .addOption(new Option("--stdio", "serve the program that starts Baton, instead of HTTP").conflicts("tunnel"))
    .option("--tunnel", "open a Cloudflare tunnel, so that claude.ai can connect")
    .option("--read-only", "serve only the tools that read")
    .option("--no-auth", "ask for no token; works on loopback only")
    .action(async (folder: string | undefined, options: ServeOptions) => {
      if (folder !== undefined) checkNotACommand(folder, program);
      const settings = settingsOf(program, { WORKSPACE_ROOT: folder, READ_ONLY: options.readOnly?.toString() });
      // Each way in loads only its own libraries.
      if (options.stdio) {
        const { serveOverStdio } = await import("../serve/over-stdio.js");
        await serveOverStdio(settings, stopSignal());
      } else {
        const { serveOverHttp } = await import("../serve/over-http.js");
        await serveOverHttp(settings, { tunnel: options.tunnel === true, noAuth: !options.auth }, stopSignal());
      }
    });
}

/** `baton stauts` should not make and serve a folder of that name. */
function checkNotACommand(folder: string, program: Command): void {
  if (!/^[a-z]+$/i.test(folder) || existsSync(folder)) return;
  const near = nearest(folder, ["help", ...program.commands.map((command) => command.name())]);
  if (near === undefined) return;
  throw new BatonError(
    "NOT_FOUND",
    `There is no command or folder ${folder}.`,
    `Did you mean \`baton ${near}\`? To make and serve a new folder, write ./${folder}.`,
  );
}
