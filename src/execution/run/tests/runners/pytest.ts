import { join } from "node:path";
import { IS_WINDOWS } from "../../../../base/process/windows.js";
import { statsOf } from "../../../../files/search/tree/folders.js";
import type { CodeProject } from "../code-project.js";
import { readJUnitXml, type TestCase } from "../junit-xml.js";
import { PYTHON } from "../dependency-rules.js";
import { compileError, readScratch, type Runner } from "../runner.js";

const NO_TESTS_COLLECTED = 5;
const DOES_NOT_PARSE = /^E +(Syntax|Indentation|Tab)Error\b/m;

export function pythonOf({ folder }: CodeProject): string {
  const program = IS_WINDOWS ? "Scripts/python.exe" : "bin/python";
  const own = [".venv", "venv"].map((name) => join(folder.real, name, program));
  return own.find((path) => statsOf(path)) ?? (IS_WINDOWS ? "python" : "python3");
}

/** pytest marks the lines of an exception with `E`. Its own complaints have no mark. */
const causeOf = ({ trace }: TestCase): string => trace.match(/(?<=^E {3}).*/gm)?.join("\n") ?? trace;

/** -k takes an expression, in which only words stand for themselves. A case's id, as in `[not found]`, may hold its operators. */
function expressionFor(name: string): string {
  const plain = name.replace(/\[.*/s, (id) => id.replaceAll(/\b(?:and|or|not)\b/g, ""));
  return (plain.match(/[\p{L}\p{N}_]+/gu) ?? [name]).join(" and ");
}

export const PYTEST: Runner = {
  name: "pytest",
  language: PYTHON,
  async run(context, { files = [], name }, coverage) {
    const { project, scratch } = context;
    const program = pythonOf(project);
    const environment = { PYTHONDONTWRITEBYTECODE: "1", COVERAGE_FILE: join(scratch, "coverage") };
    const canCover = coverage && (await context.execute({ program, args: ["-c", "import pytest_cov"] })).exitCode === 0;
    const args = [
      "-m",
      "pytest",
      "--tb=short",
      `--junitxml=${join(scratch, "report.xml")}`,
      `--override-ini=cache_dir=${join(scratch, "cache")}`,
      ...(name === undefined ? [] : ["-k", expressionFor(name)]),
      ...(canCover ? ["--cov=.", "--cov-branch", `--cov-report=lcov:${join(scratch, "lcov.info")}`] : []),
      ...files.map((file) => project.local(file)),
    ];
    const step = await context.execute({ program, args, environment });
    const cases = await readJUnitXml(await readScratch(context, "report.xml"));
    const uncollected = cases.filter(({ message }) => message === "collection failure");
    const unparsed = uncollected.filter(({ trace }) => DOES_NOT_PARSE.test(trace));
    if (unparsed.length > 0) throw compileError([...new Set(unparsed.map(causeOf))].join("\n\n"), project);
    for (const one of uncollected) one.message = `The file could not be collected: ${causeOf(one)}`;
    return {
      cases,
      step: step.exitCode === NO_TESTS_COLLECTED ? { ...step, exitCode: 0 } : step,
      lcov: await readScratch(context, "lcov.info"),
      noCoverage: canCover ? undefined : "pytest-cov is not installed",
    };
  },
};
