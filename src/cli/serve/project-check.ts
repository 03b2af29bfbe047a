import { BatonError } from "../../base/errors.js";
import type { Server } from "../wiring/server.js";

/** Keeps the check that a server is started with, and refuses the start if the project has one that cannot run. */
export async function keepProjectCheck({ settings, project }: Pick<Server, "settings" | "project">): Promise<void> {
  const command = settings.dropsCheck ? undefined : (settings.projectCheck ?? project.projectCheck.command);
  const obstacle =
    command === undefined || settings.readOnly ? undefined : await (await project.services.checks()).obstacle();
  if (obstacle !== undefined) {
    throw new BatonError(
      "UNAVAILABLE",
      `The project's check (${command}) runs builders' code, and has no sandbox to run in: ${obstacle}.`,
      `Set up bubblewrap, or start with --no-check. With RUN_SANDBOX=off it runs all the same, but then ${WITHOUT_SANDBOX}.`,
    );
  }
  project.projectCheck.command = command;
}

export function projectCheckWarnings({ settings, project }: Pick<Server, "settings" | "project">): string[] {
  const isExposed = project.projectCheck.command !== undefined && settings.runSandbox === "off";
  return isExposed ? [`The project's check runs with no sandbox, so ${WITHOUT_SANDBOX}.`] : [];
}

const WITHOUT_SANDBOX =
  "whoever can edit the code that it runs can do all that you can on this machine, and read Baton's tokens";
