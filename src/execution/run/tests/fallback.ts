import { BatonError } from "../../../base/errors.js";
import type { FoundProject } from "./find-project.js";
import type { RunnerName } from "./runner.js";

/** Maven and Gradle both say this of a plugin or a dependency that they would have to download. */
export const NEEDS_NETWORK = /offline mode/;

/**
 * Tries a project's runner, and its other build if the first is not installed or lacks its downloads. Any other failure
 * is the project's own, which a second build would only hide.
 * @param attempt Gets what the caller must be told.
 */
export async function withFallback<T>(
  { runner, fallback }: FoundProject,
  attempt: (runner: RunnerName, notes: readonly string[]) => Promise<T>,
): Promise<T> {
  const cannotRun = (error: unknown): error is BatonError =>
    error instanceof BatonError && (error.code === "UNAVAILABLE" || NEEDS_NETWORK.test(error.message));
  try {
    return await attempt(runner, []);
  } catch (error) {
    if (fallback === undefined || !cannotRun(error)) throw error;
    const cause = error.code === "UNAVAILABLE" ? "is not installed" : "needs downloads";
    const note = `The ${fallback} build was used, because ${runner} ${cause}. The setting java.build chooses between them.`;
    return attempt(fallback, [note]).catch((second: unknown) => {
      throw cannotRun(second) ? error : second;
    });
  }
}
