import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { BatonError, invalid } from "../../base/errors.js";
import { nearest } from "../../base/nearest.js";
import { settingsOf } from "../open.js";
import { hostPath } from "../settings/setting.js";
import { stopSignal } from "../stop-signal.js";

interface ServeOptions {
  readonly stdio?: boolean;
  readonly tunnel?: boolean;
  readonly auth: boolean;
}

/** The commands to which a flag of the server means something. The first two show what a server would do. */
const ALSO_FOR: Readonly<Record<string, readonly string[]>> = { readOnly: ["config", "tools"], check: ["project"] };

export function addServe(program: Command): void {
  const flags = [
    new Option("--stdio", "serve the program that starts Baton, instead of HTTP").conflicts("tunnel"),
    new Option("--tunnel", "open a Cloudflare tunnel, so that claude.ai can connect"),
    new Option("--check <command>", "a command that every finished task must pass, from now on"),
    new Option("--no-check", "drop that command"),
    new Option("--read-only", "serve only the tools that read"),
    new Option("--no-auth", "ask for no token; works on loopback only"),
  ];
  for (const flag of flags) program.addOption(flag);
  keepFromCommands(flags, program);
  program
    .argument("[folders...]", "the folders to serve (default: WORKSPACE_ROOT, or ./workspace)")
    .action(async ([folder, ...more]: string[], options: ServeOptions) => {
      for (const each of folder === undefined ? [] : [folder, ...more]) checkNotACommand(each, program);
      const given = settingsOf(program, folder);
      if (given.projectNames) throw invalid("--project is for commands.", "To serve a project, name its folder.");
      if (options.stdio && more.length > 0) throw invalid("--stdio serves one folder.", "Start one Baton for each.");
      const named = more.map((each) => ({ folder: hostPath(each) }));
      const settings = { ...given, furtherProjects: [...named, ...given.furtherProjects] };
      // Each transport loads only its own libraries.
      if (options.stdio) {
        const { serveOverStdio } = await import("../serve/over-stdio.js");
        await serveOverStdio(settings, stopSignal());
      } else {
        const { serveOverHttp } = await import("../serve/over-http.js");
        await serveOverHttp(settings, { tunnel: options.tunnel === true, noAuth: !options.auth }, stopSignal());
      }
    });
}

/** Commander would let every command take these and ignore them, so `token create --read-only` would mislead. */
function keepFromCommands(flags: readonly Option[], program: Command): void {
  const shared = program.options.filter((option) => !flags.includes(option));
  program.configureHelp({ showGlobalOptions: true, visibleGlobalOptions: ({ parent }) => (parent ? shared : []) });
  program.hook("preSubcommand", (_program, command) => {
    const given = flags
      .filter((flag) => !ALSO_FOR[flag.attributeName()]?.includes(command.name()))
      .find((flag) => program.getOptionValueSource(flag.attributeName()) === "cli");
    if (given === undefined) return;
    const name = `baton ${command.name()}`;
    throw invalid(`${given.long} is for serving a folder, and does nothing in \`${name}\`.`, `See \`${name} --help\`.`);
  });
}

/** `baton stauts` or `baton start` should not make and serve a folder of that name. */
function checkNotACommand(folder: string, program: Command): void {
  if (!/^[a-z]+$/i.test(folder) || existsSync(folder)) return;
  const near = nearest(folder, ["help", ...program.commands.map((command) => command.name())]);
  const hint = near === undefined ? "`baton FOLDER` serves a folder that exists." : `Did you mean \`baton ${near}\`?`;
  throw new BatonError(
    "NOT_FOUND",
    `There is no command or folder ${folder}.`,
    `${hint} To make and serve a new folder, write ./${folder}.`,
  );
}
