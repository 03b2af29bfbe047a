import { essentialEnvironment } from "../../../base/process/environment.js";
import type { BuildSite, Client } from "../client.js";
import { findClient } from "./program.js";

export async function openClaudeCode(site: BuildSite): Promise<Client> {
  const program = await findClient("claude", site);
  return {
    name: "claude-code",
    reportsCost: true,
    exposure: () => ["The client runs with the user's own settings, and has no sandbox."],
    launch: ({ prompt, variables }) =>
      Promise.resolve({
        program,
        args: ["-p"],
        environment: { ...essentialEnvironment(site.environment), ...variables },
        input: prompt,
      }),
    read: (text) => ({ text }),
  };
}
