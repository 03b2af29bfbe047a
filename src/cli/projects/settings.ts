// The settings of a project other than the first: the server's, but for what is each project's own.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isObject } from "../../base/collections.js";
import { invalid } from "../../base/errors.js";
import { type Config, loadConfig } from "../settings/config-file.js";
import type { Settings } from "../settings/settings.js";
import { workspaceKey } from "../state/location.js";
import type { ListedProject } from "./list.js";

/** A project's own configuration file, or the defaults. */
export function ownConfigOf({ configFile }: Pick<ListedProject, "configFile">): Config {
  const [own, defaults] = [loadConfig(configFile), loadConfig(undefined)];
  const key = (["tools", "oauthClients"] as const).find((name) => !isDeepStrictEqual(own[name], defaults[name]));
  if (key === undefined) return own;
  throw invalid(`${configFile}: ${key} holds for a whole server.`, "Move it to the file that Baton is started with.");
}

/** The server's values, with each that the project's file has changed from its default. */
function overlay<T>(servers: T, own: T, defaults: unknown): T {
  if (isDeepStrictEqual(own, defaults)) return servers;
  if (!isObject(servers) || !isObject(own) || !isObject(defaults)) return own;
  const changed = Object.keys(own).map((key) => [key, overlay(servers[key], own[key], defaults[key])] as const);
  return { ...servers, ...Object.fromEntries(changed) };
}

export function settingsFor(server: Settings, project: ListedProject): Settings {
  if (project.isFirst) return server;
  const { root, configFile, setup, sharesWritable } = project;
  const [own, defaults] = [ownConfigOf(project), loadConfig(undefined)];
  return {
    ...server,
    server,
    root,
    mounts: [],
    runWritable: sharesWritable ? server.runWritable : [],
    projectCheck: undefined,
    dropsCheck: false,
    projectSetup: setup,
    worktreeFolder: server.worktreeFolder && join(server.worktreeFolder, workspaceKey(root)),
    config: {
      ...server.config,
      scripts: own.scripts,
      hooks: own.hooks,
      // These say where the machine's tools are.
      java: overlay(server.config.java, own.java, defaults.java),
      languageServers: overlay(server.config.languageServers, own.languageServers, defaults.languageServers),
    },
    settingsFiles: [...server.settingsFiles, ...(configFile === undefined ? [] : [configFile])],
  };
}
