import { realpath } from "node:fs/promises";
import { MINUTE } from "../../../base/clock.js";
import { BatonError } from "../../../base/errors.js";
import { baseOf } from "../../../base/paths.js";
import { findProgram } from "../../../base/process/find-program.js";
import type { AddedServerConfig, CodeSettings } from "../parts.js";
import { PUBLISHED_PROBLEMS } from "../servers/capabilities.js";
import type { LspConnection } from "../servers/connection.js";
import type { Dialect, ServerLanguage } from "./language.js";

/** A server that the operator added. Baton uses only standard LSP with it. */
export function addedLanguage(name: string, config: AddedServerConfig, settings: CodeSettings): ServerLanguage {
  return {
    name,
    extensions: Object.fromEntries(config.extensions.map((ending) => [ending.toLowerCase(), name])),
    install: `Install the program that languageServers.others.${name}.command names`,
    isBuildFile: (path) => config.buildFiles.includes(baseOf(path)),
    async find() {
      const command = await findProgram(config.command, settings.hostEnvironment);
      if (command === undefined) return undefined;
      const location = await realpath(command);
      return {
        location,
        async launch({ root, isPaused }) {
          if (config.needsTrust && !settings.trustWorkspace) {
            throw new BatonError(
              "UNAVAILABLE",
              `The ${name} language server may run the project's code, and the workspace is not trusted.`,
              "Ask the owner to set TRUST_WORKSPACE=true.",
            );
          }
          return {
            command,
            args: config.args,
            readable: [command, location, ...config.readable],
            importsBuild: config.needsTrust && !isPaused,
            awaitsResume: config.needsTrust && isPaused,
            initializationOptions: config.initializationOptions,
            settings: config.settings,
            capabilities: PUBLISHED_PROBLEMS,
            attach: (connection) => dialect(name, connection, root),
          };
        },
      };
    },
  };
}

/** The protocol has no signal for the end of indexing, and a server need not report its progress. */
function dialect(name: string, { progress }: LspConnection, root: string): Dialect {
  const started = performance.now();
  return {
    loadsOnOpen: true,
    projects: async () => [root],
    caveat() {
      const subject = `This answer may be incomplete: the ${name} language server`;
      if (progress.size > 0) return `${subject} is still at work (${[...progress.values()].join("; ")}).`;
      return performance.now() - started < MINUTE ? `${subject} has just started, and may be indexing.` : undefined;
    },
  };
}
