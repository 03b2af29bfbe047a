import type { Command } from "commander";
import { OWNER } from "../base/caller.js";
import { invalid } from "../base/errors.js";
import { releaseReserveIfFull } from "../base/store/reserve.js";
import { isDiskFull, stateDiskFull } from "../base/store/sqlite.js";
import { prepareEmptyWorkspace } from "../project/operations/first-start.js";
import { Audit } from "../server/audit/audit.js";
import type { CallSource } from "../tools/calls/pipeline.js";
import { chooseRoot } from "./known-workspaces.js";
import { keepProjectCheck } from "./serve/project-check.js";
import { loadSettings, type Settings } from "./settings/settings.js";
import { remark } from "./terminal.js";
import { type AuditedCore, type Core, openCore } from "./wiring/core.js";
import { openServer, type Server } from "./wiring/server.js";

/** Where the calls of the owner's commands come from. */
export const AS_OWNER: CallSource = { caller: { principal: OWNER, isPerson: true }, inOwnFolder: true };

/** The program's own options that bear on settings. */
interface SharedOptions {
  readonly root?: string;
  readonly envFile?: string;
  readonly config?: string;
  readonly readOnly?: boolean;
  readonly check?: string | false;
}

export function settingsOf(command: Command, folder?: string): Settings {
  const { root, envFile, config, readOnly, check } = command.optsWithGlobals<SharedOptions>();
  if (typeof check === "string" && check.trim() === "")
    throw invalid("--check needs a command.", "To do without one, pass --no-check.");
  const settings = loadSettings({
    flags: { WORKSPACE_ROOT: folder ?? root, READ_ONLY: readOnly?.toString(), PROJECT_CHECK: check || undefined },
    environment: process.env,
    envFile,
    configFile: config,
  });
  return { ...settings, dropsCheck: check === false };
}

/** The settings, with the root that a subcommand means. */
export function workspaceSettingsOf(command: Command): Settings {
  const settings = settingsOf(command);
  return { ...settings, root: chooseRoot(settings) };
}

/** Opens the workspace for serving. Unlike a subcommand, a server creates the handoff files in an empty workspace. */
export async function openToServe(settings: Settings): Promise<Server> {
  const core = await openCore(settings);
  const baton = await openServer(core);
  await keepProjectCheck(baton).catch(async (error: unknown) => {
    await baton.close();
    throw error;
  });
  // It stays empty, since it may only stand in for a folder that was moved, or a disk that is not mounted.
  if (core.lostRoot !== undefined) return baton;
  await prepareEmptyWorkspace(baton.project).catch((error: unknown) => {
    baton.log.warn({ err: error }, "The four handoff files could not be created");
  });
  return baton;
}

async function openForCommand(settings: Settings): Promise<Core> {
  const core = await openCore(settings);
  for (const warning of core.warnings) remark(`Warning: ${warning}`);
  return core;
}

/** Runs a subcommand that needs only the workspace, its store and its audit. */
export async function withCore<T>(command: Command, work: (core: Core & AuditedCore) => Promise<T> | T): Promise<T> {
  const core = await openForCommand(workspaceSettingsOf(command));
  const audit = new Audit(core);
  try {
    // The owner must be able to revoke a token on a full disk too.
    await releaseReserveIfFull(core.store.folder);
    return await work({ ...core, audit });
  } catch (error) {
    throw isDiskFull(error) ? stateDiskFull() : error;
  } finally {
    await audit.close();
    await core.store.close();
  }
}

/** Runs a subcommand that calls tools, with `baton.pipeline.invoke`, or the project under them. */
export async function withBaton<T>(command: Command, work: (baton: Server) => Promise<T> | T): Promise<T> {
  // The owner's commands work whichever tools the agents are offered.
  const settings = workspaceSettingsOf(command);
  const config = { ...settings.config, tools: { hide: [], descriptions: {} } };
  const baton = await openServer(await openForCommand({ ...settings, config, toolsets: ["files", "git", "handoff"] }));
  try {
    return await work(baton);
  } catch (error) {
    throw isDiskFull(error) ? stateDiskFull() : error;
  } finally {
    await baton.close();
  }
}
