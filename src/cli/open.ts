import type { Command } from "commander";
import { OWNER } from "../base/caller.js";
import { systemClock } from "../base/clock.js";
import { invalid } from "../base/errors.js";
import { oneOf } from "../base/project-rights.js";
import { releaseReserveIfFull } from "../base/store/reserve.js";
import { isDiskFull, stateDiskFull } from "../base/store/sqlite.js";
import { Store } from "../base/store/store.js";
import { prepareEmptyWorkspace } from "../project/operations/first-start.js";
import { Audit } from "../server/audit/audit.js";
import type { CallSource } from "../tools/calls/tool-runner.js";
import { ProjectList } from "./projects/list.js";
import { locate, type Location } from "./projects/locate.js";
import { demandRunnableCheck } from "./serve/project-check.js";
import { loadSettings, type Settings } from "./settings/settings.js";
import { remark } from "./terminal.js";
import { type AuditedCore, type Core, createLogger, openCore } from "./wiring/core.js";
import { demandPresent, openFurtherCore } from "./wiring/projects.js";
import { openServer, type Server } from "./wiring/server.js";

/** Where the calls of the owner's commands come from. */
export const AS_OWNER: CallSource = { caller: { principal: OWNER, isPerson: true }, inOwnFolder: true };

/** The program's own options that bear on settings. */
interface SharedOptions {
  readonly root?: string;
  readonly project?: string[];
  readonly envFile?: string;
  readonly config?: string;
  readonly readOnly?: boolean;
  readonly check?: string | false;
}

export function settingsOf(command: Command, folder?: string): Settings {
  const { root, project, envFile, config, readOnly, check } = command.optsWithGlobals<SharedOptions>();
  if (typeof check === "string" && check.trim() === "")
    throw invalid("--check needs a command.", "To do without one, pass --no-check.");
  const settings = loadSettings({
    flags: { WORKSPACE_ROOT: folder ?? root, READ_ONLY: readOnly?.toString(), PROJECT_CHECK: check || undefined },
    environment: process.env,
    envFile,
    configFile: config,
  });
  return { ...settings, dropsCheck: check === false, projectNames: project };
}

/**
 * Opens a folder for serving. Unlike a subcommand, a server creates the handoff files in an empty workspace. Call
 * `keepProjectCheck` once the start is sure.
 */
export async function openToServe(settings: Settings, location?: Location): Promise<Server> {
  const core = await openCore(settings);
  const baton = await openServer(core, location);
  await demandRunnableCheck(baton).catch(async (error: unknown) => {
    await baton.close();
    throw error;
  });
  // Create nothing: this empty folder may stand in for a moved project or an unmounted disk.
  if (core.lostRoot !== undefined) return baton;
  await prepareEmptyWorkspace(baton.project).catch((error: unknown) => {
    baton.log.warn({ err: error }, "The four handoff files could not be created");
  });
  return baton;
}

/** Opens the folder and the state of a project, for a command. */
export async function openLocated(settings: Settings, { project }: Location): Promise<Core> {
  const log = createLogger(settings.logLevel);
  const core = project.isFirst
    ? await openCore({ ...settings, root: demandPresent(project) }, systemClock, log)
    : await openFurtherCore({ settings, clock: systemClock, log }, project);
  for (const warning of core.warnings) remark(`Warning: ${warning}`);
  return core;
}

/** For a command that acts on one project, which is never guessed. WORKSPACE_ROOT names the first. */
export function locateOne(settings: Settings): Location {
  const location = locate(settings);
  if (!location.isUndecided || settings.provenance.WORKSPACE_ROOT?.origin !== "default") return location;
  throw invalid(
    "The server has several projects, and the current folder is in none.",
    `Pass --project with ${oneOf(location.projects)}.`,
  );
}

/** What a command needs that concerns a whole server, such as its credentials. */
export interface ServerState extends AuditedCore {
  readonly projects: ProjectList;
  readonly location: Location;
}

/** Runs a subcommand that needs only the server's store and audit. It works also while a project's folder is away. */
export async function withServerState<T>(
  settings: Settings,
  work: (state: ServerState) => Promise<T> | T,
  // Several projects may be named here, and all are of one server.
  location = locate({ ...settings, projectNames: settings.projectNames?.slice(0, 1) }),
): Promise<T> {
  const store =
    location.serverState === undefined
      ? (await openLocated(settings, location)).store
      : await Store.open(location.serverState);
  const core = { settings, store, clock: systemClock, log: createLogger(settings.logLevel) };
  const audit = new Audit(core);
  try {
    // The owner must be able to revoke a token on a full disk too.
    await releaseReserveIfFull(store.folder);
    return await work({ ...core, audit, projects: new ProjectList(store), location });
  } catch (error) {
    throw isDiskFull(error) ? stateDiskFull() : error;
  } finally {
    await audit.close();
    await store.close();
  }
}

/** Runs a subcommand that calls tools, with `baton.pipeline.invoke`, or the project under them. */
export async function withBaton<T>(
  command: Command,
  work: (baton: Server) => Promise<T> | T,
  place?: Location,
): Promise<T> {
  // The owner's commands work whichever tools the agents are offered.
  const given = settingsOf(command);
  const config = { ...given.config, tools: { hide: [], descriptions: {} } };
  const location = place ?? locateOne(given);
  if (location.isElsewhere)
    remark(`Warning: this acts on ${location.project.root}, which WORKSPACE_ROOT names, not on the current folder.`);
  const core = await openLocated({ ...given, config, toolsets: ["files", "git", "handoff"] }, location);
  const baton = await openServer(core, location);
  try {
    return await work(baton);
  } catch (error) {
    throw isDiskFull(error) ? stateDiskFull() : error;
  } finally {
    await baton.close();
  }
}
