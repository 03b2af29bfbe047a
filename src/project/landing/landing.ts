import { isDeepStrictEqual } from "node:util";
import { type Call, signatureOf } from "../../base/caller.js";
import { BatonError, messageOf } from "../../base/errors.js";
import { identityOf, mayBeSameAgent } from "../../base/identity.js";
import { LIMITS } from "../../base/limits.js";
import { explainSystemError } from "../../base/system-errors.js";
import { listSome } from "../../base/wording.js";
import { Outdated } from "../../git/commits/trees.js";
import type { CheckpointResult } from "../operations/checkpoint-record.js";
import type { Project } from "../project.js";
import { RECORD_FILES } from "../record/record-files.js";
import type { CheckRun } from "./attempt-log.js";
import {
  type Candidate,
  type Proof,
  type Proposal,
  type Propose,
  taskVersionOf,
  type Step,
  withWorktreeRemoved,
} from "./proposal.js";
import type { Ticket } from "./queue.js";
import { verify } from "./verify.js";

/** The tools under which a check that ran in place journals what it wrote. */
const CHECKING_TOOLS = ["checkpoint", "update_plan"];

/** One task's way through the queue: wait, check with no lock held, and commit exactly what was checked. */
export class Landing {
  readonly taskId: string;
  readonly outcome: Promise<CheckpointResult>;
  result: CheckpointResult | undefined;
  endedAt: number | undefined;
  private ticket: Ticket | undefined;
  private running: AbortController | undefined;
  private failure: BatonError | undefined;
  private checks: readonly CheckRun[] = [];
  /** Where the task stood at the start. Another tool, agent or person may move it meanwhile. */
  readonly taskVersion: string;

  constructor(
    private readonly project: Project,
    readonly call: Call,
    private readonly propose: Propose,
    private candidate: Candidate,
  ) {
    this.taskId = candidate.taskId;
    this.taskVersion = candidate.taskVersion;
    this.outcome = this.run()
      .then(async (result) => {
        this.result = result;
        this.record(undefined);
        return (this.result = await withWorktreeRemoved(project, result));
      })
      .finally(() => (this.endedAt = project.clock.now()));
    // The call that began it may have left.
    this.outcome
      .catch((error: unknown) => {
        if (this.result === undefined && !call.signal.aborted) this.record(messageOf(error));
        const { run } = call.caller.principal;
        if (run !== undefined && error instanceof BatonError) project.runs.noteRefusal(run, error);
      })
      .catch(() => {});
  }

  /** Stops a check of files that have changed since, so that it starts again. */
  async refresh(call: Call): Promise<void> {
    const { running, candidate } = this;
    if (running === undefined) return;
    const now = await this.proposing(call, (proposal) => proposal.draft()).catch(() => undefined);
    if (!call.signal.aborted && (now === undefined || !(await this.isSameWork(candidate, now))))
      running.abort(new Outdated());
  }

  /** The failure of its check, if that was of this very candidate. */
  async failureOf(candidate: Candidate): Promise<BatonError | undefined> {
    return this.failure && (await this.isSameWork(this.candidate, candidate)) ? this.failure : undefined;
  }

  stillUnderWay(): BatonError {
    const ahead = this.ticket?.ahead().map(({ taskId }) => taskId) ?? [];
    const place =
      ahead.length === 0
        ? "is first in the landing queue, and its check is still running"
        : `is number ${ahead.length + 1} in the landing queue, after ${listSome(ahead)}`;
    return new BatonError(
      "TIMEOUT",
      `${this.taskId} ${place}, so nothing is recorded yet.`,
      "Make the same call again to wait for it. It keeps its place, and goes ahead if the check passes.",
      { details: { taskId: this.taskId, place: ahead.length + 1 } },
    );
  }

  private record(failure: string | undefined): void {
    const { project, call, taskId, taskVersion } = this;
    const attempt = { taskId, agent: project.signature(call).author, time: project.clock.now(), taskVersion, failure };
    project.landings.attempts.add(attempt, this.checks);
  }

  private async run(): Promise<CheckpointResult> {
    const { project, call, taskId } = this;
    const { queue } = project.landings;
    const ticket = (this.ticket = await queue.join({ taskId, agent: signatureOf(call.caller) }));
    try {
      if (await queue.turnOf(ticket, call.signal))
        this.candidate = await this.proposing(call, (proposal) => proposal.draft());

      for (let tries = 0; tries < LIMITS.landingTries; tries++) {
        const verdict = await this.check();
        const notes = verdict instanceof BatonError ? async () => [] : verdict.notes;
        const proposing = this.proposing(call, async (proposal): Promise<Step> => {
          // Not sooner, or this look at every file of the checkout would slow the one that the proposal waits for.
          void notes();
          const result = verdict instanceof BatonError ? undefined : await this.commit(proposal, verdict);
          if (result !== undefined) return { result };
          ticket.holdBack();
          return { candidate: await proposal.draft() };
        });
        const next = await proposing.finally(notes);
        if (next.result !== undefined) return { ...next.result, notes: [...next.result.notes, ...(await notes())] };
        const isFailure = verdict instanceof BatonError && !(verdict instanceof Outdated);
        if (isFailure && (await this.isSameWork(this.candidate, next.candidate))) throw (this.failure = verdict);
        this.candidate = next.candidate;
      }
      throw new BatonError(
        "CONFLICT",
        `The branch or the files of ${taskId} changed during each of ${LIMITS.landingTries} checks, so nothing was recorded.`,
        "Call again once nobody is editing those files or committing with git.",
        { retryable: true },
      );
    } finally {
      ticket.leave();
    }
  }

  private async check(): Promise<Proof | BatonError> {
    const running = (this.running = new AbortController());
    const stop = (): void => running.abort(this.call.signal.reason);
    this.call.signal.throwIfAborted();
    this.call.signal.addEventListener("abort", stop);
    try {
      const { verdict, checks } = await verify(this.project, { ...this.call, signal: running.signal }, this.candidate);
      this.checks = checks;
      return verdict;
    } catch (error) {
      if (running.signal.reason instanceof Outdated) return running.signal.reason;
      throw explainSystemError(error, "make the checkout for the check");
    } finally {
      this.running = undefined;
      this.call.signal.removeEventListener("abort", stop);
    }
  }

  /** Undefined if the proof is outdated. */
  private async commit(proposal: Proposal, proof: Proof): Promise<CheckpointResult | undefined> {
    const { candidate } = proof;
    if (!isDeepStrictEqual(proposal.checks, candidate.checks)) return undefined;
    if (candidate.commits === undefined && !(await this.isSameWork(candidate, await proposal.draft())))
      return undefined;
    return proposal.commit(proof).catch((error: unknown) => {
      if (error instanceof Outdated) return undefined;
      throw error;
    });
  }

  private proposing<T>(call: Call, work: (proposal: Proposal) => Promise<T>): Promise<T> {
    const { project, taskId } = this;
    return project.locked(call, async (board, held) => {
      if (taskVersionOf(board, taskId) === this.taskVersion)
        return work(await this.propose({ project, board, held, call, earlier: this.candidate }));
      throw new BatonError(
        "CONFLICT",
        `${taskId} was changed while its check ran.`,
        "Call resume with its taskId, and finish it again if that still applies.",
        { retryable: true },
      );
    });
  }

  private async isSameWork(checked: Candidate, now: Candidate): Promise<boolean> {
    const { git, changes } = this.project.workingCopy;
    if (!isDeepStrictEqual(checked.checks, now.checks)) return false;
    if (checked.commits && now.commits) {
      return (await git.open(this.call)).matches(now.commits.commit, {
        commit: checked.commits.commit,
        except: RECORD_FILES,
      });
    }
    const identity = identityOf(this.call.caller);
    const later = await changes.pathHistory.lastChanges({ after: checked.position, principal: identity.principal });
    return (
      checked.commits === now.commits &&
      !later.some((entry) => mayBeSameAgent(entry, identity) && !CHECKING_TOOLS.includes(entry.tool))
    );
  }
}
