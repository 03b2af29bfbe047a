import { join } from "node:path";
import type { OptIn, OptInParts } from "./opt-in.js";
import type { RunOptIn } from "./run.js";
import { sandboxParts } from "./sandbox.js";

export async function wireDebug(parts: OptInParts, run: RunOptIn | undefined): Promise<OptIn | undefined> {
  const { settings, store } = parts;
  const runtime = run?.runtime;
  if (runtime === undefined || !settings.toolsets.includes("debug")) return undefined;
  if (settings.runOnlyScripts) {
    const warning = "The toolset debug is off: a debugger can run any code, which RUN_ONLY_SCRIPTS forbids.";
    return { toolsets: [], warnings: [warning], close: async () => {} };
  }

  const [{ showAddress }, { Sessions }, { JavaDebugger }, { jdkEnvironment }, { debugTools }] = await Promise.all([
    import("../../execution/debug/debugger.js"),
    import("../../execution/debug/sessions.js"),
    import("../../execution/debug/java/java-debugger.js"),
    import("../../execution/debug/java/jdk.js"),
    import("../../tools/debug/debug-tools.js"),
  ]);
  const { debugAddresses: addresses, debugIdleSeconds: idleSeconds, runNetwork } = settings;
  const bridge = { folder: join(store.folder, "debug"), environment: await jdkEnvironment(sandboxParts(parts)) };
  const java = new JavaDebugger({ ...parts, ...runtime, jdk: bridge.environment }, bridge);
  const sessions = new Sessions(java, parts.clock, { addresses, idleSeconds, waitSeconds: runtime.jobs.waitSeconds });
  const openWorld = runNetwork || !runtime.sandbox.confines || addresses.length > 0;
  const reach = `DEBUG_ATTACH: builders can run any code in the program at ${addresses.map(showAddress).join(", ")}.`;
  return {
    toolsets: [{ name: "debug", tools: debugTools(sessions, openWorld), needsWholeWorkspace: true }],
    warnings: addresses.length > 0 ? [reach] : [],
    close: () => sessions.close(),
  };
}
