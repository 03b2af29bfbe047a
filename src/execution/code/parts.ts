import type { Log } from "../../base/log.js";
import type { Environment } from "../../base/process/environment.js";
import type { Search } from "../../files/search/search.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { PauseSwitch } from "../sandbox/pause-switch.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { BuildTool } from "./languages/java/build-tools.js";

export interface JavaConfig {
  readonly home?: string;
  /** Runs the server. */
  readonly toolingJdk?: string;
  /** What projects compile against. The first is the default. */
  readonly projectJdks: readonly string[];
  /** Folders, relative to the root. */
  readonly excludedModules: readonly string[];
  readonly classpath: readonly string[];
  readonly mavenSettings?: string;
  readonly gradleHome?: string;
  readonly gradleUserHome?: string;
  readonly heapMegabytes: number;
}

export interface AddedServerConfig {
  readonly command: string;
  readonly args: readonly string[];
  readonly extensions: readonly string[];
  readonly buildFiles: readonly string[];
  readonly readable: readonly string[];
  readonly needsTrust: boolean;
  readonly initializationOptions?: object;
  readonly settings: object;
}

export interface CodeSettings {
  readonly trustWorkspace: boolean;
  readonly codeOffline: boolean;
  readonly codeIdleSeconds: number;
  readonly codeWaitSeconds: number;
  readonly codeCheckSeconds: number;
  readonly readOnly: boolean;
  readonly strictEdits: boolean;
  readonly protectedPaths: readonly string[];
  readonly defaultEncoding?: string;
  readonly hostEnvironment: Environment;
  readonly config: {
    /** Shared with the test runner. */
    readonly java: {
      readonly build?: BuildTool;
      readonly mavenRepository?: string;
      readonly junit?: readonly string[];
      readonly libraries?: readonly string[];
    };
    readonly languageServers: {
      readonly java: JavaConfig;
      readonly typescript: { readonly home?: string };
      readonly python: { readonly home?: string; readonly interpreter?: string };
      readonly others: Readonly<Record<string, AddedServerConfig>>;
    };
  };
}

export interface ServerParts {
  readonly settings: CodeSettings;
  /** With the owner's rights. Only callers who may read all of it get these tools. */
  readonly workspace: Workspace;
  readonly search: Search;
  readonly sandbox: Sandbox;
  readonly pause: PauseSwitch;
  /** With a PATH on which no agent can have put a program. */
  readonly trustedEnvironment: Environment;
  readonly stateFolder: string;
  readonly log: Log;
}
