import { BatonError } from "../../base/errors.js";
import type { Server } from "../wiring/server.js";

type Served = Pick<Server, "settings" | "project">;

/** The check that the project has once a server has started with these settings. */
export function projectCheckOf({ settings, project }: Served): string | undefined {
  return settings.dropsCheck ? undefined : (settings.projectCheck ?? project.projectCheck.command);
}

/** Call `demandRunnableCheck` first. */
export function keepProjectCheck(served: Served): void {
  served.project.projectCheck.command = projectCheckOf(served);
}

/** Refuses a start if the project would have a check that cannot run. */
export async function demandRunnableCheck({ settings, project }: Served): Promise<void> {
  const command = projectCheckOf({ settings, project });
  const obstacle =
    command === undefined || settings.readOnly ? undefined : await (await project.services.checks()).obstacle();
  if (obstacle !== undefined) {
    throw new BatonError(
      "UNAVAILABLE",
      `The project's check (${command}) runs builders' code, and has no sandbox to run in: ${obstacle}.`,
      `Set up bubblewrap, or start with --no-check. With RUN_SANDBOX=off it runs all the same, but then ${WITHOUT_SANDBOX}.`,
    );
  }
}

export function projectCheckWarnings({ settings, project }: Served): string[] {
  const isExposed = project.projectCheck.command !== undefined && settings.runSandbox === "off";
  return isExposed ? [`The project's check runs with no sandbox, so ${WITHOUT_SANDBOX}.`] : [];
}

const WITHOUT_SANDBOX =
  "whoever can edit the code that it runs can do all that you can on this machine, and read Baton's tokens";
