import { BatonError } from "../../base/errors.js";
import type { Location } from "../projects/locate.js";
import type { Settings } from "../settings/settings.js";
import { remark } from "../terminal.js";
import { Approvals } from "./approvals.js";
import { build, type BuildOptions } from "./build.js";

/**
 * Builds the project that is meant, or outside any all those of the server, with `--parallel` for their sum. One that cannot
 * be built stops no other. Says whether each task that was started is done or in review.
 */
export async function buildAll(
  settings: Settings,
  location: Location,
  options: BuildOptions,
  signal: AbortSignal,
): Promise<boolean> {
  const approvals = options.ask ? new Approvals() : undefined;
  const shared = { options, signal, approvals, places: new Set(), remarks: new Set<string>() };
  try {
    if (!location.isUndecided) return await build(settings, location, shared);
    const outcomes = await Promise.all(
      location.projects.map((project) =>
        build(settings, { ...location, project }, shared).catch((error: unknown) => {
          if (!(error instanceof BatonError)) throw error;
          remark(`baton: ${project.name} is not being built. ${error.message} ${error.suggestion}`);
          process.exitCode = 1;
          return false;
        }),
      ),
    );
    return outcomes.every(Boolean);
  } finally {
    approvals?.close();
  }
}
