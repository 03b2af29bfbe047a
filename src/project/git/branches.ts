// A switch or a merge changes the files under every agent, so both are refused while another agent holds a claim.
import { BatonError } from "../../base/errors.js";
import { lazyImport } from "../../base/lazy.js";
import { showName } from "../../base/wording.js";
import type { Exclusive } from "../../files/changes/changes.js";
import type { MergeRequest } from "../../git/branches/merge.js";
import type { BranchUpdate } from "../../git/branches/switch.js";
import { checkRef } from "../../git/history/refs.js";
import type { Repository } from "../../git/repository.js";
import type { CallScope } from "../project.js";
import { RECORD_FILES } from "../record/record-files.js";
import { renumberingAdvice } from "./renumbering.js";

const loadMergeRecord = lazyImport(() => import("./merge-record.js"));

export async function switchBranch(scope: CallScope, repository: Repository, name: string): Promise<BranchUpdate> {
  // Ahead of the claims, so that nobody is told to wait for a switch that cannot work.
  checkRef(name);
  const { original } = scope.workingCopy.workspace.mounts;
  if (original !== undefined && !name.startsWith("baton/")) {
    throw new BatonError(
      "FORBIDDEN",
      "An isolated task's worktree stays on the task's branch.",
      'To bring in other work, use action "merge". read_file and git_diff take any ref.',
    );
  }
  return whileUnclaimed(scope, repository, `switch to ${showName(name)}`, (held) =>
    repository.switchBranch(name, held),
  );
}

/** Conflicts in the record's files are merged by their parsed content. */
export function mergeBranch(scope: CallScope, repository: Repository, request: MergeRequest): Promise<BranchUpdate> {
  return whileUnclaimed(scope, repository, `merge ${showName(request.label)}`, async (held) => {
    const merge = await repository.startMerge(request);
    const { diverged, theirs } = merge;
    if (scope.workingCopy !== scope.project.workingCopy) await demandNoNewRecord(scope, repository, request, theirs);
    if (repository.folder !== "." || !diverged?.tree.conflicts.some((file) => RECORD_FILES.includes(file))) {
      return merge.finish(held);
    }
    const { mergeRecord } = await loadMergeRecord();
    const obstacle = await renumberingAdvice(await scope.project.board(), repository, diverged.commits);
    return merge.finish(held, { ...(await mergeRecord(scope.project, scope.call, diverged.tree)), obstacle });
  });
}

/** A landing drops a task branch's changes to the record. To git they would stay merged, and no pull would bring them. */
async function demandNoNewRecord(
  { project, call }: CallScope,
  repository: Repository,
  { label }: MergeRequest,
  theirs: string,
): Promise<void> {
  if (repository.folder !== ".") return;
  const tip = await (await project.workingCopy.git.open(call)).head();
  const incoming = await repository.commitsIn(`HEAD..${theirs}`, `^${tip ?? "HEAD"}`);
  if (!incoming.some(({ files }) => files.some((file) => RECORD_FILES.includes(file)))) return;
  throw new BatonError(
    "CONFLICT",
    `Cannot merge ${showName(label)} into an isolated task: it has changes to the handoff files that the project lacks, which the task's landing would drop.`,
    "Have someone without an isolated task pull or merge it in the project's folder. Then merge again.",
  );
}

async function whileUnclaimed(
  { project, workingCopy, call }: CallScope,
  repository: Repository,
  action: string,
  move: (held: Exclusive) => Promise<BranchUpdate>,
): Promise<BranchUpdate> {
  repository.checkWritable();
  repository.checkWholeRepository(action);
  if (workingCopy === project.workingCopy) await project.landings.clearance(call);
  return workingCopy.changes.exclusive(call, async (held) => {
    const [claim] = (await project.boardIfClaimed(workingCopy))?.claimsAgainst(call.caller) ?? [];
    if (claim === undefined) return move(held);
    throw new BatonError(
      "CLAIMED",
      `Cannot ${action}: ${claim.agent} is working on ${claim.taskId}, and the files would change under it.`,
      "Wait with wait_for_handoff until that claim has ended.",
      { retryable: true },
    );
  });
}
