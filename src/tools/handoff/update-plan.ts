import * as z from "zod";
import { fitting, pageBytes, replySize } from "../../base/budget.js";
import { LIMITS } from "../../base/limits.js";
import { count, listSome } from "../../base/wording.js";
import * as operation from "../../project/operations/update-plan.js";
import { TASK_STATUSES } from "../../project/views.js";
import { directiveArguments, optionalOrEmpty, pathArgument, prose, requestId, title } from "../arguments.js";
import { defineTool, OVERWRITES } from "../tool.js";
import { joinLines, taskText } from "./task-text.js";

const task = z.object({
  id: z.string().optional(),
  title: title.optional(),
  details: optionalOrEmpty(prose).describe("Enough for an agent with no other context"),
  assignee: optionalOrEmpty(z.string()),
  priority: z.int().min(1).max(5).optional().describe("1 is first; default 3"),
  dependsOn: z.array(z.string()).optional(),
  files: z.array(z.string()).max(LIMITS.taskFiles).optional().describe("Paths or globs, reserved for its holder"),
  check: optionalOrEmpty(prose).describe("A command that must pass before done or review"),
  needsReview: z.boolean().optional().describe("Only a person or another agent may accept it"),
  status: z.enum(TASK_STATUSES).optional(),
  note: prose.optional(),
});

const answer = z.object({ id: z.string(), text: z.string().max(LIMITS.questionCharacters).trim().min(1) });

export const updatePlan = defineTool({
  name: "update_plan",
  title: "Write the plan",
  description:
    'Sets the goal, the blueprint (design, in Markdown), tasks, directives or answers to questions. It commits only a task that it finishes under a check, or from a worktree. An id such as "T2" changes that task: omitted fields stay, lists replace, note is appended. No id, or a name such as "a" for dependsOn in this call, adds a task. A reviewer accepts a task with status done, or sends it back with todo and a note.',
  returns: "`tasks` (those that it changed), `ids` (of new tasks, by the names given), `ready`, `changeId`, `files`",
  needs: "planner",
  hints: OVERWRITES,
  input: z.object({
    goal: optionalOrEmpty(prose),
    blueprint: optionalOrEmpty(z.string().max(LIMITS.blueprintCharacters)),
    tasks: z.array(task).max(LIMITS.tasksInOneCall).optional(),
    answers: z.array(answer).max(LIMITS.tasksInOneCall).optional(),
    newGoal: z.boolean().optional().describe("Archive the old goal, blueprint, directives and closed tasks first"),
    importFrom: pathArgument.optional().describe("A file with a task list to add, such as tasks.md"),
    ...directiveArguments,
    requestId,
  }),
  async run(request, { project, call }) {
    const { changeId, files, value, notes } = await operation.updatePlan(project, call, request);
    const { ids, ready } = value;
    const tasks = fitting(value.tasks, pageBytes() - replySize({ ids, ready }));
    const isCut = tasks.length < value.tasks.length;
    const unlisted = `${count(value.tasks.length - tasks.length, "more task")}, up to ${value.tasks.at(-1)?.id}, went into PLAN_LOG.md too.`;

    const names = new Map(Object.entries(ids).map(([name, id]) => [id, `${JSON.stringify(name)} is `]));
    const text = joinLines([
      changeId === null ? "Nothing changed." : `Updated ${files.map(({ path }) => path).join(" and ")}.`,
      ...tasks.map((summary) => `- ${names.get(summary.id) ?? ""}${taskText(summary)}`),
      ready.length > 0 && `Now ready: ${listSome(ready, 20)}.`,
      changeId !== null && "Other agents see this at once. The next checkpoint commits it.",
    ]);
    const data = { tasks, ids, ready, changeId, files, ...(isCut && { truncated: true }) };
    return { data, text, notes: [...value.notes, ...notes, ...(isCut ? [unlisted] : [])] };
  },
});
