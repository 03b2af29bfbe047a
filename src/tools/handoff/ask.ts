import * as z from "zod";
import { OWNER } from "../../base/caller.js";
import { LIMITS } from "../../base/limits.js";
import * as operation from "../../project/operations/ask.js";
import { requestId, taskId, title } from "../arguments.js";
import { ADDS, defineTool } from "../tool.js";

export const ask = defineTool({
  name: "ask",
  title: "Ask a question",
  description:
    "Asks the owner, or an agent by its label, for a decision that you cannot make yourself. Give all that is needed to answer. taskId defaults to your claim, which you keep. The answer comes as news in a later reply, and wakes wait_for_handoff.",
  returns: "`id`, `taskId`, `changeId`, `files`",
  needs: "planner",
  hints: ADDS,
  input: z.object({
    question: z.string().max(LIMITS.questionCharacters).trim().min(1),
    to: z.string().default(OWNER.name),
    taskId,
    options: z.array(title).max(LIMITS.questionOptions).optional(),
    requestId,
  }),
  async run(request, { project, call }) {
    const { changeId, files, value, notes } = await operation.ask(project, call, request);
    const next = call.caller.principal.run
      ? "End your turn now. Your work is kept, and the task starts again with the answer."
      : "Go on with what does not depend on the answer, then call wait_for_handoff.";
    const { id, taskId } = value;
    return {
      data: { id, taskId, changeId, files, next },
      text: `Asked ${id}. ${next}`,
      notes: [...value.notes, ...notes],
    };
  },
});
