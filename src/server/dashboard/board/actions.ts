import * as z from "zod";
import { BatonError } from "../../../base/errors.js";
import { listSome } from "../../../base/wording.js";
import { takeOut } from "../../../project/landing/take-out.js";
import { claimTask as claim } from "../../../project/operations/claim-task.js";
import { type PlanRequest, updatePlan as update } from "../../../project/operations/update-plan.js";
import { stopRun } from "../../../project/runs/stop-run.js";
import { versionOf, versionsOf } from "../../../project/seen.js";
import { oneLine, statusWords } from "../../../project/wording.js";
import { gitDiff } from "../../../tools/git/git-diff.js";
import { claimTask } from "../../../tools/handoff/claim-task.js";
import { updatePlan } from "../../../tools/handoff/update-plan.js";
import { OVERWRITES, type Reply, type Tool, type ToolContext } from "../../../tools/tool.js";
import { action } from "../handlers.js";
import type { BoardActions, RemovalPreview } from "./api.js";

const seen = z.record(z.string(), z.string());

/** The subject of the commit that holds a change to the plan. */
function describeEdit(request: PlanRequest): string {
  const { tasks = [], answers = [], move } = request;
  const parts = [
    request.newGoal ? "start a new goal" : request.goal !== undefined && "edit the goal",
    request.blueprint !== undefined && "edit the blueprint",
    request.directives !== undefined && (request.directives === "" ? "withdraw a directive" : "leave a directive"),
    ...answers.map(({ id }) => `answer ${id}`),
    ...(move
      ? [`put ${move.id} before ${move.before}`]
      : tasks.map(({ id, title, status }) =>
          id === undefined ? `add the task "${title}"` : status ? `mark ${id} as ${statusWords(status)}` : `edit ${id}`,
        )),
  ];
  const text = oneLine(listSome(parts.filter((part) => part !== false)) || "edit the plan", 70);
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A landing that outlasts its call goes on, and the board shows how it ends. */
function asQueued(error: unknown): Reply {
  if (!(error instanceof BatonError && error.code === "TIMEOUT" && error.details?.place)) throw error;
  return { data: { isQueued: true }, text: error.message };
}

/** Whatever there is to note about an accepted task is a doubt about it. */
function withWarnings({ notes = [], ...reply }: Reply): Reply {
  return { ...reply, data: { ...reply.data, warnings: notes } };
}

const editPlan = action(
  "update_plan",
  OVERWRITES,
  updatePlan.input.extend({
    directiveFrom: z.string().optional(),
    move: z.object({ id: z.string(), before: z.string() }).optional(),
    seen: seen.optional(),
  }),
  (request: PlanRequest, context) => {
    const committing = { ...request, commitMessage: describeEdit(request) };
    const reply = updatePlan.run(committing, context);
    if (request.seen === undefined) return reply;
    return (request.tasks?.some(({ status }) => status === "done") ? reply.then(withWarnings) : reply).catch(asQueued);
  },
);

const freeTask = action(
  "free_task",
  OVERWRITES,
  z.object({ taskId: z.string(), unassign: z.boolean(), seen }),
  async ({ taskId, unassign, ...request }, { project, call }) => {
    await claim(project, call, { ...request, taskId, release: true, takeOver: true });
    const edit = { tasks: [{ id: taskId, assignee: "" }], commitMessage: `Unassign ${taskId}` };
    const { notes } = unassign ? await update(project, call, edit) : { notes: [] };
    return { data: {}, text: `${taskId} is free.`, notes };
  },
);

async function previewRemoval(taskId: string, { project, call }: ToolContext): Promise<RemovalPreview> {
  // Taken first, so that they never cover more than the preview shows.
  const board = await project.board();
  const { id } = board.demand(taskId);
  const commits = `${id}.commits`;
  const versions = { ...versionsOf(board, [id]), [commits]: await versionOf(project, board, call, commits) };
  const { change, preview } = await takeOut(project, call, { taskId, dryRun: true });
  const files = { items: change.files.map(({ path }) => path), total: change.fileCount };
  const { diff, diffTruncated, notes } = change;
  return { commits: [], objections: [], notes, ...preview, files, diff, diffTruncated, versions };
}

const takeBack = action(
  "take_back",
  OVERWRITES,
  z.object({
    taskId: z.string(),
    dryRun: z.boolean().optional(),
    force: z.boolean().optional(),
    seen: seen.optional(),
  }),
  async (request, context) => {
    if (request.dryRun) return { data: { preview: await previewRemoval(request.taskId, context) }, text: "A preview." };
    return takeOut(context.project, context.call, request).then(
      ({ change, commit }) => ({
        data: { changeId: change.changeId, commit },
        text: "Taken back.",
        notes: change.notes,
      }),
      asQueued,
    );
  },
);

export const boardActions: Record<keyof BoardActions, Tool> = {
  update_plan: editPlan,
  claim_task: claimTask,
  free_task: freeTask,
  git_diff: gitDiff,
  take_back: takeBack,
  stop_run: action("stop_run", OVERWRITES, z.object({ id: z.int() }), async ({ id }, { project, call }) => ({
    data: {},
    text: "The run is being stopped.",
    notes: await stopRun(project, call, id),
  })),
};
