import { join } from "node:path";
import type { BatonError } from "../../../../base/errors.js";
import type { Invocation } from "../../../../base/process/environment.js";
import { FROM_ANY_MIRROR } from "../../../sandbox/toolchains.js";
import type { StepResult } from "../../jobs/job.js";
import type { CodeProject } from "../code-project.js";
import { NEEDS_NETWORK } from "../fallback.js";
import { captured } from "../dependency-rules.js";
import { compileError, readScratch, type RunContext, runnerError } from "../runner.js";
import type { JavaBuild, JavaSettings } from "./build.js";
import { modulesOf, watchReports } from "./modules.js";
import { patternsFor } from "./select.js";

const TEST_OPTIONS = [
  // Every module's tests run, whatever an earlier one's did, and a module may hold none of those that were chosen.
  "-Dmaven.test.failure.ignore=true",
  "-DfailIfNoTests=false",
  "-Dsurefire.failIfNoSpecifiedTests=false",
  "-DtrimStackTrace=false",
];
/** How the compiler plugin logs the class path of the tests, which needs no further plugin to find. */
const TEST_PATH = /^\[DEBUG\] +\(f\) (?:testPath|classpathElements) = \[(.*)\]\r?$/gm;

function explainFailure(step: StepResult, project: CodeProject, log = step.output()): BatonError {
  const [, diagnostics] = /^\[ERROR\] COMPILATION ERROR.*\r?\n.*\r?\n([^]*?)^\[INFO\] \d+ errors?/m.exec(log) ?? [];
  if (diagnostics !== undefined) return compileError(diagnostics.replaceAll(/^\[ERROR\] /gm, ""), project);
  const errors = log.match(/^\[ERROR\] .*\S.*$/gm)?.join("\n") ?? log;
  const suggestion = NEEDS_NETWORK.test(errors)
    ? "Commands have no network. Ask the owner to run `baton doctor`, which says how to fill the Maven repository."
    : undefined;
  return runnerError({ ...step, output: () => errors }, project, suggestion);
}

export function mavenCommand(
  { offline, mavenRepository }: JavaSettings,
  project: CodeProject,
  args: readonly string[],
): Invocation {
  // The wrapper downloads its Maven.
  const program = !offline && project.holds(project.child("mvnw")) ? join(project.folder.real, "mvnw") : "mvn";
  const repository = mavenRepository === undefined ? [] : [`-Dmaven.repo.local=${mavenRepository}`];
  return {
    program,
    args: ["--batch-mode", ...(offline ? ["--offline", FROM_ANY_MIRROR] : []), ...repository, ...args],
  };
}

export function mavenBuild(settings: JavaSettings): JavaBuild {
  const maven = ({ project }: RunContext, args: readonly string[]): Invocation => mavenCommand(settings, project, args);
  return {
    name: "maven",
    async compile(context) {
      const step = await context.execute(
        maven(context, ["-X", "--log-file", join(context.scratch, "maven.log"), "test-compile"]),
      );
      const log = await readScratch(context, "maven.log");
      if (step.exitCode !== 0) throw explainFailure(step, context.project, log || undefined);
      const entries = [...new Set(captured(log, TEST_PATH).flatMap((list) => list.split(", ")))];
      return entries.toSorted((a, b) => Number(a.endsWith(".jar")) - Number(b.endsWith(".jar")));
    },
    async test(context, tests, environment) {
      const { project } = context;
      const readReports = await watchReports(project, "target/surefire-reports");
      const args = [...TEST_OPTIONS, ...(tests ? [`-Dtest=${patternsFor(tests, "#")}`] : []), "test"];
      const step = await context.execute({ ...maven(context, args), environment });
      const cases = await readReports();
      if (step.exitCode !== 0 && (cases.length === 0 || step.output().includes("COMPILATION ERROR"))) {
        throw explainFailure(step, project);
      }
      // Told to ignore failures, Maven also passes over a JVM that died halfway.
      const crashed = /forked VM terminated without|There was a timeout/.test(step.output());
      const classFolders = modulesOf(project).map((module) => join(project.absolute(module), "target", "classes"));
      return { cases, step: crashed ? { ...step, exitCode: 1 } : step, classFolders };
    },
  };
}
