import * as z from "zod";
import { lazyImport } from "../../base/lazy.js";
import { LIMITS } from "../../base/limits.js";
import { RUNNER_NAMES } from "../../execution/run/tests/runner.js";
import { flag, lowered, pathArgument } from "../arguments.js";
import { defineTool, type Tool } from "../tool.js";
import { awaitJob, runsCode } from "./await-job.js";
import type { RunPolicy } from "./run-command.js";

const loadTestRuns = lazyImport(() => import("../../execution/run/tests/test-runs.js"));

export function runTests({ waitSeconds, network }: RunPolicy): Tool {
  return defineTool({
    name: "run_tests",
    title: "Run tests",
    description: `Runs JUnit (by Maven, Gradle or javac), vitest, node --test or pytest, and gives the counts and each failure with its frames in the project. Code that does not compile, and a run with no tests, are errors. After ${waitSeconds} s it carries on, and the tool process awaits it.`,
    returns:
      "`ok`, `passed`, `failed`, `skipped`, `failures: [{suite, name, message, frames: [{path, line, function}]}]`, `runner`, `selection`, `processId`; `coverage: {lines, branches, files: [{path, lines, branches, uncovered, partial}], others?}`",
    needs: "builder",
    hints: runsCode(network),
    input: z.object({
      path: pathArgument.default(".").describe("A project, or a folder or file of tests."),
      name: z
        .string()
        .max(500)
        .regex(/^[^\0]*$/)
        .optional()
        .describe("Class, method or Class#method; or part of a test's title."),
      affected: flag.describe("Only the tests that the uncommitted changes reach."),
      coverage: flag.describe("Also the lines and branches that they miss."),
      runner: z.enum(RUNNER_NAMES).optional().describe("Only when the one found is wrong."),
      timeoutSeconds: z.int().min(1).default(LIMITS.commandSeconds),
    }),
    async run(request, context) {
      const limit = lowered("timeoutSeconds", request.timeoutSeconds, LIMITS.commandMaxSeconds);
      const { startTests } = await loadTestRuns();
      const parts = context.service("tests");
      const reply = await awaitJob(context, () =>
        startTests(parts, context.call, { ...request, timeoutSeconds: limit.value }),
      );
      return { ...reply, notes: [...limit.notes, ...(reply.notes ?? [])] };
    },
  });
}
