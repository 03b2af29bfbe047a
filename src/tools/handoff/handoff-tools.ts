import type { Tool } from "../tool.js";
import { checkpoint } from "./checkpoint.js";
import { claimTask } from "./claim-task.js";
import { recordDecision } from "./record-decision.js";
import { resume } from "./resume.js";
import { updatePlan } from "./update-plan.js";
import { waitForHandoff } from "./wait-for-handoff.js";

export const HANDOFF_TOOLS: readonly Tool[] = [
  resume,
  updatePlan,
  claimTask,
  recordDecision,
  checkpoint,
  waitForHandoff,
];
