import type { Jobs } from "../../execution/run/jobs/jobs.js";
import type { JavaSettings } from "../../execution/run/tests/java/build.js";
import type { Sandbox } from "../../execution/sandbox/sandbox.js";
import { Pause } from "../../server/dashboard/pause.js";
import type { Toolset } from "../../tools/tool.js";
import type { OptIn, OptInParts } from "./opt-in.js";
import { openSandbox, sandboxParts, sandboxWarnings, unconfined } from "./sandbox.js";
import { BUILT_IN_TOOLSETS } from "./toolsets.js";

/** What the debugger shares with the toolset `run`. */
export interface Runtime {
  readonly sandbox: Sandbox;
  readonly pause: Pause;
  readonly jobs: Jobs;
  readonly java: JavaSettings;
}

export interface RunOptIn extends OptIn {
  /** Present when `run` or `debug` is on. */
  readonly runtime?: Runtime;
}

/** Commands, tests, checks, hooks and pipelines. Each loads only when it is asked for. */
export async function wireRun(parts: OptInParts, _code: OptIn | undefined): Promise<RunOptIn | undefined> {
  const { toolsets: wanted, config } = parts.settings;
  const hooks = Object.values(config.hooks).flat();
  const runsCode = wanted.includes("run") || wanted.includes("debug");
  const pipeline = wanted.includes("pipeline") ? [await pipelineToolset()] : [];
  if (!runsCode && hooks.length === 0) return { toolsets: pipeline, close: async () => {} };

  const [sandbox, host] = await Promise.all([openSandbox(parts), unconfined(parts)]);
  if (hooks.length > 0) {
    const { installHooks } = await import("../../execution/run/hooks/hooks.js");
    installHooks(config.hooks, { ...parts, ...sandboxParts(parts), sandbox, unconfined: host });
  }
  const runtime = runsCode ? await openRuntime(parts, sandbox) : undefined;
  const run = runtime && wanted.includes("run") ? [await runToolset(parts, runtime)] : [];
  return {
    toolsets: [...run, ...pipeline],
    runtime,
    warnings: runsCode || hooks.some((hook) => hook.sandbox) ? await sandboxWarnings(sandbox, parts) : [],
    async close() {
      await runtime?.jobs.close();
      await Promise.all([sandbox.close(), host.close()]);
    },
  };
}

async function openRuntime(parts: OptInParts, sandbox: Sandbox): Promise<Runtime> {
  const { config, runNetwork, runWaitSeconds } = parts.settings;
  const { Jobs } = await import("../../execution/run/jobs/jobs.js");
  const java = { ...config.java, offline: sandbox.confines && !runNetwork };
  const pause = new Pause(parts.store);
  return { sandbox, pause, jobs: new Jobs({ ...parts, pause }, sandbox, runWaitSeconds), java };
}

async function runToolset(parts: OptInParts, runtime: Runtime): Promise<Toolset> {
  const { config, runNetwork, runOnlyScripts: onlyScripts } = parts.settings;
  const { sandbox, jobs } = runtime;
  const [{ Commands }, { Checks }, { runCommand }, { processTool }, { runTests }] = await Promise.all([
    import("../../execution/run/commands.js"),
    import("../../execution/run/checks.js"),
    import("../../tools/run/run-command.js"),
    import("../../tools/run/process.js"),
    import("../../tools/run/run-tests.js"),
  ]);
  const commands = new Commands(jobs, parts.workspace, { scripts: config.scripts, onlyScripts });
  // A check is a command by another route, so it goes when that tool does.
  if (!config.tools.hide.includes("run_command")) {
    const checks = new Checks({ ...parts, ...runtime, commands });
    parts.handoff.useCheckRunner(({ taskId, command }, call) => checks.run(taskId, command, call));
  }
  const network = runNetwork || !sandbox.confines;
  const tools = [runCommand(commands, jobs, { confined: sandbox.confines, network }), processTool(jobs)];
  if (!onlyScripts) tools.push(runTests({ ...parts, ...runtime }, network));
  return { name: "run", tools, needsWholeWorkspace: true };
}

async function pipelineToolset(): Promise<Toolset> {
  const { runPipeline } = await import("../../tools/pipeline/run-pipeline.js");
  const fileTools = BUILT_IN_TOOLSETS.flatMap(({ name, tools }) => (name === "files" ? tools : []));
  return { name: "pipeline", tools: [runPipeline(fileTools)] };
}
