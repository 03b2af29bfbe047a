import type { Caller } from "../../base/caller.js";
import { BatonError, invalid } from "../../base/errors.js";
import { foldName, identityOf } from "../../base/identity.js";
import { listSome } from "../../base/wording.js";
import { isHolder } from "../claims/claim-table.js";
import type { Project } from "../project.js";
import { beyondRun } from "../runs/rights.js";

/** Where a call acts: in the worktree of a task, or with none in the project's own folder. */
export interface Route {
  readonly taskId?: string;
  readonly note?: string;
}

/** Finds the working copy of a caller's files. A write that might be meant for either is refused. */
export function routeOf(project: Project, caller: Caller, writes: boolean): Route {
  const { run } = caller.principal;
  const readsSubmission =
    run?.job === "review" && !writes && project.worktrees.table.find(run.taskId)?.state === "open";
  const route = readsSubmission ? { taskId: run.taskId } : routeByClaim(project, caller, writes);
  if (run !== undefined && writes && route.taskId !== run.taskId)
    throw beyondRun(run, "write in the project's own folder");
  return route;
}

function routeByClaim(project: Project, caller: Caller, writes: boolean): Route {
  const users = project.worktrees.table.usersOf(caller.principal);
  if (users.length === 0) return {};
  const claims = project.claims
    .all()
    .filter(
      ({ state, principal, taskId, agent }) =>
        state !== "ended" &&
        principal === caller.principal.name &&
        users.some((user) => user.taskId === taskId && user.agent === foldName(agent)),
    );
  const own = claims.filter((claim) => isHolder(claim, caller));

  if (caller.agent === undefined) {
    if (claims.length === 0) return {};
    const labels = listSome(claims.map(({ agent, taskId }) => `"${agent}" for ${taskId}`));
    const advice = `Send agent with every call: ${labels}, or any other label for the project's own folder.`;
    if (writes) throw invalid("This call has no label, so it could be meant for an isolated task's worktree.", advice);
    const [only] = own.length === 1 ? own : [];
    return {
      taskId: only?.taskId,
      note: `This is ${only ? `the worktree of ${only.taskId}` : "the project's own folder"}. ${advice}`,
    };
  }
  if (own[0] !== undefined) return { taskId: own[0].taskId };

  const lost = users.find(({ agent }) => agent === foldName(caller.agent ?? ""));
  if (lost === undefined) return {};
  const problem = `You no longer hold ${lost.taskId}, so your tools have left its worktree for the project's own folder.`;
  if (writes)
    throw new BatonError(
      "CONFLICT",
      `${problem} Nothing was written.`,
      "Call resume, which says where the task stands.",
    );
  return { note: `${problem} Call resume.` };
}

/** Tells an agent that it has left a worktree. Until a reply has done that, its writes are refused. */
export function acknowledgeLoss(project: Project, caller: Caller): string[] {
  const { table } = project.worktrees;
  const user = table.usersOf(caller.principal).find(({ agent }) => agent === foldName(caller.agent ?? ""));
  if (user === undefined || routeOf(project, caller, false).taskId !== undefined) return [];
  project.store.ifRoom(() => table.removeUser(identityOf(caller), user.taskId));
  return [`You no longer hold ${user.taskId}. Your tools act in the project's own folder again.`];
}
