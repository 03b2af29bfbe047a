import * as z from "zod";
import { Budget } from "../../base/budget.js";
import { requestId } from "../arguments.js";
import { defineTool, OVERWRITES, type Reply, type Tool, type ToolContext } from "../tool.js";
import { changeIdsOf, runSteps, type StepOutcome } from "./run-steps.js";
import { checkSteps, STEPS } from "./steps.js";

const UNCHECKED_NOTE = "A dry run writes nothing, so steps that need an earlier step's files are unchecked.";
const UNSEEN_NOTE =
  "No step saw what an earlier one would write, so a real run may find, and then change, other files.";

/** Later steps get the room first, since the earlier ones often serve only to feed them. */
function describe(outcomes: readonly StepOutcome[], changeIds: readonly string[], dryRun: boolean): Reply {
  const [dataRoom, textRoom] = [new Budget(), new Budget()];
  const fits = ({ data, text, notes }: Reply): boolean => dataRoom.take([data, notes]) && textRoom.take([text, notes]);
  const omitted = outcomes.toReversed().filter(({ reply }) => reply !== undefined && !fits(reply));
  const shown = outcomes.map((outcome) => (omitted.includes(outcome) ? { ...outcome, reply: undefined } : outcome));
  const sections = shown.map(({ id, tool, status, reply }) =>
    [`Step ${id} (${tool}): ${status}`, reply?.text, ...(reply?.notes ?? []).map((note) => `Note: ${note}`)]
      .filter(Boolean)
      .join("\n"),
  );
  const steps = shown.map(({ reply, ...step }) => ({
    ...step,
    result: reply && { ...reply.data, notes: reply.notes },
  }));
  const names = omitted.map(({ id }) => id).toReversed();
  return {
    data: { steps, changeIds, ...(dryRun && { dryRun }), ...(omitted.length > 0 && { truncated: true }) },
    text: [...sections, ...(changeIds.length > 0 ? [`Changes: ${changeIds.join(", ")}`] : [])].join("\n\n"),
    notes: [
      ...(names.length > 0
        ? [`No room was left for the result of step ${names.join(", ")}. Read that on its own.`]
        : []),
      ...(outcomes.some(({ status }) => status === "unchecked") ? [UNCHECKED_NOTE] : []),
      ...(dryRun && outcomes.slice(0, -1).some(({ reply }) => reply && "dryRun" in reply.data) ? [UNSEEN_NOTE] : []),
    ],
  };
}

export function runPipeline(fileTools: readonly Tool[]): Tool {
  const tools = new Map(fileTools.map((tool) => [tool.name, tool]));
  const running = new Map<string, Promise<Reply>>();

  async function runOnce(steps: z.output<typeof STEPS>, dryRun: boolean, context: ToolContext): Promise<Reply> {
    const first = context.changes.recall<Reply>(context.call);
    if (first !== undefined) return first;
    const outcomes = await runSteps(checkSteps(steps, [...tools.keys()]), tools, dryRun, context);
    const reply = describe(outcomes, changeIdsOf(outcomes, tools), dryRun);
    if (!dryRun) await context.changes.remember(context.call, reply);
    return reply;
  }

  return defineTool({
    name: "run_pipeline",
    title: "Run several file tools",
    description:
      'Calls file tools in order, in one round trip. If a step fails, the changes of the earlier ones are undone. `use` fills arguments from earlier results, as in {"paths": "find.matches.*.path"}, where find is a step\'s id. `if` and `unless` take such a reference, and test that it is neither missing, false, 0 nor empty.',
    returns: "`steps: [{id, tool, status (done, skipped, unchecked), result}]`, `changeIds`",
    needs: "planner",
    hints: OVERWRITES,
    input: z.object({ steps: STEPS, dryRun: z.boolean().optional(), requestId }),
    async run({ steps, dryRun = false }, context) {
      const { requestKey } = context.call;
      if (requestKey === undefined) return runOnce(steps, dryRun, context);
      // A retry may come while the first call still runs.
      while (running.has(requestKey)) await Promise.allSettled([running.get(requestKey)]);
      const reply = runOnce(steps, dryRun, context).finally(() => running.delete(requestKey));
      running.set(requestKey, reply);
      return reply;
    },
  });
}
