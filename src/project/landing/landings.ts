import type { Call, Caller } from "../../base/caller.js";
import { isRecent, MINUTE, SECOND } from "../../base/clock.js";
import { BatonError, shuttingDown } from "../../base/errors.js";
import { identityKey, identityOf, isSameIdentity } from "../../base/identity.js";
import { lazyImport } from "../../base/lazy.js";
import { endsWithin, unlessAborted } from "../../base/waiting.js";
import type { Board } from "../board.js";
import type { CheckpointResult } from "../operations/checkpoint-record.js";
import type { Project } from "../project.js";
import { AttemptLog } from "./attempt-log.js";
import type { Landing } from "./landing.js";
import { type Propose, taskVersionOf, type Step, withWorktreeRemoved } from "./proposal.js";
import { LandingQueue } from "./queue.js";

/** What tells one of a caller's landings from another. */
export interface LandingKey {
  /** Undefined if the caller names none and holds none, as after its landing has ended the claim. */
  readonly taskId: string | undefined;
  readonly action: string;
}

const loadLanding = lazyImport(() => import("./landing.js"));
/** For how long an outcome waits for the call that comes back for it. */
const OUTCOME_LIFETIME = 10 * MINUTE;
const ENDED_EARLIER =
  "This is the outcome of your earlier call, which ended while you were away. It holds no edit made since.";

/** The landings of this process. One that outlasts its call goes on, and the same call joins it again. */
export class Landings {
  readonly queue: LandingQueue;
  readonly attempts: AttemptLog;
  private readonly byKey = new Map<string, Landing>();
  private readonly stopping = new AbortController();

  constructor(private readonly project: Project) {
    this.queue = new LandingQueue(project.store);
    this.attempts = new AttemptLog(project.store);
  }

  /** Whether one is under way, or its outcome still waits for its caller. */
  get isBusy(): boolean {
    const now = this.project.clock.now();
    return [...this.byKey.values()].some(({ endedAt = now }) => isRecent(endedAt, OUTCOME_LIFETIME, now));
  }

  /** Makes a checkpoint: at once if it needs no check, and else through the queue. */
  async land(call: Call, { taskId, action }: LandingKey, propose: Propose): Promise<CheckpointResult> {
    const { project } = this;
    const key = keyOf(call.caller, action);
    const earlier = await this.find(key, taskId);
    if (earlier !== undefined && (earlier.endedAt === undefined || earlier.result !== undefined)) {
      const notes = earlier.result === undefined ? [] : [ENDED_EARLIER];
      await earlier.refresh(call);
      const joined = await this.outcomeOf(earlier, call).catch((error: unknown) => {
        // Another credential of the same name began it, and has been revoked.
        if (!(error instanceof BatonError && error.details?.revoked) || call.caller.principal.isRevoked?.())
          throw error;
      });
      if (joined !== undefined) return { ...joined, notes: [...joined.notes, ...notes] };
    }

    let first = await this.begin(call, propose);
    while (first === undefined) first = await this.clearance(call).then(() => this.begin(call, propose));
    if (first.result !== undefined) return withWorktreeRemoved(project, first.result);

    const { Landing } = await loadLanding();
    const id = `${key}${first.candidate.taskId}`;
    // A failure that nobody has heard of yet is told, unless the work has changed since.
    const failure = await earlier?.failureOf(first.candidate);
    if (earlier !== undefined && this.byKey.get(id) === earlier) this.byKey.delete(id);
    if (failure !== undefined) throw failure;
    const landing =
      this.byKey.get(id) ?? new Landing(project, { ...call, signal: this.stopping.signal }, propose, first.candidate);
    this.byKey.set(id, landing);
    return this.outcomeOf(landing, call);
  }

  /** Whether the same call has been made before, and has not been given its outcome. */
  async knows({ caller }: Call, { taskId, action }: LandingKey): Promise<boolean> {
    return (await this.find(keyOf(caller, action), taskId)) !== undefined;
  }

  /** Notes about a caller's landings that have failed since it last asked. */
  unheardFailures(board: Board, caller: Caller): string[] {
    const failed = [...this.byKey.values()].filter(
      ({ endedAt, result }) => endedAt !== undefined && result === undefined,
    );
    return failed
      .filter(({ taskId, taskVersion }) => taskVersion === taskVersionOf(board, taskId))
      .filter(({ call }) => isSameIdentity(identityOf(call.caller), identityOf(caller)))
      .map(({ taskId, call }) => `${taskId} did not land. Make the same call of ${call.tool} again to learn why.`);
  }

  /** Call it before any other commit in the project's own folder, and not under the lock. */
  clearance({ signal }: Call): Promise<void> {
    return this.queue.clearance(this.project.settings.runWaitSeconds, signal);
  }

  async close(): Promise<void> {
    this.stopping.abort(shuttingDown());
    await Promise.allSettled([...this.byKey.values()].map(({ outcome }) => outcome));
  }

  /** Commits what needs no check, and drafts the rest. Undefined while a landing holds commits back. */
  private begin(call: Call, propose: Propose): Promise<Step | undefined> {
    const { project } = this;
    return project.locked(call, async (board, held) => {
      const repeated = project.workingCopy.changes.recall<CheckpointResult>(call);
      if (repeated !== undefined) return { result: repeated };
      const proposal = await propose({ project, board, held, call });
      if (proposal.checks.length > 0) return { candidate: await proposal.draft() };
      return proposal.movesBranch && this.queue.holdingBack() ? undefined : { result: await proposal.commit() };
    });
  }

  private async find(key: string, taskId: string | undefined): Promise<Landing | undefined> {
    if (this.byKey.size === 0) return undefined;
    const board = await this.project.board();
    for (const [id, { endedAt, result, taskId: landed }] of this.byKey) {
      const isOld = endedAt !== undefined && !isRecent(endedAt, OUTCOME_LIFETIME, this.project.clock.now());
      const hasMovedOn =
        result &&
        (board.liveClaimOn(landed) ||
          board.find(landed)?.status !== result.status ||
          board.checkpointsOf(landed).at(-1)?.id !== result.id);
      if (isOld || hasMovedOn) this.byKey.delete(id);
    }
    return [...this.byKey].findLast(([id, landing]) => id === `${key}${taskId ?? landing.taskId}`)?.[1];
  }

  private async outcomeOf(landing: Landing, call: Call): Promise<CheckpointResult> {
    const { project } = this;
    await endsWithin(unlessAborted(landing.outcome, call.signal), project.settings.runWaitSeconds * SECOND);
    if ((landing.endedAt ?? landing.result) === undefined || call.signal.aborted) {
      // A caller whose credential has just been revoked must not be told to call again.
      project.pause.check(call.caller);
      throw landing.stillUnderWay();
    }
    for (const [id, other] of this.byKey) if (other === landing) this.byKey.delete(id);
    // Removing its worktree may still go on.
    const result = landing.result ?? (await landing.outcome);
    await project.workingCopy.changes.remember(call, result);
    return result;
  }
}

/** Credentials of one name may have different rights, and so be told different things. */
function keyOf(caller: Caller, action: string): string {
  return JSON.stringify([identityKey(identityOf(caller)), caller.principal.role, caller.principal.paths, action]);
}
