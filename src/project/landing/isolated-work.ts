// The work of an isolated task. Saving commits it on the task's branch. Finishing saves it too, and then merges it with
// the tip: onto the task's branch for a review, and else onto the project's.

import { isDeepStrictEqual } from "node:util";
import { BatonError } from "../../base/errors.js";
import { identityOf, isSameAgent } from "../../base/identity.js";
import { allFinished } from "../../base/waiting.js";
import { listSome, showName } from "../../base/wording.js";
import { isLockfile } from "../../execution/checks/package-sets.js";
import { Outdated } from "../../git/commits/trees.js";
import type { Repository } from "../../git/repository.js";
import type { CommitMessage, ExpectedFiles, RawStatus } from "../../git/types.js";
import type { Task } from "../board.js";
import { isHolder } from "../claims/claim-table.js";
import type { Submission, Worktree } from "../isolation/worktree-table.js";
import { RECORD_FILES } from "../record/record-files.js";
import { shortCommit } from "../wording.js";
import { type Advance, advance, demandRightToChange, demandUndisturbed, draftOf } from "./advance.js";
import { absenceOfWork } from "./absence.js";
import type { Landed, LockedCall, Merge, Work } from "./proposal.js";
import { branchNotes } from "./shared-work.js";
import {
  demandNoMarkers,
  droppedNotes,
  handBack,
  inWorktree,
  save,
  saveAll,
  untouchedSinceConflict,
} from "./task-branch.js";

const NOTHING_FOUND = { missing: [], absent: [], adopted: [], objections: [], notes: [] };

function isHeldBy({ board, call }: LockedCall, taskId: string): boolean {
  const claim = board.lastClaimOn(taskId);
  return claim !== undefined && claim.state !== "ended" && isHolder(claim, call.caller);
}

function notHolder({ taskId, branch }: Worktree, suggestion: string): BatonError {
  return new BatonError(
    "FORBIDDEN",
    `${taskId} is isolated on ${branch}, and you do not hold it, nor is it waiting to be accepted.`,
    suggestion,
  );
}

export async function workToSave(locked: LockedCall, worktree: Worktree): Promise<Work> {
  const { project, call } = locked;
  if (!isHeldBy(locked, worktree.taskId))
    throw notHolder(worktree, "Claim it to save work there, or set its status with update_plan.");
  const repository = await project.workingCopy.git.open(call);
  const { commit: head, entries } = await inWorktree(locked, worktree, async (_repository, _held, status) => status);
  return {
    ...NOTHING_FOUND,
    repository,
    branch: worktree.branch,
    head,
    isNew: entries.length > 0,
    commit: (message) => save(locked, worktree, message),
  };
}

/** It commits what is uncommitted in the worktree, and hands a conflict back to it, so both are safe to repeat. */
export async function workToFinish(locked: LockedCall, task: Task, worktree: Worktree, summary: string): Promise<Work> {
  const { project, board, call } = locked;
  const { git } = project.workingCopy;
  const main = await git.open(call);
  const earlier = locked.earlier?.commits?.merge;
  const statusOf = ({ files }: Merge): Promise<RawStatus> => main.rawStatus({ names: files.map(({ path }) => path) });
  // After a check the merge usually still holds, and the status of its files also tells where the tip is.
  const [saved, known, current] = await allFinished([
    isHeldBy(locked, task.id) ? saveAll(locked, task, worktree, summary) : undefined,
    earlier && statusOf(earlier),
    earlier ? undefined : main.head(),
  ]);
  const findings = saved ?? NOTHING_FOUND;
  const side = saved?.head ?? (await main.branchTip(worktree.branch)) ?? worktree.head;
  const accepted = submissionToAccept(locked, task, worktree, side);
  const { commit = side, caller: submitter = call.caller } = accepted ?? {};

  const repository = accepted ? await git.open({ ...call, caller: submitter }) : main;
  const tip = known?.commit ?? current ?? commit;
  const merge = await mergeOf(repository, { base: worktree.base, side: commit, tip }, earlier);
  if (!merge.isClean) throw await handBack(locked, task, worktree, merge, accepted !== undefined);
  const { tree, dropped, isRebased, files, marked, fork } = merge;
  const isMerged = fork === commit;
  demandNoMarkers(locked, worktree, marked);
  demandRightToChange(project.workingCopy, submitter, files);

  const status = known && merge === earlier ? known : await statusOf(merge);
  const isLanding = task.status === "done";
  const landing: Advance = {
    repository,
    status: { ...status, commit: tip },
    tree,
    parents: isMerged || isRebased ? [tip] : [tip, commit],
    files,
  };
  if (isLanding) demandUndisturbed(board, task.id, landing);

  const absence = files.length === 0 ? await absenceOfWork(project, board, repository, task) : undefined;
  const head = isLanding ? tip : commit;
  return {
    ...NOTHING_FOUND,
    repository,
    submitter,
    branch: isLanding ? undefined : worktree.branch,
    head,
    isNew: true,
    missing: findings.missing,
    objections: accepted
      ? []
      : [
          ...findings.objections,
          ...(absence?.isTakenOut ? [absence.why] : []),
          ...(await unsettledConflicts(landing, worktree, marked)),
          ...(fork === undefined || fork === worktree.base
            ? []
            : await revertedOnTip(repository, worktree, commit, tree)),
        ],
    notes: [
      ...findings.notes,
      ...(isLanding ? branchNotes(task.id, worktree.onto, status.branch) : []),
      ...(isRebased
        ? [
            `The branch no longer has the commit that ${task.id} began at, so only the task's own changes are taken, as one commit.`,
          ]
        : []),
      ...droppedNotes(dropped),
      ...(isLanding && files.some(({ path }) => isLockfile(path))
        ? ["It changes a lockfile, so the project's own folder may need an install."]
        : []),
    ],
    draft: async () => ({ ...(await draftOf(landing)), merge }),
    async commit(message, expected) {
      if (isLanding && (expected || !isMerged)) return advance(locked.held, landing, message, expected);
      if (expected)
        return mergeTip(
          locked,
          worktree,
          { ...landing, parents: isRebased ? [tip] : [commit, tip] },
          commit,
          message,
          expected,
        );
      return { commit: null, head, files, leftOut: [], notes: [] };
    },
  };
}

async function mergeOf(repository: Repository, of: Merge["of"], earlier: Merge | undefined): Promise<Merge> {
  if (earlier !== undefined && isDeepStrictEqual(earlier.of, of)) return earlier;
  const combination = await repository.combine(of, RECORD_FILES);
  const [files, marked, fork] = await Promise.all([
    repository.changedFiles(of.tip, combination.tree),
    repository.filesWithMarkers(of.tip, combination.tree),
    combination.isRebased ? undefined : repository.mergeBase(of.side, of.tip),
  ]);
  return { ...combination, of, files, marked, fork };
}

/** Markers that Baton did not put there, and files without any in which the other side would be overwritten unseen. */
async function unsettledConflicts(
  { repository, status, tree, files }: Advance,
  worktree: Worktree,
  marked: readonly string[],
): Promise<string[]> {
  const untouched = await untouchedSinceConflict(repository, worktree, tree);
  const overwritten = files.filter(({ path }) => untouched.includes(path));
  return [
    ...(marked.length > 0 ? [`It adds the markers of a conflict to ${listSome(marked.map(showName))}.`] : []),
    ...(overwritten.length > 0
      ? [
          `It discards the branch's side of the conflict in ${listSome(overwritten.map(({ path }) => showName(path)))}, which undo with ref ${shortCommit(status.commit ?? "HEAD")} and its path would take.`,
        ]
      : []),
  ];
}

/** Someone has merged the task's branch by hand and reverted that. To git it stays merged, so that part would not land. */
async function revertedOnTip(
  repository: Repository,
  { base }: Worktree,
  side: string,
  tree: string,
): Promise<string[]> {
  const [own, changed, landing] = await Promise.all([
    repository.commitsIn(`${base}..${side}`, "--first-parent", "--no-merges"),
    repository.changedFiles(base, side),
    repository.changedFiles(base, tree),
  ]);
  const lost = new Set(own.flatMap(({ files }) => files));
  for (const { path } of landing) lost.delete(path);
  const names = changed
    .filter(({ path }) => lost.has(path) && !RECORD_FILES.includes(path))
    .map(({ path }) => showName(path));
  return names.length === 0
    ? []
    : [
        `Its change to ${listSome(names)} was merged earlier and then reverted, so it would not land. git revert of that revert brings it back.`,
      ];
}

/** Undefined for a holder who finishes its own work. Anyone else can only accept what was submitted. */
function submissionToAccept(locked: LockedCall, task: Task, worktree: Worktree, side: string): Submission | undefined {
  const submission = task.status === "done" ? worktree.submission : undefined;
  if (isHeldBy(locked, task.id)) {
    // A reviewer may hold the task, and then accepts it unless it has added to the work.
    const isReviewer =
      submission?.commit === side && !isSameAgent(identityOf(locked.call.caller), identityOf(submission.caller));
    if (!isReviewer) return undefined;
  }
  if (submission === undefined)
    throw notHolder(
      worktree,
      "Its holder finishes it with checkpoint, as done or for review. Only then can it be accepted.",
    );
  if (submission.check === task.check) return submission;
  throw new BatonError(
    "CONFLICT",
    `The check of ${task.id} is not the one that it was submitted with, so it needs a new submission.`,
    "Send it back with status todo and a note.",
  );
}

/** Commits what was checked on the task's branch, so that a reviewer finds those very files in the worktree. */
function mergeTip(
  locked: LockedCall,
  worktree: Worktree,
  merge: Advance,
  side: string,
  message: CommitMessage,
  expected: ExpectedFiles,
): Promise<Landed> {
  return inWorktree(locked, worktree, async (repository, held, status) => {
    const tip = merge.parents.at(-1) ?? side;
    if (status.commit !== side) throw new Outdated();
    const parents = merge.parents.includes(side) && (await repository.isAncestor(tip, side)) ? [side] : merge.parents;
    if (!parents.includes(side)) await repository.keepBranch(worktree.branch);
    const merged = await advance(held, { ...merge, repository, status, parents }, message, expected, {
      writesAnyPath: true,
    });
    locked.project.worktrees.table.update(worktree.taskId, { base: tip });
    return { ...merged, change: undefined };
  });
}
