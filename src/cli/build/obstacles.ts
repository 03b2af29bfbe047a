import { join } from "node:path";
import { MINUTE, SECOND } from "../../base/clock.js";
import { exists } from "../../base/host-files.js";
import { LIMITS } from "../../base/limits.js";
import type { Board } from "../../project/board.js";
import { pathsOf, statOf, statusIfAny } from "../../project/git/uncommitted.js";
import type { Project } from "../../project/project.js";
import { serverCall } from "../../project/server-call.js";

const FIRST_PAUSE_MS = 5 * SECOND;
const LONGEST_PAUSE_MS = 30 * MINUTE;
const LOOK_EVERY_MS = 2 * SECOND;

/** Growing pauses for whatever meets an obstacle again and again: a client its rate limit, or a task anything else. */
export class Backoff {
  private readonly pauses = new Map<string, { inARow: number; until: number }>();

  /** Each pause is three times the last. Gives how many there have been in a row. */
  meet(name: string, atLeastUntil = 0): number {
    const pause = this.pauses.get(name) ?? { inARow: 0, until: 0 };
    // Runs that were under way together meet one limit.
    if (Date.now() >= pause.until)
      pause.until = Date.now() + Math.min(FIRST_PAUSE_MS * 3 ** pause.inARow++, LONGEST_PAUSE_MS);
    this.pauses.set(name, { ...pause, until: Math.max(pause.until, atLeastUntil) });
    return pause.inARow;
  }

  /** Whether the next run that meets this obstacle is still not counted as a failed attempt. */
  isFree(name: string): boolean {
    return (this.pauses.get(name)?.inARow ?? 0) < LIMITS.freeRuns;
  }

  msLeft(name: string): number {
    return Math.max(0, (this.pauses.get(name)?.until ?? 0) - Date.now());
  }

  /** A pause that has begun runs to its end. */
  reset(name: string): void {
    if (this.msLeft(name) === 0) this.pauses.delete(name);
  }
}

/** The tasks whose landing has stepped aside. Another run would be paid for in vain until their files are free. */
export class SteppedAside {
  private readonly tasks = new Map<string, { readonly files: readonly string[]; readonly since: number }>();
  private lookedAt = 0;

  constructor(private readonly project: Project) {}

  add(taskId: string, files: readonly string[]): void {
    this.tasks.set(taskId, { files, since: performance.now() });
  }

  /** For how long a task has waited, if it does. */
  waitOf(taskId: string): number | undefined {
    const since = this.tasks.get(taskId)?.since;
    return since && performance.now() - since;
  }

  async refresh(board: Board): Promise<void> {
    if (this.tasks.size === 0 || performance.now() - this.lookedAt < LOOK_EVERY_MS) return;
    this.lookedAt = performance.now();
    const { git, workspace } = this.project.workingCopy;
    const { repository, status } = await statusIfAny(git, serverCall("resume"));
    if (repository === undefined || status?.operation !== undefined) return;
    if (await exists(join(repository.gitDir, "index.lock"))) return;

    const all = [...this.tasks.values()].flatMap(({ files }) => files);
    const stats = await Promise.all(all.map((path) => statOf(workspace, path)));
    const ignored = await repository.unseenAmong(all.filter((_, index) => stats[index] !== undefined));
    const taken = new Set([...pathsOf(status), ...ignored.keys()].map((path) => workspace.mounts.keyOf(path)));
    const isInUse = (path: string): boolean =>
      taken.has(workspace.mounts.keyOf(path)) ||
      board.liveClaims.some((claim) => board.covers(board.filesOf(claim), path));
    for (const [taskId, { files }] of this.tasks) if (!files.some(isInUse)) this.tasks.delete(taskId);
  }
}
