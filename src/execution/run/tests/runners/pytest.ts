import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { CodeProject } from "../code-project.js";
import { readJUnitXml } from "../junit-xml.js";
import { PYTHON } from "../languages.js";
import { compileError, readScratch, type Runner } from "../runner.js";

const IS_WINDOWS = process.platform === "win32";
const NO_TESTS_COLLECTED = 5;
const DOES_NOT_PARSE = /^E +(Syntax|Indentation|Tab)Error\b/m;

export function pythonOf({ folder }: CodeProject): string {
  const program = IS_WINDOWS ? "Scripts/python.exe" : "bin/python";
  const own = [".venv", "venv"].map((name) => join(folder.real, name, program));
  return own.find((path) => lstatSync(path, { throwIfNoEntry: false })) ?? (IS_WINDOWS ? "python" : "python3");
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
      // -k takes an expression, in which only words stand for themselves.
      ...(name === undefined ? [] : ["-k", (name.match(/[\p{L}\p{N}_]+/gu) ?? [name]).join(" and ")]),
      ...(canCover ? ["--cov=.", "--cov-branch", `--cov-report=lcov:${join(scratch, "lcov.info")}`] : []),
      ...files.map((file) => project.local(file)),
    ];
    const step = await context.execute({ program, args, environment });
    const cases = await readJUnitXml(await readScratch(context, "report.xml"));
    const unparsed = cases.filter(
      ({ message, trace }) => message === "collection failure" && DOES_NOT_PARSE.test(trace),
    );
    if (unparsed.length > 0) {
      const errors = unparsed.map(({ trace }) => trace.match(/(?<=^E {3}).*/gm)?.join("\n"));
      throw compileError([...new Set(errors)].join("\n\n"), project);
    }
    return {
      cases,
      step: step.exitCode === NO_TESTS_COLLECTED ? { ...step, exitCode: 0 } : step,
      lcov: await readScratch(context, "lcov.info"),
      noCoverage: canCover ? undefined : "pytest-cov is not installed",
    };
  },
};
