import { essentialEnvironment } from "../../../base/process/environment.js";
import type { BuildSite, Client } from "../client.js";
import { findClient } from "./program.js";

export async function openGemini(site: BuildSite): Promise<Client> {
  const program = await findClient("gemini", site);
  return {
    name: "gemini",
    reportsCost: false,
    exposure: () => ["The client runs with the user's own settings, and has no sandbox."],
    launch: ({ prompt, variables }) =>
      Promise.resolve({
        program,
        args: [],
        environment: { ...essentialEnvironment(site.environment), ...variables },
        input: prompt,
      }),
    read: (text) => ({ text }),
  };
}
