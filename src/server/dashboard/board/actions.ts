import * as z from "zod";
import { gitDiff } from "../../../tools/git/git-diff.js";
import { claimTask } from "../../../tools/handoff/claim-task.js";
import { updatePlan } from "../../../tools/handoff/update-plan.js";
import type { Tool } from "../../../tools/tool.js";
import type { BoardActions } from "./api.js";

export const boardActions: Record<keyof BoardActions, Tool> = {
  update_plan: { ...updatePlan, input: updatePlan.input.extend({ directiveFrom: z.string().optional() }) },
  claim_task: claimTask,
  git_diff: gitDiff,
};
