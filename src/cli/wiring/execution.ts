// The services that run programs. Nothing of one is loaded unless its toolset is on.
import { join } from "node:path";
import { lazy, lazyImport } from "../../base/lazy.js";
import type { Jobs } from "../../execution/run/jobs/jobs.js";
import type { JavaSettings } from "../../execution/run/tests/java/build.js";
import type { Sandbox } from "../../execution/sandbox/sandbox.js";
import type { Pause } from "../../project/pause.js";
import type { CheckServices, Execution, WorkingCopy } from "../../project/working-copy.js";
import type { Core } from "./core.js";
import type { OpenParts } from "./open-parts.js";
import { openSandbox, sandboxParts, sandboxWarnings, unconfined } from "./sandbox.js";
import { debugPolicy } from "./toolsets.js";

export interface ExecutionParts extends Core, Pick<WorkingCopy, "search" | "changes" | "git"> {
  readonly pause: Pause;
  /** Registers a part to be closed with the working copy. */
  readonly keep: OpenParts["keep"];
  readonly warn: (...warnings: string[]) => void;
}

export async function openExecution(parts: ExecutionParts): Promise<Execution> {
  const { settings, keep, warn } = parts;
  const { toolsets, config } = settings;
  const code = toolsets.includes("code") ? await openCode(parts) : {};
  const hooks = Object.values(config.hooks).flat();
  const runsCode = toolsets.includes("run") || toolsets.includes("debug");
  if (!runsCode && hooks.length === 0) return code;

  const sandbox = keep(await openSandbox(parts));
  if (runsCode || hooks.some((hook) => hook.sandbox)) warn(...(await sandboxWarnings(sandbox, parts)));
  if (hooks.length > 0) {
    const { installHooks } = await import("../../execution/run/hooks/hooks.js");
    installHooks(
      config.hooks,
      {
        ...parts,
        ...sandboxParts(parts),
        sandbox,
        unconfined: keep(await unconfined(parts)),
      },
      parts.settings.defaultEncoding,
    );
  }
  if (!runsCode) return code;

  const { Jobs } = await import("../../execution/run/jobs/jobs.js");
  const jobs = keep(new Jobs(parts, sandbox, settings.runWaitSeconds));
  const runtime = {
    ...parts,
    sandbox,
    jobs,
    java: { ...config.java, offline: sandbox.confines && !settings.runNetwork },
  };
  return {
    ...code,
    jobs,
    ...(toolsets.includes("run") && (await openRun(runtime))),
    ...(toolsets.includes("debug") && (await openDebug(runtime))),
  };
}

const loadLender = lazyImport(() => import("../../execution/checks/lender.js"));
const loadChecks = lazyImport(() =>
  Promise.all([import("../../execution/checks/checks.js"), import("../../execution/run/jobs/jobs.js")]),
);

/** The project's check needs no toolset, and another process may set one at any time. */
export function checkServices(parts: ExecutionParts): CheckServices {
  const lender = lazy(async () => new (await loadLender()).Lender(parts));
  const checks = lazy(async () => {
    const [{ Checks }, { Jobs }] = await loadChecks();
    const sandbox = parts.keep(await openSandbox(parts));
    const jobs = parts.keep(new Jobs(parts, sandbox, parts.settings.runWaitSeconds));
    return new Checks({ ...parts, sandbox, jobs, lender: await lender() });
  });
  return { lender, checks };
}

/** What the debugger shares with the toolset `run`. */
interface Runtime extends ExecutionParts {
  readonly sandbox: Sandbox;
  readonly jobs: Jobs;
  readonly java: JavaSettings;
}

async function openRun(runtime: Runtime): Promise<Execution> {
  const { config, runOnlyScripts: onlyScripts } = runtime.settings;
  const { Commands } = await import("../../execution/run/commands.js");
  const commands = new Commands(runtime.jobs, runtime.workspace, { scripts: config.scripts, onlyScripts });
  // A check is a command by another route, so hiding run_command turns checks off too.
  return { commands, taskChecks: config.tools.hide.includes("run_command") ? undefined : commands, tests: runtime };
}

async function openDebug(runtime: Runtime): Promise<Execution> {
  const { settings, store, clock, keep, warn } = runtime;
  if (settings.runOnlyScripts) {
    warn("The toolset debug is off: a debugger can run any code, which RUN_ONLY_SCRIPTS forbids.");
    return {};
  }
  const [{ showAddress }, { DebugSessions }, { JavaDebugger, jdkEnvironment }] = await Promise.all([
    import("../../execution/debug/debugger.js"),
    import("../../execution/debug/sessions.js"),
    import("../../execution/debug/java/java-debugger.js"),
  ]);
  const addresses = settings.debugAddresses.map(showAddress).join(", ");
  if (addresses !== "") warn(`DEBUG_ATTACH: builders can run any code in the program at ${addresses}.`);
  const jdk = await jdkEnvironment(sandboxParts(runtime));
  const java = new JavaDebugger({ ...runtime, jdk, bridgeFolder: join(store.folder, "debug") });
  return { debugSessions: keep(new DebugSessions(java, clock, debugPolicy(settings))) };
}

async function openCode(parts: ExecutionParts): Promise<Execution> {
  const { settings, store, changes, keep, warn } = parts;
  const [{ LanguageServers }, { noteNewErrors }, { trustedPath }, sandbox] = await Promise.all([
    import("../../execution/code/servers/servers.js"),
    import("../../execution/code/diagnostics/new-errors.js"),
    import("../../execution/sandbox/environment.js"),
    sandboxIfAny(parts).then(keep),
  ]);
  const trustedEnvironment = trustedPath(sandboxParts(parts));
  const languageServers = keep(
    new LanguageServers({ ...parts, sandbox, trustedEnvironment, stateFolder: store.folder }),
  );
  if (settings.codeCheckSeconds > 0) changes.addListener((change) => noteNewErrors(languageServers, change));
  if (settings.trustWorkspace) warn(...trustWarnings(parts, sandbox));
  return { languageServers };
}

function trustWarnings({ settings }: Core, sandbox: Sandbox): string[] {
  const agent = "an agent that edits a build file can";
  if (!sandbox.confines) return [`TRUST_WORKSPACE is on with no sandbox: ${agent} run code as you.`];
  return [
    ...(settings.codeOffline ? [] : [`CODE_OFFLINE is off: ${agent} reach the network and this machine's ports.`]),
    ...(settings.runOnlyScripts ? [`TRUST_WORKSPACE is on: ${agent} run code despite RUN_ONLY_SCRIPTS.`] : []),
  ];
}

async function sandboxIfAny(core: Core): Promise<Sandbox> {
  // CODE_OFFLINE, and not RUN_NETWORK, decides whether a language server gets the network.
  const sandbox = await openSandbox({ ...core, settings: { ...core.settings, runNetwork: false } });
  if ((await sandbox.obstacle()) === undefined) return sandbox;
  await sandbox.close();
  return unconfined(core);
}
