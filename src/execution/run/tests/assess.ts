import { cutToLength } from "../../../base/budget.js";
import { BatonError } from "../../../base/errors.js";
import { count } from "../../../base/wording.js";
import { withWorkspaceNames } from "../host-paths.js";
import type { CodeProject } from "./code-project.js";
import { frameReader } from "./frames.js";
import type { TestCase } from "./junit-xml.js";
import { readLcov, sum } from "./lcov.js";
import type { Coverage, TestReport } from "./report.js";
import { type RawResults, type Runner, runnerError, tailOf } from "./runner.js";

export interface TestRun {
  readonly project: CodeProject;
  readonly runner: Runner;
  readonly selection: string;
  readonly name?: string;
  readonly coverage: boolean;
  /** The files whose coverage is listed, if any of them has some. */
  readonly changed: readonly string[];
}

const MESSAGE_CHARACTERS = 1_500;
const MOST_FAILURES = 100;
const NOTE_CHARACTERS = 2_000;
const STACK_LINE = /^[ \t]*(at |❯ )/m;

/** Turns a runner's raw results into a report. A run in which nothing was tested is an error, never a pass. */
export async function assess(results: RawResults, run: TestRun): Promise<TestReport> {
  const { project, runner, selection, name } = run;
  const { step } = results;
  // Some runners report as skipped all that a name filtered out.
  const isAskedFor = (one: TestCase): boolean => name === undefined || `${one.suite} ${one.name}`.includes(name);
  const cases = results.cases.filter((one) => one.outcome !== "skipped" || isAskedFor(one));
  const failing = cases.filter(({ outcome }) => outcome === "failed");
  const passed = cases.filter(({ outcome }) => outcome === "passed").length;
  const skipped = cases.length - passed - failing.length;
  if (passed + failing.length === 0) throw step.exitCode === 0 ? noTests(run, skipped) : runnerError(step, project);

  const notes: string[] = [];
  if (step.exitCode !== 0 && failing.length === 0) {
    const tail = tailOf(step.output(), project).slice(-NOTE_CHARACTERS).toWellFormed();
    notes.push(`No test failed, but the runner exited with code ${step.exitCode}. Its output ends:\n${tail}`);
  }
  const coverage = run.coverage && results.lcov ? await coverageOf(results.lcov, run) : undefined;
  if (run.coverage && coverage === undefined) {
    notes.push(`There is no coverage, because ${results.noCoverage ?? "the runner wrote none"}.`);
  }
  const framesOf = frameReader(project);
  const named = (text: string): string => withWorkspaceNames(text, project.workspace);
  const failures = failing.slice(0, MOST_FAILURES).map((one) => ({
    suite: named(one.suite),
    name: named(one.name),
    message: shortened(named(failureMessageOf(one))),
    frames: framesOf(one.trace),
  }));
  const ok = failing.length === 0 && step.exitCode === 0;
  return { runner: runner.name, selection, ok, passed, failed: failing.length, skipped, failures, coverage, notes };
}

/** Prefers the head of the trace where that contains the message, since it adds the exception's type or a diff. */
function failureMessageOf({ message, trace }: TestCase): string {
  const opening = STACK_LINE.test(trace) ? (trace.split(STACK_LINE, 1)[0] ?? "").trim() : "";
  const flat = (text: string): string => text.replaceAll(/\s/g, "");
  const best = flat(opening).includes(flat(message))
    ? opening.replace(/^\[?Error \[ERR_TEST_FAILURE\]: /, "")
    : message;
  return best.trim() || trace.trim();
}

function shortened(text: string): string {
  return text.length > MESSAGE_CHARACTERS ? `${cutToLength(text, MESSAGE_CHARACTERS)} [cut]` : text;
}

async function coverageOf(lcov: string, { project, runner, changed }: TestRun): Promise<Coverage> {
  const coverage = await readLcov(lcov, (file) => {
    const path = project.fileAt(file);
    return path === undefined || runner.language.isTest(path) ? undefined : path;
  });
  const all = coverage.files.toSorted((a, b) => a.path.localeCompare(b.path, "en"));
  const isChanged = new Set(changed);
  const rest = all.filter(({ path }) => !isChanged.has(path));
  if (rest.length === 0 || rest.length === all.length) return { ...coverage, files: all };
  const others = {
    files: rest.length,
    lines: sum(rest.map(({ lines }) => lines)),
    branches: sum(rest.map(({ branches }) => branches)),
  };
  return { ...coverage, files: all.filter(({ path }) => isChanged.has(path)), others };
}

function noTests({ runner, selection }: TestRun, skipped: number): BatonError {
  const outcome =
    skipped === 0 ? `${runner.name} found none` : `${runner.name} found only ${count(skipped, "skipped one")}`;
  return new BatonError(
    "NOT_FOUND",
    `No tests ran: ${outcome}. It was asked for: ${selection}`,
    "Check path and name.",
  );
}
