import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { BatonError } from "../../../../base/errors.js";
import { escapeRegex } from "../../../../base/escape-regex.js";
import type { CodeProject } from "../code-project.js";
import { readJUnitXml } from "../junit-xml.js";
import { JAVASCRIPT } from "../dependency-rules.js";
import { compileError, readScratch, type Runner } from "../runner.js";

const DOES_NOT_PARSE = /Transform failed|Parse failure|PARSE_ERROR|SyntaxError|invalid JS syntax/;

/** A file of an installed package, looked for as Node does but only within the workspace. */
export function installed(project: CodeProject, file: string): string | undefined {
  for (let folder = project.folder.real; ; folder = dirname(folder)) {
    const path = join(folder, "node_modules", file);
    if (existsSync(path)) return path;
    if (folder === project.folder.mount.real) return undefined;
  }
}

export const VITEST: Runner = {
  name: "vitest",
  language: JAVASCRIPT,
  async run(context, { files = [], name }, coverage) {
    const { project, scratch } = context;
    const vitest = installed(project, "vitest/vitest.mjs");
    if (vitest === undefined) {
      throw new BatonError("UNAVAILABLE", "vitest is not installed in this project.", "Install its packages first.");
    }
    const provider = ["v8", "istanbul"].find((one) => installed(project, `@vitest/coverage-${one}/package.json`));
    const coverageOptions = [
      "--coverage.enabled",
      `--coverage.provider=${provider}`,
      "--coverage.reporter=lcovonly",
      "--coverage.reportOnFailure",
      // Cleaning would delete the folder, which the sandbox has mounted.
      "--coverage.clean=false",
      `--coverage.reportsDirectory=${scratch}`,
    ];
    const args = [
      vitest,
      "run",
      // vitest takes a relative path for part of a name, which other files may share.
      ...files.map((file) => project.absolute(file)),
      "--passWithNoTests",
      "--reporter=default",
      "--reporter=junit",
      `--outputFile.junit=${join(scratch, "report.xml")}`,
      ...(name === undefined ? [] : [`--testNamePattern=(?:${escapeRegex(name.replaceAll(" > ", " "))})`]),
      ...(coverage && provider !== undefined ? coverageOptions : []),
    ];
    const step = await context.execute({ program: "node", args });
    const cases = await readJUnitXml(await readScratch(context, "report.xml"));
    const unparsed = cases.filter((one) => one.name === one.suite && DOES_NOT_PARSE.test(one.trace));
    if (unparsed.length > 0)
      throw compileError([...new Set(unparsed.map(({ trace }) => trace.trim()))].join("\n\n"), project);
    const noCoverage = provider === undefined ? "the project does not have @vitest/coverage-v8" : undefined;
    return { cases, step, lcov: await readScratch(context, "lcov.info"), noCoverage };
  },
};
