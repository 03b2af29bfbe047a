import { realpath } from "node:fs/promises";
import { posix } from "node:path";
import { BatonError } from "../../base/errors.js";
import { findProgram } from "../../process/find-program.js";
import { PUBLISHED_PROBLEMS } from "../servers/capabilities.js";
import type { CodeSettings, OtherConfig } from "../settings.js";
import type { Language } from "./language.js";

/** A server that the operator added. It is spoken to in the plain protocol. */
export function otherLanguage(name: string, config: OtherConfig, settings: CodeSettings): Language {
  return {
    name,
    extensions: Object.fromEntries(config.extensions.map((ending) => [ending.toLowerCase(), name])),
    install: `Install the program that languageServers.others.${name}.command names`,
    isBuildFile: (path) => config.buildFiles.includes(posix.basename(path)),
    async find() {
      const command = await findProgram(config.command, settings.hostEnvironment);
      if (command === undefined) return undefined;
      const location = await realpath(command);
      return {
        location,
        async launch({ root }) {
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
            importsBuild: config.needsTrust,
            initializationOptions: config.initializationOptions,
            settings: config.settings,
            capabilities: PUBLISHED_PROBLEMS,
            attach: () => ({ loadsOnOpen: true, projects: async () => [root] }),
          };
        },
      };
    },
  };
}
