// Finds a client's program, and makes the environment that it runs in.
import { BatonError } from "../../../base/errors.js";
import { findProgram } from "../../../base/process/find-program.js";
import type { BuildSite } from "../client.js";

export async function findClient(command: string, site: BuildSite): Promise<string> {
  const program = await findProgram(command, site.environment);
  if (program !== undefined) return program;
  throw new BatonError("UNAVAILABLE", `There is no ${command} on the PATH.`, "Install it.");
}
