import * as z from "zod";
import { isObject } from "../../base/collections.js";
import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { listSome, showName } from "../../base/wording.js";
import { shortName } from "../arguments.js";

/** Takes any argument of a tool. It lists one, since some clients refuse an object with no properties. */
const anyValues = <Value extends z.ZodType>(value: Value) =>
  z.record(z.string(), value).meta({ properties: { path: { type: "string" } }, additionalProperties: true });

const STEP = z.object({
  id: shortName.optional(),
  tool: shortName,
  args: anyValues(z.unknown()).optional(),
  use: anyValues(shortName).optional(),
  if: shortName.optional(),
  unless: shortName.optional(),
});

export const STEPS = z.array(STEP).min(1).max(LIMITS.pipelineSteps);

export type PipelineStep = z.output<typeof STEP> & { readonly id: string };

/** A step that repeated an earlier request would bring that request's change into the undo. */
const WHOLE_PIPELINE_ARGUMENTS = ["agent", "dryRun", "requestId"];

const stepOf = (reference: string): string => reference.split(".", 1)[0] ?? "";

export function sourcesOf(step: PipelineStep): string[] {
  return [...Object.values(step.use ?? {}), step.if, step.unless].filter((one) => one !== undefined).map(stepOf);
}

/** Names each step, and refuses what can be seen to be wrong before any of them runs. */
export function checkSteps(given: z.output<typeof STEPS>, tools: readonly string[]): PipelineStep[] {
  const steps: PipelineStep[] = [];
  for (const [index, one] of given.entries()) {
    const step = { ...one, id: one.id ?? String(index + 1) };
    const refuse = (problem: string, suggestion: string): never => {
      throw invalid(`Step ${showName(step.id)} ${problem}. Nothing ran.`, suggestion);
    };
    const earlier = steps.map(({ id }) => id);
    if (!/^[\w-]{1,40}$/.test(step.id) || earlier.includes(step.id)) {
      refuse("has an id that is taken or malformed", "Use a new one of letters, digits, - and _.");
    }
    if (!tools.includes(step.tool)) refuse(`calls ${showName(step.tool)}`, `A step can call: ${tools.join(", ")}.`);
    const filled = Object.entries({ ...step.args, ...step.use }).filter(([, value]) => value !== "" && value !== null);
    const names = filled.map(([name]) => stepOf(name));
    const misplaced = WHOLE_PIPELINE_ARGUMENTS.find((name) => names.includes(name));
    if (misplaced !== undefined) refuse(`has its own ${misplaced}`, "Pass that to run_pipeline itself.");
    const unknown = sourcesOf(step).find((id) => !earlier.includes(id));
    if (unknown !== undefined) {
      refuse(`refers to ${showName(unknown)}, which is no earlier step`, 'Write a reference as "id.field".');
    }
    steps.push(step);
  }
  return steps;
}

/** Follows a reference such as `find.matches.0.path`. A `*` takes each item of a list, and drops repeats. */
function lookUp(reference: string, results: ReadonlyMap<string, object>): unknown {
  return follow(results.get(stepOf(reference)), reference.split(".").slice(1));
}

function follow(value: unknown, [key, ...rest]: readonly string[]): unknown {
  if (key === undefined) return value;
  if (key === "*" && Array.isArray(value)) {
    return [...new Set(value.map((item) => follow(item, rest)))].filter((item) => item !== undefined);
  }
  const isThere = typeof value === "object" && value !== null && Object.hasOwn(value, key);
  return isThere ? follow((value as Record<string, unknown>)[key], rest) : undefined;
}

export function conditionHolds(step: PipelineStep, results: ReadonlyMap<string, object>): boolean {
  const isSet = (reference: string): boolean => {
    const value = lookUp(reference, results);
    return Array.isArray(value) ? value.length > 0 : Boolean(value);
  };
  return (step.if === undefined || isSet(step.if)) && (step.unless === undefined || !isSet(step.unless));
}

/** The step's arguments with the earlier results that it uses put in. */
export function argumentsOf(step: PipelineStep, results: ReadonlyMap<string, object>): Record<string, unknown> {
  const args = structuredClone(step.args ?? {});
  for (const [target, reference] of Object.entries(step.use ?? {})) {
    const source = results.get(stepOf(reference));
    const value = lookUp(reference, results);
    if (value === undefined) {
      const fields = source === undefined ? "That step did not run." : `It gave: ${listSome(Object.keys(source), 20)}.`;
      throw invalid(`There is nothing at ${showName(reference)}.`, fields);
    }
    if (isPartial(reference, value, results)) {
      throw new BatonError(
        "TOO_LARGE",
        `${showName(reference)} comes from a result that was cut, so using it would drop the rest.`,
        "Ask that step for more, as with maxLines or maxMatches, or use separate calls.",
      );
    }
    place(args, target, value);
  }
  return args;
}

/** Whether a value comes from a truncated result. Only text and lists get cut, never a hash or a count. */
function isPartial(reference: string, value: unknown, results: ReadonlyMap<string, object>): boolean {
  const keys = reference.split(".");
  if (keys[1] === "diff" && lookUp(`${keys[0]}.diffTruncated`, results) === true) return true;
  if (!Array.isArray(value) && !["content", "diff"].includes(keys.at(-1) ?? "")) return false;
  return keys.some((_, index) => {
    const flags = lookUp([...keys.slice(0, index + 1), "truncated"].join("."), results);
    return [flags].flat().includes(true);
  });
}

function place(args: Record<string, unknown>, target: string, value: unknown): void {
  const keys = target.split(".");
  const last = keys.pop() ?? "";
  const holder = keys.includes("*") ? undefined : follow(args, keys);
  const fits = Array.isArray(holder) ? /^\d+$/.test(last) && Number(last) <= holder.length : isObject(holder);
  if (!fits || last === "__proto__") {
    throw invalid(`args has no place ${showName(target)}.`, "Name an argument in use.");
  }
  (holder as Record<string, unknown>)[last] = structuredClone(value);
}
