// Judges a run that has ended by its task's state, since clients exit with 0 whatever happened, and gives the task back.
import { count } from "../../base/wording.js";
import type { Board } from "../../project/board.js";
import { statusIfAny } from "../../project/git/uncommitted.js";
import { isAtWork } from "../../project/runs/rights.js";
import { BUILD, callerOf, type Run } from "../../project/runs/run-table.js";
import { serverCall } from "../../project/server-call.js";
import { nameTask, oneLine } from "../../project/wording.js";
import { CatalogueEntry } from "../../tools/calls/catalogue.js";
import { checkpoint } from "../../tools/handoff/checkpoint.js";
import { updatePlan } from "../../tools/handoff/update-plan.js";
import type { Reply, Tool } from "../../tools/tool.js";
import type { Server } from "../wiring/server.js";
import { killDescendants } from "./client-process.js";
import { removeMountPoints } from "./clients/shell.js";
import { type Ending, isLanding, questionOf, stopped } from "./watch.js";

export interface Settling {
  readonly ending: Ending;
  /** The end of the run's log. */
  readonly logEnd: string;
  readonly attempts: number;
}

/** Calls a tool under a run's label, without the limits of its credential, and whichever tools the agents are offered. */
export function callFor({ pipeline }: Server, { agent }: Run, tool: Tool, args: object): Promise<Reply> {
  const caller = { principal: BUILD, agent, isLocal: true };
  return pipeline.invoke(new CatalogueEntry(tool), args, { caller, inOwnFolder: true });
}

export async function settle(baton: Server, given: Run, { ending, logEnd, attempts }: Settling): Promise<Run> {
  const { project } = baton;
  const { runs } = project;
  runs.revoke(given);
  await killDescendants(given.marker);
  // With its credential gone, a landing of its own ends at once, one way or the other.
  while (isLanding(project, given)) await project.longPolls.poll();
  await project.workingCopy.changes.recover();

  const run = { ...given, ...runs.current(given) };
  const board = await project.board();
  const isHeld = isAtWork(board, callerOf(run), run);
  const hasNewAnswer = (await project.news.unheard(callerOf(run))).some(({ event }) => event.kind === "answer");
  const { outcome, reason } = isHeld ? unfinished(board, run, ending, hasNewAnswer) : handedOn(board, run);
  // A submission is its builder's attempt, whichever reviewer sends it back.
  const attempt = outcome === "sent back" ? nextAttempt(runs.of(run.taskId), "build") : run.attempt;
  const wasLast = (outcome === "failed" || outcome === "sent back") && attempt >= attempts;
  const cause = [reason, run.refusal && outcome === "failed" && `Its last try was refused: ${run.refusal.message}`];
  const evidence = [...cause, logEnd && `The end of its log:\n${logEnd}`].filter(Boolean).join("\n\n");
  const summary = wasLast ? `${count(attempt, "attempt")} failed. ${reason}` : `Attempt ${attempt} ended. ${reason}`;

  try {
    await project.worktrees.ifPresent(run.taskId, ({ workspace }) => removeMountPoints(workspace.root));
    if (outcome === "failed") await callFor(baton, run, updatePlan, { tasks: [{ id: run.taskId, note: evidence }] });
    if (
      isHeld &&
      run.job === "build" &&
      project.pause.since === undefined &&
      (wasLast || (await hasUnsavedWork(baton, run)))
    )
      await callFor(baton, run, checkpoint, {
        taskId: run.taskId,
        summary,
        status: wasLast ? "blocked" : "in_progress",
      }).catch((error: unknown) => {
        // The work stays in the worktree, which belongs to the task.
        project.log.warn({ err: error, taskId: run.taskId }, "A run's work could not be committed");
      });
    const task = (await project.board()).demand(run.taskId);
    if (wasLast && task.status === "review")
      project.events.addStuck(task.id, `${nameTask(task)} waits for your review, since its reviewer gave no verdict.`);
    else if (wasLast && task.status !== "blocked")
      await callFor(baton, run, updatePlan, {
        tasks: [{ id: run.taskId, status: "blocked", note: `Blocked: ${summary}` }],
      });
  } finally {
    if (run.job === "build") giveBack(baton, run);
  }
  return runs.end(run, { outcome, reason, wasLast });
}

/** The attempt that a task's next run makes, given its earlier runs with the latest first. */
export function nextAttempt(earlier: readonly Run[], job: Run["job"]): number {
  const startsAnew = (run: Run): boolean =>
    job === "review"
      ? run.job === "build" || run.outcome === "sent back" || run.outcome === "done"
      : run.outcome === "done" ||
        run.outcome === "blocked" ||
        (run.wasLast === true && (run.job === "build" || run.outcome === "sent back"));
  const last = earlier.findIndex(startsAnew);
  const used = earlier.slice(0, last === -1 ? undefined : last);
  return 1 + used.filter((run) => (run.outcome === "failed" && run.job === job) || run.outcome === "sent back").length;
}

function unfinished(board: Board, run: Run, ending: Ending, hasNewAnswer: boolean): Ending {
  const question = questionOf(board, run);
  if (question !== undefined) return { outcome: "asked", reason: `It waits for the answer to ${question}.` };
  if (hasNewAnswer) return { outcome: "asked", reason: "It has an answer to go on with." };
  if (ending.outcome === "failed" && run.refusal?.inTheWay)
    return { outcome: "stepped aside", reason: run.refusal.message };
  return ending;
}

function handedOn(board: Board, run: Run): Ending {
  const task = board.find(run.taskId);
  const lastNote = oneLine(task?.notes.at(-1)?.text ?? "", 1_000);
  if (task?.status === "done" || task?.status === "review") {
    const { verified } = board.whole(task);
    return { outcome: task.status, reason: verified === null ? "" : verified ? "Verified." : "Unverified." };
  }
  if (task?.status === "blocked") return { outcome: "blocked", reason: lastNote };
  if (run.job === "build" || task?.status !== "todo" || !run.calls)
    return stopped("Someone else has taken or changed the task.");
  if (run.refusal?.isConflict) return stopped("It was accepted, but conflicts with the branch.");
  const own = task.notes.findLast(({ author }) => author === run.agent)?.text;
  return {
    outcome: "sent back",
    reason: `The reviewer sent it back${own === undefined ? "." : `: ${oneLine(own, 1_000)}`}`,
  };
}

async function hasUnsavedWork({ project }: Server, { taskId }: Run): Promise<boolean> {
  const view = await project.worktrees.ifPresent(taskId, ({ git }) => statusIfAny(git, serverCall("checkpoint")));
  return (view?.status?.files.length ?? 0) > 0;
}

/** Not through a tool, since that would be refused during a pause. */
function giveBack({ project }: Server, { taskId, agent }: Run): void {
  project.store.transaction(() => {
    const isOwn = project.claims.unendedOf(BUILD).some((claim) => claim.taskId === taskId && claim.agent === agent);
    if (isOwn) project.claims.end(taskId);
    project.worktrees.table.removeUser({ principal: BUILD.name, agent }, taskId);
  });
}
