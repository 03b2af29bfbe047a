import type { Caller } from "../../../base/caller.js";
import { type Clock, HOUR, MINUTE } from "../../../base/clock.js";
import { BatonError } from "../../../base/errors.js";
import type { Store } from "../../../base/store/store.js";
import { count } from "../../../base/wording.js";
import type { PlannedFile } from "../types.js";

const LATELY_CHANGED = `
  SELECT path, max(time) AS time FROM changes JOIN change_steps USING (position)
  WHERE kept = 0 AND time > ? AND time < ? AND principal = ? AND NOT captured AND undoes IS NULL AND kind != 'folder'
  GROUP BY path ORDER BY time`;

/**
 * Caps the different files that one principal changes within an hour, which bounds what a runaway loop can do. Labels
 * do not divide it, since a caller may state any.
 */
export class FileBudget {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly filesPerHour: number,
  ) {}

  check({ principal }: Caller, files: readonly PlannedFile[]): void {
    const now = this.clock.now();
    const wanted = new Set(files.filter(({ kind }) => kind !== "folder").map(({ path }) => path));
    const others = this.store
      .sql<{ path: string; time: number }>(LATELY_CHANGED)
      .all(now - HOUR, now + HOUR, principal.name)
      .filter(({ path }) => !wanted.has(path));
    const excess = others.length + wanted.size - this.filesPerHour;
    if (excess <= 0 || wanted.size === 0) return;

    const freedAt = others[excess - 1]?.time;
    throw new BatonError(
      "RATE_LIMITED",
      `One credential may change ${count(this.filesPerHour, "file")} in an hour, whatever its labels. This change has ${wanted.size}, on top of ${count(others.length, "other")}.`,
      freedAt === undefined
        ? "Change fewer files, or ask the owner to raise FILES_PER_HOUR."
        : `Try again in ${count(Math.ceil((freedAt + HOUR - now) / MINUTE), "minute")}, or ask the owner to raise FILES_PER_HOUR.`,
      { retryable: freedAt !== undefined },
    );
  }
}
