import { isAbsolute, join } from "node:path";
import { escapeRegex } from "../../../../base/escape-regex.js";
import type { CodeProject } from "../code-project.js";
import { readJUnitXml, type TestCase } from "../junit-xml.js";
import { NODE_JAVASCRIPT } from "../dependency-rules.js";
import { compileError, readScratch, type Runner } from "../runner.js";

/** How Node reports a file that it cannot parse or link: the place, the line, a marker under it, and the error. */
const SYNTAX_ERROR = /^.+:\d+\n.*\n.*\n+SyntaxError\b.*$/gm;
const UNCAUGHT_ERROR = /^\w*Error(?: \[\w+\])?: .*$/gm;

const reporter = (name: string, destination: string): string[] => [
  `--test-reporter=${name}`,
  `--test-reporter-destination=${destination}`,
];

/** Node escapes the quotes in an attribute twice. */
const withQuotesMended = (xml: string): string => xml.replaceAll("&amp;quot;", "&quot;");

/** Node reports a whole file as one test when it holds none, or fails outside them. */
const isWholeFile = ({ name, suite }: TestCase, project: CodeProject): boolean =>
  suite === "" && (isAbsolute(name) || project.fileAt(name) !== undefined);

export const NODE_TEST: Runner = {
  name: "node",
  language: NODE_JAVASCRIPT,
  async run(context, { files = [], name }, coverage) {
    const { project, scratch } = context;
    const args = [
      "--test",
      ...reporter("spec", "stdout"),
      ...reporter("junit", join(scratch, "report.xml")),
      ...(coverage ? ["--experimental-test-coverage", ...reporter("lcov", join(scratch, "lcov.info"))] : []),
      ...(name === undefined ? [] : [`--test-name-pattern=/${escapeRegex(name)}/`]),
      ...files.map((file) => project.local(file)),
    ];
    const step = await context.execute({ program: "node", args });
    const all = await readJUnitXml(withQuotesMended(await readScratch(context, "report.xml")));
    const unloaded = all.filter((one) => one.outcome === "failed" && isWholeFile(one, project));
    const syntaxErrors = unloaded.length > 0 ? step.output().match(SYNTAX_ERROR) : null;
    if (syntaxErrors !== null) throw compileError([...new Set(syntaxErrors)].join("\n\n"), project);

    // The output does not say which file an error came from, and that of a failed test is indented.
    const errors = [...new Set(step.output().match(UNCAUGHT_ERROR))].join("\n");
    const cause = errors === "" ? "The runner's output says why." : `The runner's output has:\n${errors}`;
    for (const one of unloaded) one.message = `The file failed outside its tests. ${cause}`;
    // In the report an empty suite looks like a test that passed. Only the summary tells them apart.
    const nonePassed = /^ℹ pass 0$/m.test(step.output());
    const cases = all.filter((one) => one.outcome !== "passed" || !(nonePassed || isWholeFile(one, project)));
    return { cases, step, lcov: await readScratch(context, "lcov.info") };
  },
};
