// The record is versioned with the code, so a switch of branch can bring back an older plan, or none.

import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { count, listSome, showName } from "../../base/wording.js";
import type { BranchTip } from "../../git/branches/file-on-branches.js";
import type { Git } from "../../git/git.js";
import { type Board, isOpen } from "../board.js";
import { numberOf } from "../record/ids.js";
import { PLAN_LOG } from "../record/plan-log.js";
import type { TaskProperties } from "../record/task-item.js";
import { planAt } from "./plan-at.js";
import { repositoryFor } from "./uncommitted.js";

export interface NewerPlan {
  readonly branch: string;
  /** The tasks that are open here, and closed or handed in there. */
  readonly finished: readonly string[];
  /** How many tasks it has that were added after this plan's last. */
  readonly added: number;
}

const MOST_PLANS = 3;

/** The local branch whose plan has got further than this one. A failure of git counts as none. */
export async function newerPlan(git: Git, call: Call, board: Board): Promise<NewerPlan | undefined> {
  try {
    const repository = await repositoryFor(git, call);
    if (!repository?.exists) return undefined;
    const branches = (await repository.otherBranches()).filter(mayHoldPlan);
    for (const { name, commit } of (await repository.branchesAheadIn(PLAN_LOG.file, branches)).slice(0, MOST_PLANS)) {
      const tasks = [...(await planAt(repository, commit, board.record)).tasks];
      const finished = tasks.filter(([id, task]) => isFinishedOnlyThere(board, id, task)).map(([id]) => id);
      const added = tasks.filter(([id]) => numberOf(id) >= board.record.plan.content.nextNumber).length;
      if (finished.length > 0 || added > 0) return { branch: name, finished, added };
    }
  } catch (error) {
    if (!(error instanceof BatonError) || call.signal.aborted) throw error;
  }
  return undefined;
}

export function describeNewerPlan({ branch, finished, added }: NewerPlan): string {
  const news = [finished.length > 0 && `${listSome(finished)} finished`, added > 0 && count(added, "more task")];
  return `The branch ${showName(branch)} has a newer plan, with ${news.filter(Boolean).join(" and ")}.`;
}

/** Not a task's branch or an export, which only have the plan that they began with. An export has a person as author. */
function mayHoldPlan({ name, authorEmail, trailers }: BranchTip): boolean {
  const isExport = /^Agent: /m.test(trailers) && !authorEmail.endsWith("@baton.invalid");
  return !name.startsWith("baton/") && !isExport;
}

function isFinishedOnlyThere(board: Board, id: string, there: TaskProperties): boolean {
  const here = board.find(id);
  if (here?.title !== there.title || !isOpen(here) || here.status === there.status) return false;
  // A task that once had that status here was reopened, and the other branch is behind.
  return (
    (!isOpen(there) || there.status === "review") &&
    !board.checkpointsOf(id).some(({ status }) => status === there.status)
  );
}
