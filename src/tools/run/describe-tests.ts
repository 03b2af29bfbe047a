import { Budget, cutToLength } from "../../base/budget.js";
import { count, showName } from "../../base/wording.js";
import type { FileCoverage, Ratio, TestFailure, TestReport } from "../../execution/run/tests/report.js";
import type { Reply } from "../tool.js";

const FAILURES_BYTES = 20_000;
const COVERAGE_BYTES = 14_000;
const RANGES_CHARACTERS = 500;

/** Unlike `fitting`, this may give none: a test's name can be of any length. */
function firstThatFit<Item>(items: readonly Item[], bytes: number): readonly Item[] {
  const budget = new Budget(bytes);
  const end = items.findIndex((item) => !budget.take(item));
  return end === -1 ? items : items.slice(0, end);
}

function describeFailure({ suite, name, message, frames }: TestFailure): string {
  const stack = frames.map(
    (frame) => `  at ${showName(frame.path)}:${frame.line}${frame.function ? ` (${frame.function})` : ""}`,
  );
  return [`\nFAILED ${[suite, name].filter(Boolean).map(showName).join(" > ")}`, message, ...stack].join("\n");
}

/** Rounded down, so that 100% means all. */
function ratio({ covered, total }: Ratio, unit: string): string {
  return `${covered}/${total} ${unit}${total === 0 ? "" : ` (${Math.floor((100 * covered) / total)}%)`}`;
}

function describeFile({ path, lines, branches, uncovered, partial }: FileCoverage): string {
  const gaps = [uncovered && `never run: ${uncovered}`, partial && `a branch missed: ${partial}`].filter(Boolean);
  return [`${showName(path)}: ${ratio(lines, "lines")}, ${ratio(branches, "branches")}`, ...gaps].join("; ");
}

function shortRanges(ranges: string): string {
  return ranges.length <= RANGES_CHARACTERS
    ? ranges
    : cutToLength(ranges, RANGES_CHARACTERS).replace(/,[^,]*$/, " and more");
}

export function describeTests(report: TestReport): Reply {
  const { runner, selection, ok, passed, failed, skipped, coverage } = report;
  const failures = firstThatFit(report.failures, FAILURES_BYTES);
  const measured = (coverage?.files ?? []).map((file) => ({
    ...file,
    uncovered: shortRanges(file.uncovered),
    partial: shortRanges(file.partial),
  }));
  const files = firstThatFit(measured, COVERAGE_BYTES);
  const cuts = [
    failures.length < failed &&
      `Only ${failures.length} of ${count(failed, "failure")} are shown. Narrow the run by path or name.`,
    files.length < measured.length &&
      `Coverage is shown for ${files.length} of ${count(measured.length, "file")}. With affected: true only the changed ones are.`,
  ].filter((cut) => cut !== false);
  const others = coverage?.others;
  const totals = coverage && `\nCoverage: ${ratio(coverage.lines, "lines")}, ${ratio(coverage.branches, "branches")}.`;
  return {
    data: {
      ok,
      passed,
      failed,
      skipped,
      failures,
      runner,
      selection,
      coverage: coverage && { ...coverage, files },
      ...(cuts.length > 0 && { truncated: true }),
    },
    text: [
      `${ok ? "OK" : "NOT OK"}: ${passed} passed, ${failed} failed, ${skipped} skipped, with ${runner}.`,
      `Chosen: ${selection}`,
      ...failures.map(describeFailure),
      ...(totals === undefined ? [] : [totals, ...files.map(describeFile)]),
      ...(others === undefined
        ? []
        : [
            `${count(others.files, "unchanged file")}: ${ratio(others.lines, "lines")}, ${ratio(others.branches, "branches")}`,
          ]),
    ].join("\n"),
    notes: [...cuts, ...report.notes],
  };
}
