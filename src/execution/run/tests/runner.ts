import { open } from "node:fs/promises";
import { join } from "node:path";
import { cutToLength } from "../../../base/budget.js";
import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { READ_FLAGS } from "../../../files/workspace/open-file.js";
import { withWorkspaceNames } from "../host-paths.js";
import type { Execute, StepResult } from "../jobs/job.js";
import { type CodeProject, tooLargeToRead } from "./code-project.js";
import type { TestCase } from "./junit-xml.js";
import type { DependencyRules } from "./dependency-rules.js";

export const RUNNER_NAMES = ["maven", "gradle", "junit", "vitest", "node", "pytest"] as const;
export type RunnerName = (typeof RUNNER_NAMES)[number];

/** With neither field, all of the project's tests. */
export interface TestFilter {
  readonly files?: readonly string[];
  readonly name?: string;
}

/** Where and how a project's programs run. */
export interface RunContext {
  readonly project: CodeProject;
  readonly execute: Execute;
  /** A host folder for output that should stay out of the workspace. Programs can write to it. */
  readonly scratch: string;
}

export interface RawResults {
  readonly cases: readonly TestCase[];
  /** The step that ran the tests. */
  readonly step: StepResult;
  /** The coverage, or else why there is none. */
  readonly lcov?: string;
  readonly noCoverage?: string;
}

/** One way to run tests. To add a language, add a runner to `startTests`, and its build files to `findCodeProject`. */
export interface Runner {
  readonly name: RunnerName;
  readonly language: DependencyRules;
  /** Throws `compileError` when the code does not build. */
  run(context: RunContext, selection: TestFilter, coverage: boolean): Promise<RawResults>;
}

const OUTPUT_CHARACTERS = 6_000;

/** The end of a program's output, for an error. */
export function tailOf(output: string, { workspace }: CodeProject): string {
  const text = withWorkspaceNames(output, workspace).trim();
  if (text.length <= OUTPUT_CHARACTERS) return text;
  return `[…]\n${text.slice(-OUTPUT_CHARACTERS).replace(/^.*\n/, "").toWellFormed()}`;
}

export function compileError(diagnostics: string, { workspace }: CodeProject): BatonError {
  const text = withWorkspaceNames(diagnostics, workspace).trim();
  const shown =
    text.length > OUTPUT_CHARACTERS ? `${cutToLength(text, OUTPUT_CHARACTERS)}\n[More errors follow.]` : text;
  return new BatonError("CHECK_FAILED", `The code does not compile:\n${shown}`, "Mend it and run the tests again.", {
    details: { reason: "compile" },
  });
}

export function runnerError({ exitCode, output }: StepResult, project: CodeProject, suggestion?: string): BatonError {
  const tail = tailOf(output(), project);
  const isNotInstalled =
    /^(sandbox: .*(not found|No such file or directory)$|bwrap: execvp )|: No module named pytest$/m.test(tail);
  return new BatonError(
    isNotInstalled ? "UNAVAILABLE" : "CHECK_FAILED",
    `${isNotInstalled ? "The test runner is not installed where commands can see it" : `The test runner exited with code ${exitCode} before any test had run`}:\n${tail}`,
    suggestion ??
      (isNotInstalled ? "Ask the owner to install it, or to list its folder in RUN_READABLE." : "Mend what it names."),
    { details: { reason: "runner" } },
  );
}

/** Reads a file that a program left directly in the scratch folder. It is empty when there is none. */
export async function readScratch({ scratch }: RunContext, name: string): Promise<string> {
  // The program could have left a link to a file that only the server may read.
  const handle = await open(join(scratch, name), READ_FLAGS).catch(() => undefined);
  if (handle === undefined) return "";
  try {
    const stats = await handle.stat();
    if (stats.size > LIMITS.testReportBytes) throw tooLargeToRead(`The runner's ${name}`, LIMITS.testReportBytes);
    return stats.isFile() ? await handle.readFile("utf8") : "";
  } finally {
    await handle.close();
  }
}

/** A context whose programs run in the project's folder, and can write to the scratch folder. */
export function contextFor(project: CodeProject, scratch: string, execute: Execute): RunContext {
  return {
    project,
    scratch,
    execute: (invocation, step) => execute(invocation, { cwd: project.folder, writable: [scratch], ...step }),
  };
}
