import { essentialEnvironment } from "../../../base/process/environment.js";
import type { BuildSite, Client } from "../client.js";
import { findClient } from "./program.js";

export async function openCodex(site: BuildSite): Promise<Client> {
  const program = await findClient("codex", site);
  return {
    name: "codex",
    reportsCost: false,
    exposure: () => ["The client runs with the user's own settings, and has no sandbox."],
    launch: ({ prompt, variables }) =>
      Promise.resolve({
        program,
        args: ["exec"],
        environment: { ...essentialEnvironment(site.environment), ...variables },
        input: prompt,
      }),
    read: (text) => ({ text }),
  };
}
