// A switch or a merge changes the files under every agent, so both keep to the claims.
import { BatonError } from "../../base/errors.js";
import { showName } from "../../base/wording.js";
import type { Exclusive } from "../../files/changes/changes.js";
import type { MergeRequest } from "../../git/branches/merge.js";
import type { Arrival } from "../../git/branches/switch.js";
import type { Repository } from "../../git/repository.js";
import { ARTIFACT_FILES } from "../artifacts/record-files.js";
import type { Scope } from "../project.js";

export function switchBranch(scope: Scope, repository: Repository, name: string): Promise<Arrival> {
  return whileUnclaimed(scope, repository, `switch to ${showName(name)}`, (held) =>
    repository.switchBranch(name, held),
  );
}

/** Conflicts in the four files are merged by their meaning. */
export function mergeBranch(scope: Scope, repository: Repository, request: MergeRequest): Promise<Arrival> {
  return whileUnclaimed(scope, repository, `merge ${showName(request.label)}`, async (held) => {
    const merge = await repository.startMerge(request);
    const { tree } = merge;
    const hasRecordConflict =
      repository.folder === "." && tree?.conflicts.some((file) => ARTIFACT_FILES.includes(file));
    const { mergeRecord } = await import("./merge-record.js");
    return merge.finish(
      held,
      tree && hasRecordConflict ? await mergeRecord(scope.project, scope.call, tree) : new Map(),
    );
  });
}

async function whileUnclaimed(
  { project, workingCopy, call }: Scope,
  repository: Repository,
  action: string,
  move: (held: Exclusive) => Promise<Arrival>,
): Promise<Arrival> {
  repository.checkWritable();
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
