import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import { invalid, messageOf } from "../../base/errors.js";
import { PACKAGE_ROOT } from "../../base/installation.js";
import type { Environment } from "../../base/process/environment.js";
import { withInstalledTools } from "../setup/installed.js";
import { CODE_SETTINGS } from "./code.js";
import { type Config, loadConfig, readSettingsFile } from "./config-file.js";
import { PROJECT_SETTINGS } from "./project.js";
import { DEBUG_SETTINGS, RUN_SETTINGS } from "./run.js";
import { AUDIT_SETTINGS, NOTIFY_SETTINGS, SERVER_SETTINGS } from "./server.js";
import { hostPath, type Setting, type ValuesOf } from "./setting.js";
import { SIGN_IN_SETTINGS } from "./sign-in.js";
import { WORKSPACE_SETTINGS } from "./workspace.js";

/** In the order in which `baton config` and docs/settings.md list them. */
const TABLE = {
  ...WORKSPACE_SETTINGS,
  ...SERVER_SETTINGS,
  ...SIGN_IN_SETTINGS,
  ...PROJECT_SETTINGS,
  ...NOTIFY_SETTINGS,
  ...AUDIT_SETTINGS,
  ...RUN_SETTINGS,
  ...CODE_SETTINGS,
  ...DEBUG_SETTINGS,
};

export const SETTINGS: Readonly<Record<string, Setting<unknown>>> = TABLE;

export interface SettingsSources {
  /** Values from the command line, by the name of their variable. */
  readonly flags?: Environment;
  readonly environment: Environment;
  readonly envFile?: string;
  readonly configFile?: string;
}

export interface Provenance {
  readonly origin: "flag" | "environment" | "env file" | "default";
  readonly text: string | undefined;
}

export type Settings = ValuesOf<typeof TABLE> & {
  readonly config: Config;
  /** The files that the settings came from. They must be out of the agents' reach. */
  readonly settingsFiles: readonly string[];
  /** The options that make another start of Baton read those files. */
  readonly fileOptions: readonly string[];
  /** By variable: the text that was used, and where it came from. */
  readonly provenance: Readonly<Record<string, Provenance>>;
  /** The server's own environment. Pass children only what `essentialEnvironment` keeps of it. */
  readonly hostEnvironment: Environment;
  readonly wslDistribution: string | undefined;
  /** In the settings of a further project, those that they were derived from. */
  readonly server?: Settings;
  /** Set by --no-check. */
  readonly dropsCheck?: boolean;
  /** Set by --project. */
  readonly projectNames?: readonly string[] | undefined;
};

/** Flags beat the environment, which beats the env file. An empty value counts as none. */
export function loadSettings({ flags = {}, environment, envFile, configFile }: SettingsSources): Settings {
  // Never the .env of the current folder: that belongs to the served project.
  const ownEnvFile = join(PACKAGE_ROOT, ".env");
  const envPath = envFile === undefined ? [ownEnvFile].find((path) => existsSync(path)) : hostPath(envFile);
  const configPath = configFile ? hostPath(configFile) : undefined;
  const layers: [Provenance["origin"], Environment][] = [
    ["flag", flags],
    ["environment", environment],
    ["env file", envPath === undefined ? {} : parse(readSettingsFile(envPath))],
  ];

  const values: Record<string, unknown> = {};
  const provenance: Record<string, Provenance> = {};
  for (const [key, setting] of Object.entries(SETTINGS)) {
    const [origin = "default", layer] = layers.find(([, given]) => given[setting.variable]?.trim()) ?? [];
    const text = layer?.[setting.variable]?.trim() ?? setting.fallback;
    provenance[setting.variable] = { origin, text };
    values[key] = text === undefined ? undefined : parseSetting(setting, text, origin);
  }
  return withInstalledTools({
    ...(values as ValuesOf<typeof TABLE>),
    config: loadConfig(configPath),
    settingsFiles: [envPath, configPath].filter((path) => path !== undefined),
    fileOptions: [
      ...(envFile && envPath ? ["--env-file", envPath] : []),
      ...(configPath ? ["--config", configPath] : []),
    ],
    provenance,
    hostEnvironment: environment,
    wslDistribution: environment.WSL_DISTRO_NAME,
  });
}

function parseSetting(setting: Setting<unknown>, text: string, origin: Provenance["origin"]): unknown {
  try {
    return setting.parse(text);
  } catch (error) {
    const where = origin === "flag" ? "on the command line" : `in the ${origin}`;
    const now = setting.secret ? "" : `, where it is ${JSON.stringify(text)}`;
    throw invalid(`${setting.variable} ${messageOf(error)}.`, `Change it ${where}${now}.`);
  }
}
