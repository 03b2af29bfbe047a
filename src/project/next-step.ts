import { type Caller, hasRole } from "../base/caller.js";
import { count, listSome, showName } from "../base/wording.js";
import { type Board, type Task } from "./board.js";
import { callsItselfBuilder, isForOwner, isOverseer, isPlanner } from "./claims/agents.js";
import type { NewerPlan } from "./git/newer-plan.js";
import { questionsFor } from "./news/audience.js";
import { hasWorkedOn } from "./operations/review.js";
import { canReach } from "./path-limits.js";
import { describeProblem } from "./record/format.js";
import { countCheckboxes } from "./record/task-line.js";
import { isAtWork } from "./runs/rights.js";
import { listIds, nameTask, oneLine } from "./wording.js";

export type IdleReason = "no_tasks" | "all_done" | "assigned_to_others" | "waiting";

/** Why no task is ready for a caller, and what to do instead. */
export function whyIdle(board: Board, { principal }: Caller): { reason: IdleReason; message: string } {
  if (board.tasks.length === 0) {
    const { doc, format } = board.record.plan;
    const found = countCheckboxes(doc, doc.blocks);
    const message =
      found === 0
        ? "There is no plan yet. Write one with update_plan, or call wait_for_handoff."
        : `${format.file} has ${count(found, "checkbox", "checkboxes")} outside a section Objectives, which are no tasks yet. To take them in, call update_plan with importFrom "${format.file}".`;
    return { reason: "no_tasks", message };
  }
  const open = board.openTasks;
  const unlanded = [...board.worktrees.keys()]
    .flatMap((id) => board.find(id) ?? [])
    .filter(({ id, status }) => status === "done" && board.hasUnlandedWork(id));
  if (open.length === 0 && unlanded.length === 0) {
    return {
      reason: "all_done",
      message: "Every task is done or dropped. Stop, or plan more with update_plan, with newGoal for another goal.",
    };
  }
  const ready = [...board.ready].filter((task) => canReach(board, principal, task));
  if (ready.length === 0 && board.ready.size > 0) {
    const message = `The ready tasks have their files outside your paths: ${listIds([...board.ready])}. Call wait_for_handoff.`;
    return { reason: "assigned_to_others", message };
  }
  if (ready.length > 0) {
    const assigned = listSome(ready.map(({ id, assignee }) => `${id} to ${oneLine(assignee ?? "", 40)}`));
    const message = `The ready tasks are assigned to others: ${assigned}. Call wait_for_handoff, or name one in claim_task to take it anyway.`;
    return { reason: "assigned_to_others", message };
  }
  const having = (status: string): Task[] => open.filter((task) => board.statusOf(task) === status);
  const causes = Object.entries({
    held: having("in_progress"),
    "in review": having("review"),
    blocked: having("blocked"),
    "ticked, but not landed": unlanded,
    "waiting for an answer": having("todo").filter(({ id }) => board.openQuestionOn(id)),
  })
    .filter(([, tasks]) => tasks.length > 0)
    .map(([state, tasks]) => `${state}: ${listIds(tasks)}`);
  if (causes.length === 0) {
    return { reason: "waiting", message: "No open task can ever start. Mend their dependsOn with update_plan." };
  }
  const unblock =
    having("blocked").length > 0 ? ", or set a blocked task to todo with update_plan once it can go on" : "";
  const message = `No task is ready, and the rest wait on these (${causes.join("; ")}). Call wait_for_handoff${unblock}.`;
  return { reason: "waiting", message };
}

/** The task that a caller should turn to, and what to do with it. */
export function focusOf(
  board: Board,
  caller: Caller,
): { task: Task; action: "continue" | "claim" | "review" | "unblock" } | undefined {
  const { run } = caller.principal;
  if (run !== undefined) {
    const task = isAtWork(board, caller, run) ? board.find(run.taskId) : undefined;
    return task && { task, action: run.job === "build" ? "continue" : "review" };
  }
  const held = board.heldBy(caller);
  if (held !== undefined) return { task: board.demand(held.taskId), action: "continue" };
  const [ready] = board.readyFor(caller);
  const [inReview] = reviewsFor(board, caller);
  if (inReview !== undefined && (isOverseer(caller) || (ready === undefined && !callsItselfBuilder(caller))))
    return { task: inReview, action: "review" };
  const blocked = isPlanner(caller) ? board.openTasks.find((task) => board.statusOf(task) === "blocked") : undefined;
  if (blocked !== undefined && !ready?.assignee) return { task: blocked, action: "unblock" };
  return ready && { task: ready, action: "claim" };
}

/** The unclaimed tasks in review that a caller could take. Nobody is asked to review their own work. */
export function reviewsFor(board: Board, caller: Caller): Task[] {
  const isOwn = (task: Task): boolean => caller.agent !== undefined && hasWorkedOn(board, task, caller);
  return board.openTasks.filter(
    (task) =>
      task.status === "review" &&
      !board.liveClaimOn(task.id) &&
      !isOwn(task) &&
      canReach(board, caller.principal, task),
  );
}

/** Whether this branch's plan would send a caller to a task that another has finished, or say that there is none. */
export function isOvertaken(board: Board, caller: Caller, { finished }: NewerPlan): boolean {
  const focus = focusOf(board, caller);
  return focus === undefined
    ? board.openTasks.length === 0
    : focus.action !== "continue" && finished.includes(focus.task.id);
}

export function howToFinish({ id, check, needsReview }: Task): string {
  const status = needsReview ? "review, since another must accept it" : "done, or review to have it looked at";
  const checked = check === null ? "" : " Its check must pass.";
  return `call checkpoint with a summary, taskId ${id} and status ${status}.${checked}`;
}

/** One or two sentences that tell this caller what to do now. */
export function nextStep(board: Board, caller: Caller, newer?: NewerPlan): string {
  if (!hasRole(caller.principal, "planner")) return "You may only read. Call wait_for_handoff to follow the work.";
  const [problem] = board.problems;
  if (problem?.blocking) return `Mend this with the file tools first. ${oneLine(describeProblem(problem), 250)}`;
  const [question] = questionsFor(board, caller);
  if (question !== undefined) {
    const how = `update_plan with answers: [{id: "${question.id}", text}]`;
    return isForOwner(question.to)
      ? `${question.id} is for the owner. Put it to the user, and pass on their answer in ${how}.`
      : `Answer ${question.id}: call ${how}.`;
  }
  if (newer !== undefined && isOvertaken(board, caller, newer)) {
    return `The plan goes on in the branch ${showName(oneLine(newer.branch, 200))}. Before you take or plan a task here, switch to that branch or merge it with git_branch, or ask the user.`;
  }
  const focus = focusOf(board, caller);
  if (
    caller.principal.run &&
    (focus === undefined || (focus.action === "continue" && board.openQuestionOn(focus.task.id)))
  )
    return "Your run is over. End your turn.";
  if (focus === undefined) return whyIdle(board, caller).message;
  const { task, action } = focus;
  const open = board.openQuestionOn(task.id);
  if (action === "continue" && open !== undefined)
    return `${open.id} is open. Do what you can of ${nameTask(task)} without its answer, then call wait_for_handoff.`;
  if (action === "continue") return `Carry on with ${nameTask(task)}. Then ${howToFinish(task)}`;
  if (action === "review") {
    return `Review ${nameTask(task)}: read git_diff with taskId ${task.id}, then update_plan with status done, or todo and a note.`;
  }
  if (action === "unblock") {
    return `${nameTask(task)} is blocked, and its notes say why. If you can settle that, call update_plan with status todo and a note. Otherwise ask the user, or call wait_for_handoff.`;
  }
  const take = `claim_task to take ${nameTask(task)}`;
  return isOverseer(caller)
    ? `Leave the ready tasks to builders and call wait_for_handoff, or call ${take} yourself.`
    : `Call ${take}.`;
}

/** Advice for a caller who may be replacing a chat that ran out of context. */
export function takeOverHint(board: Board, caller: Caller): string | undefined {
  if (!hasRole(caller.principal, "planner") || caller.principal.run) return undefined;
  const own = board.heldBy(caller);
  if (own !== undefined) {
    return `If it was not this chat that claimed ${own.taskId}: call claim_task with takeOver to replace that chat, or without it to work beside it.`;
  }
  const ofPrincipal = board.claimsOfPrincipal(caller);
  if (ofPrincipal.length === 0) return undefined;
  const held = listSome(
    ofPrincipal.map(({ agent, taskId }) => `${agent} on ${taskId}`),
    3,
  );
  return `If you replace a chat that has stopped (${held}), call claim_task with its taskId and takeOver, which also brings its uncommitted files.`;
}
