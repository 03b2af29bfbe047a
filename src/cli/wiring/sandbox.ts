import { join } from "node:path";
import type { Sandbox, SandboxParts } from "../../execution/sandbox/sandbox.js";
import { userStateFolder } from "../state/location.js";
import type { Core } from "./core.js";

type SandboxCore = Pick<Core, "settings" | "workspace" | "store" | "neighbours">;

export function sandboxParts({ settings, workspace, store, neighbours }: SandboxCore): SandboxParts {
  const { hostEnvironment } = settings;
  return {
    workspace,
    settings: {
      folder: join(store.folder, "sandbox"),
      network: settings.runNetwork,
      readable: settings.runReadable,
      writable: settings.runWritable,
      hidden: [userStateFolder(hostEnvironment), store.folder, ...settings.settingsFiles],
      neighbours,
      protectedPaths: settings.protectedPaths,
      passedVariables: settings.runVariables,
      mavenRepository: settings.config.java.mavenRepository,
      maxProcesses: settings.runMaxProcesses,
      hostEnvironment,
    },
  };
}

/** A sandbox as the operator set it up. Whoever opens one closes it. */
export async function openSandbox(core: SandboxCore): Promise<Sandbox> {
  if (core.settings.runSandbox === "off") return unconfined(core);
  return new (await import("../../execution/sandbox/bubblewrap.js")).Bubblewrap(sandboxParts(core));
}

export async function unconfined(core: SandboxCore): Promise<Sandbox> {
  return new (await import("../../execution/sandbox/unconfined.js")).Unconfined(sandboxParts(core));
}

/** What the start-up banner has to say about a sandbox. */
export async function sandboxWarnings(sandbox: Sandbox, { settings }: SandboxCore): Promise<string[]> {
  if (!sandbox.confines) return ["RUN_SANDBOX=off: commands can do all that this server can, and read its secrets."];
  const obstacle = await sandbox.obstacle();
  if (obstacle !== undefined) return [`Nothing can be run: ${obstacle}. See docs/run.md.`];
  return settings.runNetwork ? ["RUN_NETWORK is on: commands can reach the network and this machine's ports."] : [];
}
