import { MINUTE, SECOND } from "../../base/clock.js";
import type { Board } from "../../project/board.js";
import { pathsOf, statusIfAny } from "../../project/git/uncommitted.js";
import type { Project } from "../../project/project.js";
import { serverCall } from "../../project/server-call.js";

const FIRST_PAUSE_MS = 5 * SECOND;
const LONGEST_PAUSE_MS = 30 * MINUTE;
const LOOK_EVERY_MS = 2 * SECOND;

/** One client's rate limit, which holds for all its runs. */
export class RateLimit {
  inARow = 0;
  until = 0;

  /** Each pause is three times the last, unless the client says when the limit ends. */
  meet(resetsAt = 0): void {
    // Runs that were under way together meet one limit.
    if (Date.now() >= this.until)
      this.until = Date.now() + Math.min(FIRST_PAUSE_MS * 3 ** this.inARow++, LONGEST_PAUSE_MS);
    this.until = Math.max(this.until, resetsAt);
  }
}

/** The tasks whose landing has stepped aside. Another run would be paid for in vain until their files are free. */
export class SteppedAside {
  private readonly tasks = new Map<string, { readonly files: readonly string[]; readonly since: number }>();
  private lookedAt = 0;

  constructor(private readonly project: Project) {}

  add(taskId: string, files: readonly string[]): void {
    this.tasks.set(taskId, { files, since: performance.now() });
    this.lookedAt = performance.now();
  }

  /** For how long a task has waited, if it does. */
  waitOf(taskId: string): number | undefined {
    const since = this.tasks.get(taskId)?.since;
    return since && performance.now() - since;
  }

  async refresh(board: Board): Promise<void> {
    if (this.tasks.size === 0 || performance.now() - this.lookedAt < LOOK_EVERY_MS) return;
    this.lookedAt = performance.now();
    const { status } = await statusIfAny(this.project.workingCopy.git, serverCall("resume"));
    const { mounts } = board.record;
    const uncommitted = new Set(pathsOf(status).map((path) => mounts.keyOf(path)));
    const isInUse = (path: string): boolean =>
      uncommitted.has(mounts.keyOf(path)) || board.liveClaims.some((claim) => board.covers(board.filesOf(claim), path));
    for (const [taskId, { files }] of this.tasks) if (!files.some(isInUse)) this.tasks.delete(taskId);
  }
}
