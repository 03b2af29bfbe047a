import type { CallRecord } from "../base/call-record.js";
import type { Call, Caller } from "../base/caller.js";
import type { ChangeResult } from "../files/changes/changes.js";
import type { CheckRunner } from "./check-runner.js";
import { claimGuard, handoffSource } from "./claims/enforcement.js";
import { Desk, type HandoffParts } from "./desk.js";
import { checkpoint, type CheckpointRequest } from "./operations/checkpoint.js";
import { CHECKPOINT_INTENT, checkpointRecovery, type CheckpointResult } from "./operations/checkpoint-record.js";
import { type ClaimRequest, type ClaimResult, claimTask } from "./operations/claim-task.js";
import { prepareEmptyWorkspace } from "./operations/first-start.js";
import type { Overview } from "./operations/overview.js";
import { type DecisionRequest, recordDecision, type RecordedDecision } from "./operations/record-decision.js";
import { resume, resumeTask, type TaskReport } from "./operations/resume.js";
import { type PlanRequest, type PlanUpdate, updatePlan } from "./operations/update-plan.js";
import { type Waited, Waiting, type WaitRequest } from "./operations/wait.js";
import type { BoardView, TaskSummary } from "./views.js";

/** The plan, who holds what, and the checkpoints. The four artifacts are the record, and the store adds the claims. */
export interface Handoff {
  /** Where the work stands for this caller, cut to fit. It counts as the caller's look. */
  resume(call: Call, since?: number): Promise<Overview>;
  resumeTask(call: Call, taskId: string): Promise<TaskReport>;
  updatePlan(call: Call, request: PlanRequest): Promise<ChangeResult<PlanUpdate>>;
  claimTask(call: Call, request: ClaimRequest): Promise<ClaimResult>;
  recordDecision(call: Call, request: DecisionRequest): Promise<ChangeResult<RecordedDecision>>;
  checkpoint(call: Call, request: CheckpointRequest): Promise<CheckpointResult>;
  waitForEvents(call: Call, request: WaitRequest): Promise<Waited>;
  /** The first task that the caller could claim, or review. Undefined once the call's signal aborts. */
  waitForWork(call: Call, kind: "ready" | "review"): Promise<TaskSummary | undefined>;
  /** The whole board. It takes no lock, and parses a file only when that has changed. */
  board(): Promise<BoardView>;
  /** The text of one of the four files, if the caller may read it. Throws NOT_FOUND. */
  artifactText(caller: Caller, file: string): Promise<string>;

  /** Gives an empty workspace the four artifacts and a repository. Any other workspace is left as it is. */
  prepareEmptyWorkspace(): Promise<void>;
  /** Renews the caller's leases. */
  noteCall(record: CallRecord): void;
  /** Without a runner, every check is recorded as unverified. */
  useCheckRunner(runner: CheckRunner): void;
  /** Makes every long poll answer now, and later ones at once. Call it before waiting for the calls in flight. */
  endWaits(): Promise<void>;
  close(): Promise<void>;
}

export async function openHandoff(parts: HandoffParts): Promise<Handoff> {
  const desk = new Desk(parts);
  const waiting = new Waiting(desk);
  parts.changes.addGuard(claimGuard(desk));
  parts.changes.addRecovery(CHECKPOINT_INTENT, checkpointRecovery(desk));
  parts.git.useHandoff(handoffSource(desk));
  // The first reply after a crash must not show a checkpoint half made.
  await parts.changes.recover().catch((error: unknown) => parts.log.error({ err: error }, "Recovery failed"));
  return {
    resume: (call, since) => resume(desk, call, since),
    resumeTask: (call, taskId) => resumeTask(desk, call, taskId),
    updatePlan: (call, request) => updatePlan(desk, call, request),
    claimTask: (call, request) => claimTask(desk, call, request),
    recordDecision: (call, request) => recordDecision(desk, call, request),
    checkpoint: (call, request) => checkpoint(desk, call, request),
    waitForEvents: (call, request) => waiting.forEvents(call, request),
    waitForWork: (call, kind) => waiting.forWork(call, kind),
    board: async () => (await desk.board()).view(),
    artifactText: (caller, file) => desk.files.textFor(caller.principal, file),
    prepareEmptyWorkspace: () => prepareEmptyWorkspace(desk),
    noteCall: (record) => desk.claims.renewFor(record),
    useCheckRunner: (runner) => void (desk.checkRunner = runner),
    endWaits: () => waiting.close(),
    close: () => waiting.close(),
  };
}
