import type { RunJob } from "../../base/caller.js";
import type { Tool, Toolset } from "../tool.js";

const WRITING_TOOLS: Readonly<Record<RunJob, readonly string[]>> = {
  build: ["checkpoint", "update_plan", "ask"],
  review: ["update_plan"],
};

/** Whether a run of `baton build` is offered a tool. Those that run the project's code, or move a branch, it never is. */
export function isForRun(job: RunJob, { name, hints }: Tool, toolset: Toolset | undefined): boolean {
  // A client's hooks belong to no toolset.
  if (hints.readOnly) return toolset === undefined || ["files", "git", "handoff"].includes(toolset.name);
  return WRITING_TOOLS[job].includes(name) || (job === "build" && toolset?.name === "files");
}
