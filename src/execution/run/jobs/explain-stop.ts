import { LIMITS } from "../../../base/limits.js";
import { count, formatBytes } from "../../../base/wording.js";
import type { Job, StopReason } from "./job.js";

export function explainStop(reason: StopReason, job: Job): string {
  switch (reason) {
    case "request":
      return "It was stopped on request.";
    case "time":
      return `It was stopped at its time limit of ${count(job.timeoutSeconds, "second")}.`;
    case "output":
      return `It was stopped for printing more than ${formatBytes(LIMITS.commandOutputBytes)}.`;
    case "processes":
      return "It was stopped for starting more processes than the owner's RUN_MAX_PROCESSES allows.";
    case "pause":
      return "It was stopped because the owner paused the workspace. Tell the user, and start it again once they resume.";
  }
}
