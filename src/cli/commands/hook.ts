import type { Command } from "commander";
import { DIALECTS } from "../connect/dialects.js";
import type { Link } from "../connect/link.js";
import { locateOne, settingsOf } from "../open.js";
import { stateFolderOf } from "../state/location.js";

/** The two commands that `connect --install` puts into a client's settings. */
export function addHook(program: Command): void {
  const add = (name: string, description: string, clients: string, run: (link: Link) => Promise<void>): Command =>
    program
      .command(name)
      .description(description)
      .argument("<client>", clients)
      .option("--state <folder>", "the workspace's state folder")
      .action(async (client: string, { state }: { state?: string }) =>
        run({ client, stateFolder: state ?? stateFolderFor(program) }),
      );
  add(
    "hook",
    "for a client's settings: answer one event of its hooks",
    Object.keys(DIALECTS).join(", "),
    async (link) => (await import("../connect/hook.js")).runHook(link),
  );
  add(
    "relay",
    "for a client's settings: pass MCP on stdio to the running server",
    "one that is installed",
    async (link) => (await import("../connect/relay.js")).relay(link),
  );
}

function stateFolderFor(program: Command): string {
  const settings = settingsOf(program);
  return stateFolderOf(settings, locateOne(settings).project.root);
}
