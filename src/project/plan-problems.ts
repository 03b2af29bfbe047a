import type { Board, Task } from "./board.js";
import { describeCycle, findCycle } from "./cycles.js";
import { codeSpan } from "./markdown/escaping.js";
import { outlineNumberIn, taskIdIn } from "./record/ids.js";
import type { RecordProblem } from "./views.js";

/** What is wrong with a plan whose every line could be read. */
export function planProblems(board: Board): RecordProblem[] {
  const at = (task: Task | undefined, message: string): RecordProblem => {
    return { file: board.record.plan.format.file, line: (task?.item.block.start ?? 0) + 1, message, blocking: false };
  };
  const open = board.openTasks;

  const stuck = open.flatMap((task) =>
    board.waitingOn(task).flatMap((id) => {
      if (outlineNumberIn(id) !== undefined)
        return at(
          task,
          `${task.id} can never start: it depends on ${id}, which is not the number of exactly one task.`,
        );
      // Other words were reported as the line was read.
      if (taskIdIn(id) === undefined) return [];
      const status = board.find(id)?.status;
      if (status !== undefined && status !== "dropped") return [];
      return at(task, `${task.id} can never start: it depends on ${id}, which is ${status ?? "not in the plan"}.`);
    }),
  );
  const openIds = new Set(open.map(({ id }) => id));
  const cycle = findCycle(openIds, (id) => (openIds.has(id) ? board.demand(id).dependsOn : []));
  const looped = cycle ? [at(board.find(cycle[0] ?? ""), `These wait on each other: ${describeCycle(cycle)}.`)] : [];
  const altered = open.flatMap((task) => {
    const former = board.formerCheck(task.id);
    if (former === undefined) return [];
    const remedy = "It will count as unverified until a planner sets it through Baton.";
    return at(task, `The check of ${task.id} was edited in the file. ${remedy} It was ${codeSpan(former)}.`);
  });
  const unlanded = [...board.worktrees.values()].flatMap(({ taskId, branch, state, submission }) => {
    const task = board.find(taskId);
    if (state === "landed" || openIds.has(taskId) || (state === "dropped" && task?.status !== "done")) return [];
    const status = submission && task?.status === "done" ? "done, to land it" : "todo, and then finish or drop it";
    const remedy = task === undefined ? "Put the task back" : `Through Baton, not in the file, set it to ${status}`;
    return at(
      task,
      `${taskId} is ${task?.status ?? "not in the plan"}, but its work on ${branch} has not landed. ${remedy}.`,
    );
  });
  return [...stuck, ...looped, ...altered, ...unlanded];
}
