import { cutToLength, fitting } from "../../base/budget.js";
import { count, listSome, showName } from "../../base/wording.js";
import { locationOf } from "../../execution/debug/breakpoints.js";
import type { StopEvent, Variable } from "../../execution/debug/debugger.js";
import type { DebugSession } from "../../execution/debug/session.js";
import { readSourceLines } from "../../execution/debug/source-text.js";
import { describeFiles } from "../run/describe-job.js";
import type { Reply, ToolContext } from "../tool.js";
import { showFrame, showPlace, topOfStack } from "./frames.js";

const FRAMES_SHOWN = 8;
const VARIABLES_SHOWN = 20;
const VARIABLE_BYTES = 8_000;
const OUTPUT_BYTES = 8_000;
const LINE_CHARACTERS = 200;

/** Where a session stands, and what its program has printed since the last such reply. Call it within `exclusive`. */
export async function describeState(session: DebugSession, context: ToolContext): Promise<Reply> {
  if (session.failure !== undefined) throw session.failure;
  const { id: sessionId, state, stop, job } = session;
  const described = state === "paused" && stop ? await describeStop(session, stop, context) : describeOther(session);
  const { data, text, notes = [] } = described;
  const { text: output = "", resumeAt } = job?.output.overview(session.outputShown, OUTPUT_BYTES) ?? {};
  session.outputShown = job?.output.size ?? 0;
  const cut = `The output was cut in the middle. If you have the tool process, it has all of it as ${job?.id}.`;
  return {
    data: { sessionId, state, ...data, output, ...(resumeAt !== undefined && { truncated: true }) },
    text: output === "" ? text : `${text}\n\nOutput:\n${output.trimEnd()}`,
    notes: [...notes, ...(resumeAt === undefined ? [] : [cut])],
  };
}

async function describeStop(session: DebugSession, stop: StopEvent, { workspace }: ToolContext): Promise<Reply> {
  const { threadId, reason, breakpointId, exception, conditionError } = stop;
  const { frames, focus, total } = await topOfStack(session, threadId);
  const headline = `${session.id} is paused in thread ${showName(stop.thread)}: ${reason}${breakpointId ? ` ${breakpointId}` : ""}.`;
  const here = frames[focus];
  if (here === undefined) {
    const next = 'Set breakpoints with debug_breakpoints, then call debug_step with action "continue".';
    return { data: { stop, frames: [], variables: [] }, text: headline, notes: [next] };
  }

  const shown = frames.filter(({ path }, depth) => depth === 0 || path !== undefined).slice(0, FRAMES_SHOWN);
  const range = { from: 0, count: VARIABLES_SHOWN };
  const locals = await session.demandLive().variables({ threadId, depth: focus }, undefined, range);
  const variables = fitting(locals.items, VARIABLE_BYTES);
  const lines = here.path === undefined ? [] : await readSourceLines(workspace, here.path).catch(() => []);
  const source = lines[(here.line ?? 0) - 1]?.trim();
  const at = { ...here, source: source && cutToLength(source, LINE_CHARACTERS) };
  return {
    data: { stop, at, variables, variableCount: locals.total, frames: shown, frameCount: total },
    text: [
      headline,
      ...(exception === undefined ? [] : [showName(exception)]),
      `At ${showPlace(here)}${at.source ? `: ${at.source}` : ""}`,
      ...variables.map((variable) => `  ${showVariable(variable)}`),
      `Stack, ${shown.length} of ${count(total, "frame")}:`,
      ...shown.map((frame) => `  ${showFrame(frame)}`),
    ].join("\n"),
    notes: [
      ...(conditionError === undefined ? [] : [`It stopped because the condition failed: ${conditionError}`]),
      ...(variables.length < locals.total ? [`debug_inspect has all ${count(locals.total, "variable")}.`] : []),
    ],
  };
}

function describeOther(session: DebugSession): Reply {
  const { id, state, job, endReason, exitCode } = session;
  if (state !== "ended") {
    const text = state === "starting" ? `${id} is still building or starting its program.` : `${id} is running.`;
    return { data: {}, text, notes: ['Call debug_step with action "wait" for its next stop.'] };
  }
  const { change, stoppedFor, notes = [] } = job?.result ?? {};
  const changed = describeFiles(change);
  const missed = endReason === "exited" ? session.breakpoints.all().filter(({ hits }) => hits === 0) : [];
  return {
    data: { endReason, exitCode, ...changed.data },
    text: [session.explainEnd(), ...changed.lines].join("\n"),
    notes: [
      ...(job && stoppedFor && endReason === "lost" ? [job.explainStop(stoppedFor)] : []),
      ...(missed.length > 0 ? [`It never stopped at ${listSome(missed.map(locationOf))}.`] : []),
      ...notes,
    ],
  };
}

export function showVariable({ name, key, type, value }: Variable): string {
  return showName(`${name}${key ? ` (key ${key})` : ""}${type ? `: ${type}` : ""} = ${value}`);
}
