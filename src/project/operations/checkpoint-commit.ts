// The first half of a checkpoint: deciding what it records, and committing its work.

import { type Caller, signatureOf } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { type Board, requiresCheck, type Task } from "../board.js";
import { isClaimedElsewhere } from "../claims/task-work.js";
import { trailerOf } from "../git/adoptions.js";
import { describeMissing } from "../landing/missing-work.js";
import {
  type Landed,
  type LockedCall,
  type Proof,
  type Proposal,
  taskVersionOf,
  type Work,
} from "../landing/proposal.js";
import { doubtAbout, isVerifiedInReview, markFor, type RequiredChecks } from "../landing/required-checks.js";
import { tidy } from "../markdown/escaping.js";
import { numberOf, serialId } from "../record/ids.js";
import { RECORD_FILES } from "../record/record-files.js";
import type { TaskStatus } from "../views.js";
import { messageFrom } from "../wording.js";
import {
  CHECKPOINT_INTENT,
  type CheckpointResult,
  completeCheckpoint,
  findWorkOrAbandon,
  type PendingCheckpoint,
  reviseRecord,
} from "./checkpoint-record.js";
import { type DirectiveArguments, directiveNotes, directiveOf } from "./directive.js";
import { openQuestionNote, outOfOrderNote } from "./plan-warnings.js";
import { creditsOf } from "./review.js";
import { newlyReady, unheardNotes, unverifiedNote } from "./task-rules.js";

export interface CheckpointText extends DirectiveArguments {
  readonly summary: string;
  readonly status?: TaskStatus | undefined;
  readonly phase?: string | undefined;
  readonly force?: boolean | undefined;
}

const MOST_PATHS = 50;

/** @param task With the status that it is to get. */
export function proposeCheckpoint(
  locked: LockedCall,
  request: CheckpointText,
  task: Task | undefined,
  work: Work,
  required: RequiredChecks,
): Proposal {
  const { project, board, call } = locked;
  const lacking = describeMissing(work.missing, call.caller, project.workingCopy.workspace);
  const remarks = lacking === "" ? [] : [`Not in the commits of ${task?.id}: ${lacking}.`];
  if (work.objections.length > 0) {
    const objections = work.objections.join(" ");
    if (!request.force) {
      const how = call.tool === "update_plan" ? "call checkpoint with force" : "pass force";
      throw new BatonError(
        "GUARDED",
        [`Nothing was recorded for ${task?.id}.`, objections, ...remarks].join(" "),
        `Put that right and call again. To go ahead all the same, ${how}, which the record will show.`,
        {
          details: {
            files: work.missing
              .filter(({ isNamed }) => isNamed)
              .slice(0, MOST_PATHS)
              .map(({ path }) => path),
          },
        },
      );
    }
    remarks.push(`This was done with force. ${objections}`);
  }

  const taskId = task?.id ?? "";
  return {
    checks: required.checks,
    movesBranch: work.branch === undefined && work.isNew,
    draft: async () => ({
      taskId,
      taskVersion: taskVersionOf(board, taskId),
      checks: required.checks,
      commits: await work.draft?.(),
      position: project.workingCopy.changes.position(),
      missing: work.missing.filter(({ isLost }) => !isLost).map(({ path }) => path),
      absent: work.absent,
    }),
    commit: (proof) =>
      commitCheckpoint(
        locked,
        request,
        task,
        { ...work, notes: [...work.notes, ...remarks] },
        { required, proof, remarks: [...remarks, ...(proof?.remarks ?? [])] },
      ),
  };
}

interface Findings {
  readonly required: RequiredChecks;
  readonly proof: Proof | undefined;
  /** To be added to the task as notes. */
  readonly remarks: readonly string[];
}

async function commitCheckpoint(
  { project, board, held, call }: LockedCall,
  request: CheckpointText,
  task: Task | undefined,
  work: Work,
  findings: Findings,
): Promise<CheckpointResult> {
  const { proof } = findings;
  const by = project.signature(call);
  const isStated = request.status !== undefined;
  const { verification, trailer } = task
    ? verdictOn(board, task, isStated, work, findings, by.time)
    : { verification: null };
  const unheard = task && isStated && board.liveClaimOn(task.id) ? await unheardNotes(project, call.caller, task) : [];
  const checked = proof?.candidate.commits?.commit;
  const pending: PendingCheckpoint = {
    id: serialId("CP", project.highestUsed("checkpoint") + 1),
    caller: call.caller,
    requestKey: call.requestKey,
    by,
    summary: tidy(request.summary),
    phase: tidy(request.phase ?? "") || undefined,
    directive: directiveOf(request),
    task: task && {
      id: task.id,
      status: task.status,
      check: task.check,
      ...(isStated ? creditsOf(board, task, by.author) : { completedBy: task.completedBy }),
      verification,
    },
    remarks: [...findings.remarks, ...unheard],
    isVerified: trailer !== undefined && checked !== undefined,
    keepsStatus: !isStated,
    isSubmission: isStated && task?.status === "review",
    adoptions: work.adopted.map(trailerOf),
    repo: work.repository?.folder === "." ? undefined : work.repository?.folder,
    branch: work.branch,
    head: work.head,
  };
  // Refuses, before anything is committed, if the record could not be written afterwards.
  await reviseRecord(board, pending);
  if (task && verification && trailer !== undefined && checked === undefined)
    project.marks.remember(task.id, verification);

  const intent = await held.intend(CHECKPOINT_INTENT, pending);
  project.noteUsed("checkpoint", numberOf(pending.id));
  const trailers = {
    Checkpoint: pending.id,
    Task: task?.id,
    Agent: signatureOf(work.submitter ?? call.caller),
    Verified: checked && trailer,
    Branch: work.branch,
  };
  const expected = checked === undefined ? undefined : { commit: checked, except: RECORD_FILES };
  const committed = await work
    .commit({ message: messageFrom(pending.summary), trailers }, expected)
    .catch(async (error: unknown) => {
      // Git may have been stopped just after it made the commit. Recovery then completes the checkpoint.
      if ((await findWorkOrAbandon(project, pending)) === undefined) intent.done();
      throw error;
    });
  const decided = { ...pending, commit: committed?.head ?? null };
  await intent.update(decided);
  const completed = await completeCheckpoint(project, held, decided).catch((error: unknown) => {
    throw error instanceof BatonError && (committed?.commit || error.retryable)
      ? recordNotWritten(error, pending.id, committed?.commit)
      : error;
  });

  const after = await project.board();
  const { notes: commitNotes, ...files } = describeCommit(after, committed, task, call.caller);
  const warnings =
    task && isStated
      ? [
          ...unverifiedNote({ id: task.id, verification }),
          ...outOfOrderNote(after, task),
          ...(call.caller.isPerson ? [] : openQuestionNote(after, task)),
        ]
      : [];

  const result: CheckpointResult = {
    ...completed,
    ...files,
    change: committed?.change,
    ready: newlyReady(board, after).slice(0, MOST_PATHS),
    notes: [
      ...work.notes,
      ...(proof?.remarks ?? []),
      ...commitNotes,
      ...completed.notes,
      ...warnings,
      ...directiveNotes(project, board, by.author, request),
      ...(unheard.length > 0
        ? [
            "You had not seen the news above, and the task now says so. If it changes your work, set the task to todo with update_plan and claim it again.",
          ]
        : []),
    ],
  };
  await project.workingCopy.changes.remember(call, result);
  intent.done();
  return result;
}

/** The task's Verification line, and the trailer that vouches for it if it is a new mark. */
function verdictOn(
  board: Board,
  task: Task,
  isStated: boolean,
  { isNew }: Work,
  { required, proof }: Findings,
  time: string,
): { verification: string | null; trailer?: string } {
  // A checkpoint with no status runs no check, so an earlier pass says nothing of the work that it adds.
  if (!isStated)
    return {
      verification:
        task.verification !== null && isNew ? "unverified, because work was added after the check" : task.verification,
    };
  if (!requiresCheck(task.status)) return { verification: null };
  const doubt = doubtAbout(board, task, required);
  if (doubt !== undefined)
    return { verification: !isNew && isVerifiedInReview(board, task) ? task.verification : doubt };
  if (proof === undefined) return { verification: null };
  const { line, trailer } = markFor(task, proof.candidate, time);
  return { verification: line, trailer };
}

function describeCommit(
  board: Board,
  commit: Landed | undefined,
  task: Task | undefined,
  { isPerson }: Caller,
): Pick<CheckpointResult, "committed" | "committedCount" | "leftOut" | "leftOutCount" | "notes"> {
  const { files = [], leftOut: unfiltered = [], notes = [] } = commit ?? {};
  const leftOut = unfiltered.filter(({ path }) => !board.isRecordFile(path));
  const mayBeOwn = leftOut.some(
    ({ path, reason }) => reason === "not selected" && !isClaimedElsewhere(board, undefined, path),
  );
  const notYours = `What is not known to be your work stays uncommitted. If some of it is yours, checkpoint again with paths${task ? ` and taskId ${task.id}` : ""}.`;
  const firstOf = (list: readonly { path: string }[]): string[] => list.slice(0, MOST_PATHS).map(({ path }) => path);
  return {
    committed: firstOf(files),
    committedCount: files.length,
    leftOut: firstOf(leftOut),
    leftOutCount: leftOut.length,
    notes: mayBeOwn && !isPerson ? [...notes, notYours] : notes,
  };
}

function recordNotWritten(
  { code, message, cause }: BatonError,
  id: string,
  commit: string | null | undefined,
): BatonError {
  return new BatonError(
    code,
    `${commit ? `The work is committed as ${commit}, but the` : "The"} record of ${id} could not be written. ${message}`,
    "Baton tries again by itself. Call resume to see whether it has succeeded before you checkpoint again.",
    { cause },
  );
}
