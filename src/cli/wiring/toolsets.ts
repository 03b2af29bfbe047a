import { invalid } from "../../base/errors.js";
import { nearest } from "../../base/nearest.js";
import type { DebugPolicy } from "../../execution/debug/sessions.js";
import { Catalogue } from "../../tools/calls/catalogue.js";
import type { Toolset } from "../../tools/tool.js";
import { BUILT_IN_TOOLSETS, FILE_TOOLS } from "../../tools/toolsets.js";
import type { Settings } from "../settings/settings.js";

const BASIC_TOOLS = new Set([
  "list_files",
  "read_file",
  "search_files",
  "write_file",
  "str_replace",
  "delete_file",
  "git_status",
  "git_diff",
  "git_commit",
]);

export function debugPolicy({ debugAddresses, debugIdleSeconds, runWaitSeconds }: Settings): DebugPolicy {
  return { addresses: debugAddresses, idleSeconds: debugIdleSeconds, waitSeconds: runWaitSeconds };
}

/** The tools depend on the settings alone. Those of an opt-in toolset are loaded only when it is on. */
export async function catalogueFor(settings: Settings): Promise<Catalogue> {
  const { toolsets: wanted, config, runOnlyScripts: onlyScripts } = settings;
  const confined = settings.runSandbox !== "off";
  const network = settings.runNetwork || !confined;
  const toolsets = [...BUILT_IN_TOOLSETS];
  if (wanted.includes("run")) {
    const [{ runCommand }, { processTool }, { runTests }] = await Promise.all([
      import("../../tools/run/run-command.js"),
      import("../../tools/run/process.js"),
      import("../../tools/run/run-tests.js"),
    ]);
    const policy = {
      scriptNames: Object.keys(config.scripts),
      onlyScripts,
      waitSeconds: settings.runWaitSeconds,
      confined,
      network,
    };
    const tools = [runCommand(policy), processTool(policy), ...(onlyScripts ? [] : [runTests(policy)])];
    toolsets.push({ name: "run", tools, needsWholeWorkspace: true });
  }
  if (wanted.includes("pipeline")) {
    const { runPipeline } = await import("../../tools/pipeline/run-pipeline.js");
    toolsets.push({ name: "pipeline", tools: [runPipeline(FILE_TOOLS)] });
  }
  if (wanted.includes("code")) {
    const { CODE_TOOLS } = await import("../../tools/code/code-tools.js");
    toolsets.push({ name: "code", tools: CODE_TOOLS, needsWholeWorkspace: true });
  }
  if (wanted.includes("debug") && !onlyScripts) {
    const { debugTools } = await import("../../tools/debug/debug-tools.js");
    const tools = debugTools(debugPolicy(settings), network || settings.debugAddresses.length > 0);
    toolsets.push({ name: "debug", tools, needsWholeWorkspace: true });
  }
  return new Catalogue(selectTools(toolsets, settings), settings.readOnly);
}

/** The tools that the operator switched on and did not hide, with the operator's descriptions. */
function selectTools(available: readonly Toolset[], { toolsets, config }: Settings): Toolset[] {
  const { hide, descriptions } = config.tools;
  const known = available.flatMap(({ tools }) => tools.map(({ name }) => name));
  for (const name of [...hide, ...Object.keys(descriptions)]) checkKnown(name, known);

  const isOn = (toolset: Toolset, tool: string): boolean =>
    toolsets.includes(toolset.name) || (toolsets.includes("basic") && BASIC_TOOLS.has(tool));
  return available.map((toolset) => ({
    ...toolset,
    tools: toolset.tools
      .filter(({ name }) => isOn(toolset, name) && !hide.includes(name))
      .map((tool) => {
        const description = descriptions[tool.name];
        return description === undefined ? tool : { ...tool, description, describeScripts: undefined };
      }),
  }));
}

/** A misspelt name would leave on the very tool that the operator meant to hide. */
function checkKnown(name: string, known: readonly string[]): void {
  if (known.includes(name)) return;
  const near = nearest(name, known);
  throw invalid(
    `The configuration file names the tool ${name}, which does not exist or whose toolset is off.`,
    near === undefined ? "Run `baton tools` to see the names." : `Did you mean ${near}?`,
  );
}
