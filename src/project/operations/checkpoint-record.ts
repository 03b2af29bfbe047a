// The second half of a checkpoint: writing and committing the record. It needs only the stored intent, so crash
// recovery runs the same code.

import type { Call, Caller } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import type { Exclusive, Recovery } from "../../files/changes/changes.js";
import type { ChangeResult } from "../../files/changes/types.js";
import type { Board } from "../board.js";
import { settleClaim } from "../claims/settling.js";
import { ADOPTION_TRAILER, trailerOf, unrecordedAdoptions, updateUnrecordedAdoptions } from "../git/adoptions.js";
import { commitRecord } from "../git/commit-record.js";
import { repositoryFor } from "../git/uncommitted.js";
import { tidy } from "../markdown/escaping.js";
import { nextStep } from "../next-step.js";
import type { Project } from "../project.js";
import { addCheckpoint, NOT_COMMITTED } from "../record/checkpoint-log.js";
import { numberOf, type Signature } from "../record/ids.js";
import { reviseState, type StateChange } from "../record/project-state.js";
import { revise, type RevisedFile, withoutPathLimits } from "../record/record-files.js";
import type { TaskStatus } from "../views.js";
import { BLOCKED } from "../wording.js";
import { activeTaskOf, planWith } from "./task-rules.js";

export const CHECKPOINT_INTENT = "checkpoint";

/** All that is decided before the first commit. It is stored as JSON in an intent, so its keys must not change. */
export interface PendingCheckpoint {
  readonly id: string;
  readonly caller: Caller;
  readonly requestKey?: string;
  readonly by: Signature;
  readonly summary: string;
  readonly phase?: string;
  readonly directive?: StateChange["directive"];
  readonly task?: {
    readonly id: string;
    readonly status: TaskStatus;
    readonly completedBy: string | null;
    readonly acceptedBy?: string | null;
    readonly verification: string | null;
    readonly check?: string | null;
  };
  /** Notes for the task. */
  readonly remarks?: readonly string[];
  /** Whether the Verification line is to name the commit. */
  readonly isVerified?: boolean;
  /** Whether the caller stated no status. */
  readonly keepsStatus?: boolean;
  readonly isSubmission?: boolean;
  /** The values of the record's trailers for adopted commits. */
  readonly adoptions?: readonly string[];
  /** An isolated task's branch, when the commit is made there. */
  readonly branch?: string;
  /** The folder of the repository, when that is not the root's. */
  readonly repo?: string;
  /** HEAD before the checkpoint. */
  readonly head: string | null;
  /** The commit that the row is to name, once that is known. Null where there is no repository. */
  readonly commit?: string | null;
}

export interface CheckpointResult {
  readonly id: string;
  readonly commit: string | null;
  /** The commit of the record's files, which name `commit`. */
  readonly recordCommit: string | null;
  readonly taskId: string | null;
  readonly status: TaskStatus | null;
  /** The first few files in `commit`. None when there was no work, and `commit` is the HEAD that was there. */
  readonly committed: readonly string[];
  readonly committedCount: number;
  readonly leftOut: readonly string[];
  readonly leftOutCount: number;
  /** The tasks that it made ready. */
  readonly ready: readonly string[];
  readonly next: string;
  readonly notes: readonly string[];
  /** What a merge or a revert wrote in the project's folder. */
  readonly change?: ChangeResult | undefined;
  readonly recordChange?: Pick<ChangeResult, "changeId" | "files"> | undefined;
}

/** The record's files as the checkpoint will leave them. Nothing is written, so this also serves as a dry run. */
export async function reviseRecord(board: Board, pending: PendingCheckpoint): Promise<RevisedFile<unknown>[]> {
  const { id, by, summary, phase, directive, repo } = pending;
  const old = pending.task && board.find(pending.task.id);
  const commit = pending.commit ?? NOT_COMMITTED;
  const mark = pending.isVerified && { verification: `${pending.task?.verification}, on commit ${commit}` };
  const task = old && { ...old, ...pending.task, ...mark };
  // Whoever unblocks a task looks at the task, so the reason goes there too.
  const texts = [
    ...(task?.status === "blocked" && !pending.keepsStatus ? [BLOCKED + summary] : []),
    ...(pending.remarks ?? []),
  ];
  const tasks = task
    ? [{ ...task, notes: [...task.notes, ...texts.map((text) => ({ ...by, text: tidy(text) }))] }]
    : [];
  // A commit must not make a mark pass for one from before the upgrade.
  const { content, problems } = board.record.plan;
  const needsUpgrade =
    content.earlierMarks === undefined &&
    board.tasks.some(({ verification }) => verification) &&
    !problems.some(({ blocking }) => blocking);
  const plan = task || needsUpgrade ? await planWith(board, tasks) : undefined;

  const row = { id, ...by, summary, commit, repo, taskId: task?.id, status: task?.status };
  const checkpoints = await revise(board.record.checkpoints, (doc, content) => addCheckpoint(doc, content, row));
  const after = board.after(plan ? { plan } : {}, task && task.status !== "in_progress" ? [task.id] : []);
  const change = { by, phase, directive, activeTask: activeTaskOf(after) };
  const state = await revise(board.record.state, (doc, content) => reviseState(doc, content, change));
  return [plan, checkpoints, state].filter((file) => file !== undefined);
}

/** Writes the record and commits it. Each step is skipped, or does nothing, when it has been done before. */
export async function completeCheckpoint(
  project: Project,
  held: Exclusive,
  pending: PendingCheckpoint,
): Promise<CheckpointResult> {
  const { id, caller, task } = pending;
  const call = uncancellableCall(pending);
  const board = await project.board();
  const isWritten = board.record.checkpoints.content.rows.some((row) => row.id === id);
  const written = isWritten
    ? undefined
    : await project.recordFiles.save(held, call, await reviseRecord(board, pending), null);
  if (task !== undefined) {
    settleWorktree(project, task, pending);
    settleClaim(project, task);
    project.claims.noteCommitted(task.id);
    project.worktrees.beginToTidy(task.id);
  }

  const unrecorded = unrecordedAdoptions(project).map(trailerOf);
  const adoptions = [...(pending.adoptions ?? []), ...unrecorded];
  const { recordCommit, notes } = await commitRecord(project, held, withoutPathLimits(call), {
    message: `Record ${id}`,
    trailers: {
      "Checkpoint-Record": id,
      Agent: pending.by.author,
      Branch: pending.branch,
      [ADOPTION_TRAILER]: adoptions,
    },
  });
  if (recordCommit !== null && unrecorded.length > 0)
    updateUnrecordedAdoptions(project, (all) => all.slice(unrecorded.length));
  return {
    id,
    commit: pending.commit ?? null,
    recordCommit,
    taskId: task?.id ?? null,
    status: task?.status ?? null,
    committed: [],
    committedCount: 0,
    leftOut: [],
    leftOutCount: 0,
    ready: [],
    next: nextStep(await project.board(), caller),
    notes,
    recordChange: written && { changeId: written.changeId, files: written.files },
  };
}

function settleWorktree(
  { worktrees: { table } }: Project,
  task: NonNullable<PendingCheckpoint["task"]>,
  { branch, commit, caller, isSubmission }: PendingCheckpoint,
): void {
  if (branch === undefined && task.status === "done")
    table.update(task.id, { state: "landed", submission: undefined, conflict: undefined });
  if (branch === undefined || !commit) return;
  const submitter = { principal: caller.principal, agent: caller.agent };
  table.update(task.id, {
    head: commit,
    ...(isSubmission && { submission: { commit, check: task.check ?? null, caller: submitter } }),
  });
}

/** The work commit of an interrupted checkpoint. Where there is none, its id is free again. */
export async function findWorkOrAbandon(project: Project, pending: PendingCheckpoint): Promise<string | undefined> {
  const call = withoutPathLimits(uncancellableCall(pending));
  const repository = await repositoryFor(project.workingCopy.git, call, pending.repo);
  const range = `${pending.head === null ? "" : `${pending.head}..`}${pending.branch ? `refs/heads/${pending.branch}` : "HEAD"}`;
  const [work] = (await repository?.findByTrailer("Checkpoint", { value: pending.id, limit: 1, range })) ?? [];
  if (work === undefined) project.releaseUnused("checkpoint", numberOf(pending.id));
  return work?.commit;
}

/** Once the work may have been committed, the record must be completed even if the caller has left. */
function uncancellableCall({ caller }: PendingCheckpoint): Call {
  return { caller, tool: "checkpoint", signal: new AbortController().signal };
}

/** Completes a checkpoint whose work was committed. One that had not got so far never happened. */
export function checkpointRecovery(project: Project): Recovery {
  return async (data, held) => {
    const pending = data as PendingCheckpoint;
    try {
      const commit = pending.commit === undefined ? await findWorkOrAbandon(project, pending) : pending.commit;
      if (commit === undefined) return;
      const result = await completeCheckpoint(project, held, { ...pending, commit });
      const notes = [`${pending.id} was interrupted and completed later, so its files are not listed here.`];
      await project.workingCopy.changes.remember(
        { ...uncancellableCall(pending), requestKey: pending.requestKey },
        { ...result, notes },
      );
    } catch (error) {
      if (!(error instanceof BatonError) || error.retryable) throw error;
      // Retrying for ever would keep anyone from mending the files. `resume` reports the commit that has no row.
      project.log.error({ err: error, checkpoint: pending.id }, "An interrupted checkpoint could not be completed");
    }
  };
}
