import type { Sandbox } from "../../execution/sandbox/sandbox.js";
import { Pause } from "../../server/dashboard/pause.js";
import type { OptIn, OptInParts } from "./opt-in.js";
import { openSandbox, sandboxParts, unconfined } from "./sandbox.js";

/** Code intelligence. Nothing of it is loaded unless its toolset is on. */
export async function wireCode(parts: OptInParts): Promise<OptIn | undefined> {
  const { settings, store, changes } = parts;
  if (!settings.toolsets.includes("code")) return undefined;
  const [{ Servers }, { noteNewErrors }, { codeToolset }, { trustedPath }, sandbox] = await Promise.all([
    import("../../execution/code/servers/servers.js"),
    import("../../execution/code/diagnostics/new-errors.js"),
    import("../../tools/code/code-tools.js"),
    import("../../execution/sandbox/environment.js"),
    sandboxIfAny(parts),
  ]);
  const trustedEnvironment = trustedPath(sandboxParts(parts));
  const pause = new Pause(store);
  const servers = new Servers({ ...parts, sandbox, pause, trustedEnvironment, stateFolder: store.folder });
  if (settings.codeCheckSeconds > 0) changes.addListener((change) => noteNewErrors(servers, change));
  return {
    toolsets: [codeToolset(servers)],
    warnings: warningsFor(parts, sandbox),
    async close() {
      await servers.close();
      await sandbox.close();
    },
  };
}

function warningsFor({ settings }: OptInParts, sandbox: Sandbox): string[] {
  if (!settings.trustWorkspace) return [];
  const agent = "an agent that edits a build file can";
  if (!sandbox.confines) return [`TRUST_WORKSPACE is on with no sandbox: ${agent} run code as you.`];
  return [
    ...(settings.codeOffline ? [] : [`CODE_OFFLINE is off: ${agent} reach the network and this machine's ports.`]),
    ...(settings.runOnlyScripts ? [`TRUST_WORKSPACE is on: ${agent} run code despite RUN_ONLY_SCRIPTS.`] : []),
  ];
}

async function sandboxIfAny(parts: OptInParts): Promise<Sandbox> {
  // CODE_OFFLINE, and not RUN_NETWORK, decides whether a language server gets the network.
  const sandbox = await openSandbox({ ...parts, settings: { ...parts.settings, runNetwork: false } });
  if ((await sandbox.obstacle()) === undefined) return sandbox;
  await sandbox.close();
  return unconfined(parts);
}
