import type { Sandbox } from "../../sandbox/sandbox.js";
import type { OptIn, OptInParts } from "./opt-in.js";
import { openSandbox, unconfined } from "./sandbox.js";

/** Code intelligence. Nothing of it is loaded unless its toolset is on. */
export async function wireCode(parts: OptInParts): Promise<OptIn | undefined> {
  const { settings, store, changes } = parts;
  if (!settings.toolsets.includes("code")) return undefined;
  const [{ Servers }, { noteNewErrors }, { codeToolset }, sandbox] = await Promise.all([
    import("../../code/servers/servers.js"),
    import("../../code/diagnostics/new-errors.js"),
    import("../../tools/code/code-tools.js"),
    sandboxIfAny(parts),
  ]);
  const servers = new Servers({ ...parts, sandbox, stateFolder: store.folder });
  if (settings.codeCheckSeconds > 0) changes.addListener((change) => noteNewErrors(servers, change));
  const isExposed = settings.trustWorkspace && !sandbox.confines;
  return {
    toolsets: [codeToolset(servers)],
    warnings: isExposed
      ? ["TRUST_WORKSPACE is on with no sandbox: an agent that edits a build file can run code as you."]
      : [],
    async close() {
      await servers.close();
      await sandbox.close();
    },
  };
}

async function sandboxIfAny(parts: OptInParts): Promise<Sandbox> {
  // CODE_OFFLINE, and not RUN_NETWORK, decides whether a language server gets the network.
  const sandbox = await openSandbox({ ...parts, settings: { ...parts.settings, runNetwork: false } });
  if ((await sandbox.obstacle()) === undefined) return sandbox;
  await sandbox.close();
  return unconfined(parts);
}
