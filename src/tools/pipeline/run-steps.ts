import { BatonError, invalid } from "../../base/errors.js";
import { isWithin } from "../../base/paths.js";
import { parsePatch } from "../../base/text/patch/parse-patch.js";
import { listSome } from "../../base/wording.js";
import { namedPaths } from "../calls/named-paths.js";
import type { Reply, Tool, ToolContext } from "../tool.js";
import { argumentsOf, conditionHolds, type PipelineStep, sourcesOf } from "./steps.js";

export interface StepOutcome {
  readonly id: string;
  readonly tool: string;
  /** A dry run leaves `unchecked` a step that needs what an earlier one would have written. */
  readonly status: "done" | "skipped" | "unchecked";
  readonly reply?: Reply;
}

function pathsIn(args: Record<string, unknown>): string[] {
  return typeof args.patch === "string" ? parsePatch(args.patch).map(({ path }) => path) : namedPaths(args);
}

/** Runs the steps in order. When one fails, it undoes the changes of the earlier ones and throws. */
export async function runSteps(
  steps: readonly PipelineStep[],
  tools: ReadonlyMap<string, Tool>,
  dryRun: boolean,
  context: ToolContext,
): Promise<StepOutcome[]> {
  const outcomes: StepOutcome[] = [];
  const results = new Map<string, object>();
  const unwritten: string[] = [];
  const isUnwritten = (input: string): boolean => {
    const { workspace } = context;
    const key = workspace.mounts.keyOf(workspace.normalize(input));
    return unwritten.some((other) => isWithin(workspace.mounts.keyOf(other), key));
  };

  async function take(step: PipelineStep): Promise<Pick<StepOutcome, "status" | "reply">> {
    const unchecked = outcomes.filter(({ status }) => status === "unchecked");
    if (unchecked.some(({ id }) => sourcesOf(step).includes(id))) return { status: "unchecked" };
    if (!conditionHolds(step, results)) return { status: "skipped" };
    const args = argumentsOf(step, results);
    if (step.tool === "undo" && args.taskId)
      throw invalid("Taking a task out makes commits, which a pipeline cannot undo.", "Call undo on its own.");
    if (unwritten.length > 0 && pathsIn(args).some(isUnwritten)) return { status: "unchecked" };

    const isTrial = dryRun && tools.get(step.tool)?.hints.readOnly === false;
    const reply = await context.callTool(step.tool, isTrial ? { ...args, dryRun } : args);
    results.set(step.id, reply.data);
    if (isTrial && "files" in reply.data) unwritten.push(...namedPaths({}, reply.data.files));
    return { status: "done", reply };
  }

  for (const step of steps) {
    try {
      context.progress(`Step ${step.id}: ${step.tool}`);
      outcomes.push({ id: step.id, tool: step.tool, ...(await take(step)) });
    } catch (error) {
      const rollback = await rollBack(changeIdsOf(outcomes, tools), context);
      if (!(error instanceof BatonError)) throw error;
      const message = `Step ${step.id} (${step.tool}) failed. ${rollback.words} ${error.message}`;
      const details = { ...error.details, step: step.id, undone: rollback.undone, notUndone: rollback.notUndone };
      throw new BatonError(error.code, message, error.suggestion, { retryable: error.retryable, details });
    }
  }
  return outcomes;
}

/** `history` also answers with a changeId, which is not the pipeline's to undo. */
export function changeIdsOf(outcomes: readonly StepOutcome[], tools: ReadonlyMap<string, Tool>): string[] {
  return outcomes.flatMap(({ tool, reply: { data } = { data: {} } }) => {
    const wrote = tools.get(tool)?.hints.readOnly === false && "changeId" in data;
    return wrote && typeof data.changeId === "string" ? [data.changeId] : [];
  });
}

async function rollBack(
  changeIds: readonly string[],
  { changes, call }: ToolContext,
): Promise<{ undone: string[]; notUndone: string[]; words: string }> {
  // The failure may be that the call's own time is up.
  const undoing = { caller: call.caller, tool: "undo", signal: new AbortController().signal };
  const undone: string[] = [];
  const notUndone: string[] = [];
  let reason = "";
  for (const changeId of changeIds.toReversed()) {
    try {
      await changes.undo(undoing, { changeId, force: true });
      undone.push(changeId);
    } catch (error) {
      notUndone.push(changeId);
      if (error instanceof BatonError) reason ||= ` (${error.code})`;
    }
  }
  const ifAllUndone = undone.length > 0 ? "The earlier steps' changes were undone." : "Nothing was changed.";
  const ifSomeStand = `These changes could not be undone${reason} and still stand: ${listSome(notUndone, 20)}.`;
  return { undone, notUndone, words: notUndone.length > 0 ? ifSomeStand : ifAllUndone };
}
