import * as z from "zod";
import { LIMITS } from "../../base/limits.js";
import { flag, lowered, optionalOrEmpty, pathArgument, shortName } from "../arguments.js";
import { defineTool, type Tool } from "../tool.js";
import { awaitJob, runsCode } from "./await-job.js";
import { describeJob } from "./describe-job.js";

/** The settings that the descriptions of the run tools depend on. */
export interface RunPolicy {
  readonly scriptNames: readonly string[];
  readonly onlyScripts: boolean;
  readonly waitSeconds: number;
  readonly confined: boolean;
  readonly network: boolean;
}

function describe({ onlyScripts, scriptNames, waitSeconds, confined, network }: RunPolicy): string {
  return [
    onlyScripts ? "Runs one of the owner's scripts." : "Runs a shell command, or one of the owner's scripts.",
    scriptNames.length > 0 && `Scripts: ${scriptNames.join(", ")}.`,
    confined &&
      "It runs in a sandbox: .git is read-only, secret files are hidden, and only the workspace keeps what is written.",
    confined && !network && "There is no network, but commands reach each other on localhost.",
    "Changes to files that git does not ignore are listed and can be undone.",
    `After ${waitSeconds} s it carries on, and the tool process awaits it.`,
    "Start a server with background: true, since whatever a command leaves running ends with it.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function runCommand(policy: RunPolicy): Tool {
  return defineTool({
    name: "run_command",
    title: "Run a command",
    description: describe(policy),
    describeScripts: (scriptNames) => describe({ ...policy, scriptNames }),
    returns:
      "`processId`, `state` (running, exited, stopped), `exitCode`, `output`; `stoppedFor` (request, time, output, processes, pause, revocation, state); `changeId` and `files` when files changed",
    needs: "builder",
    hints: runsCode(policy.network),
    input: z.object({
      command: z.string().max(LIMITS.commandCharacters).optional(),
      script: shortName.optional(),
      cwd: pathArgument.optional(),
      // Empty input ends the input of a command in the background, which otherwise stays open.
      stdin: optionalOrEmpty(z.string()),
      timeoutSeconds: z
        .int()
        .min(1)
        .optional()
        .describe(`When to stop it. ${LIMITS.commandSeconds}, or in the background ${LIMITS.commandMaxSeconds}.`),
      background: flag,
    }),
    async run(request, context) {
      const asked = request.timeoutSeconds;
      const limit = asked === undefined ? undefined : lowered("timeoutSeconds", asked, LIMITS.commandMaxSeconds);
      const start = () => context.service("commands").start(context.call, { ...request, timeoutSeconds: limit?.value });
      const reply = request.background ? describeJob(await start()) : await awaitJob(context, start);
      return { ...reply, notes: [...(limit?.notes ?? []), ...(reply.notes ?? [])] };
    },
  });
}
