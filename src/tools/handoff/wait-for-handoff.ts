import * as z from "zod";
import { SECOND } from "../../base/clock.js";
import { LIMITS } from "../../base/limits.js";
import { objectionToReadingRecord } from "../../project/path-limits.js";
import { lowered, since } from "../arguments.js";
import { defineTool, READS } from "../tool.js";
import { joinLines } from "./task-text.js";

export const waitForHandoff = defineTool({
  name: "wait_for_handoff",
  title: "Wait for news",
  description:
    "Waits until there is a checkpoint, a task that is ready for you, a change of status, a directive, a question or an answer. Pass the since of your last reply to miss nothing. No events is no error: call again.",
  returns: "`events: [{kind, time, text, taskId?, id?, to?}]`, `since`, `next`",
  needs: "reader",
  objection: objectionToReadingRecord,
  hints: READS,
  input: z.object({ since, timeoutSeconds: z.number().min(0).default(25) }),
  async run({ since, timeoutSeconds }, { project, call }) {
    const timeout = lowered("timeoutSeconds", timeoutSeconds, LIMITS.waitSeconds);
    const { notes, ...result } = await project.longPolls.forEvents(call, since, timeout.value * SECOND);
    const text = joinLines([
      result.events.length === 0 && "Nothing new.",
      ...result.events.map((event) => `- ${event.text}`),
      result.truncated && "There are more events. Call again with this since.",
      `Next: ${result.next}\n(since: ${result.since})`,
    ]);
    return { data: result, text, notes: [...timeout.notes, ...notes] };
  },
});
