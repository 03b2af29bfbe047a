import * as z from "zod";
import * as operation from "../../project/operations/record-decision.js";
import { pathsExclude } from "../../project/path-limits.js";
import { DECISIONS } from "../../project/record/decision-log.js";
import { prose, requestId, title } from "../arguments.js";
import { ADDS, defineTool } from "../tool.js";

export const recordDecision = defineTool({
  name: "record_decision",
  title: "Record a decision",
  description:
    "Adds a decision to DECISIONS.md, so that later agents keep to it and know why. supersedes names the one that it replaces, such as ADR-002.",
  returns: "`id`, `supersedes`, `changeId`, `files`",
  needs: "planner",
  objection: (principal) =>
    pathsExclude(principal, DECISIONS.file) ? `This credential's paths leave out ${DECISIONS.file}.` : undefined,
  hints: ADDS,
  input: z.object({
    title: title.trim().min(1),
    context: prose.trim().min(1),
    decision: prose.trim().min(1),
    consequences: prose.optional(),
    supersedes: z.string().optional(),
    requestId,
  }),
  async run(request, { project, call }) {
    const { changeId, files, value, notes } = await operation.recordDecision(project, call, request);
    const replaced = value.supersedes === undefined ? "" : `, which supersedes ${value.supersedes}`;
    const text = `Recorded ${value.id}${replaced}. The next checkpoint commits it.`;
    return { data: { ...value, changeId, files }, text, notes };
  },
});
