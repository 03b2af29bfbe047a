import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { isActive } from "../board.js";
import { updatePlan } from "../operations/update-plan.js";
import type { Project } from "../project.js";
import { BLOCKED } from "../wording.js";
import { BUILD } from "./run-table.js";

/** Asks a run's watcher to end it. A builder's task is blocked, since the next run would otherwise start at once. */
export async function stopRun(project: Project, call: Call, id: number): Promise<readonly string[]> {
  const { author } = project.signature(call);
  const run = project.runs.requestStop(id, author);
  if (run === undefined) throw new BatonError("CONFLICT", "That run is not under way.", "It may have ended already.");
  if (run.job === "review") return [`${run.taskId} stays in review, for you.`];
  const board = await project.board();
  // By now its watcher may have given the task back, or to the next run.
  const holder = board.liveClaimOn(run.taskId)?.principal ?? BUILD.name;
  const task = board.find(run.taskId);
  if (task === undefined || !isActive(task) || holder !== BUILD.name) return [];
  const { notes } = await updatePlan(project, call, {
    tasks: [{ id: run.taskId, status: "blocked", note: `${BLOCKED}${run.agent} was stopped.` }],
    commitMessage: `Stop the run of ${run.taskId}`,
  });
  return [`${run.taskId} is blocked until you reopen it. Its work stays in its worktree.`, ...notes];
}
