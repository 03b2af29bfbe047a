// The coding clients that `baton build` can start.
import { invalid } from "../../base/errors.js";
import type { BuildHost, Client } from "./client.js";
import { openClaudeCode } from "./clients/claude-code.js";
import { openCodex } from "./clients/codex.js";
import { openGemini } from "./clients/gemini.js";

const CLIENTS = new Map([
  ["claude-code", openClaudeCode],
  ["codex", openCodex],
  ["gemini", openGemini],
]);

export const CLIENT_NAMES: readonly string[] = [...CLIENTS.keys()];

/** Throws if the client is missing, too old or signed out. No model is called. */
export async function openClient(name: string, host: BuildHost): Promise<Client> {
  const open = CLIENTS.get(name);
  if (open) return open(host);
  throw invalid(`Baton cannot start ${name}.`, `Name one of ${CLIENT_NAMES.join(", ")}, or use --command.`);
}
