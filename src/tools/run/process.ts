import * as z from "zod";
import { cutToLength, densePageBytes } from "../../base/budget.js";
import { signatureOf } from "../../base/caller.js";
import { invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { showName } from "../../base/wording.js";
import type { Job } from "../../execution/run/jobs/job.js";
import { cursor, lowered, shortName } from "../arguments.js";
import { defineTool, type Reply, type Tool } from "../tool.js";
import { describeJob, describeOutput, positionOf, stateOf } from "./describe-job.js";
import type { RunPolicy } from "./run-command.js";

const TITLE_CHARACTERS = 200;
const TAIL_BYTES = 4_000;

function describeList(jobs: readonly Job[]): Reply {
  const processes = jobs.map((job) => ({
    processId: job.id,
    command: cutToLength(job.title, TITLE_CHARACTERS),
    agent: signatureOf(job.caller),
    state: stateOf(job),
    exitCode: job.result?.exitCode ?? null,
    seconds: job.seconds,
  }));
  const lines = processes.map(
    ({ processId, state, exitCode, seconds, agent, command }) =>
      `${processId} ${state}${exitCode === null ? "" : ` with ${exitCode}`}, ${seconds} s, by ${agent}: ${showName(command)}`,
  );
  return { data: { processes }, text: lines.join("\n") || "There are no processes." };
}

export function processTool({ waitSeconds }: RunPolicy): Tool {
  return defineTool({
    name: "process",
    title: "Manage running commands",
    description:
      "Lists your commands and test runs, pages through the output of one, waits for it to end or to print a text, or stops it with all that it started. Pass the last nextCursor to see only newer output.",
    returns: "`processes`; or the fields of `run_command` or `run_tests`, with `matched` after a wait with `until`",
    needs: "builder",
    hints: { readOnly: false, destructive: true, idempotent: true, openWorld: false },
    // It can only watch and stop, and is how an agent learns what became of its command.
    runsWhilePaused: true,
    input: z.object({
      action: z.enum(["list", "output", "wait", "stop"]),
      processId: shortName.optional(),
      until: z.string().max(500).optional().describe("Literal text that ends the wait."),
      timeoutSeconds: z.int().min(0).default(waitSeconds).describe("How long to wait. The process carries on."),
      cursor,
    }),
    async run(args, { call, progress, service }) {
      const jobs = service("jobs");
      if (args.action === "list") return describeList(jobs.visibleTo(call.caller.principal));
      if (args.processId === undefined) {
        throw invalid(`${args.action} needs a processId.`, 'Find it with action "list".');
      }
      const job = jobs.find(call.caller.principal, args.processId);
      const from = positionOf(job, args.cursor);
      if (args.action === "output") return describeOutput(job, job.output.page(from, densePageBytes()));
      if (args.action === "stop") {
        job.stop("request");
        await job.wait({ seconds: LIMITS.callSeconds, signal: call.signal });
        return describeOutput(job, job.output.overview(from, TAIL_BYTES));
      }

      const limit = lowered("timeoutSeconds", args.timeoutSeconds, jobs.waitSeconds);
      const until = args.until === undefined ? undefined : { text: args.until, from };
      await job.wait({ seconds: limit.value, signal: call.signal, until, progress });
      const { data, text, notes = [] } = describeJob(job, from);
      const matched = until && job.output.includes(until.text, from);
      const verdict = matched === undefined ? "" : `The text ${matched ? "has" : "has not"} appeared. `;
      return { data: { ...data, matched }, text: verdict + text, notes: [...limit.notes, ...notes] };
    },
  });
}
