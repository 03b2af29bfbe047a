import { join } from "node:path";
import type { BatonError } from "../../../../base/errors.js";
import { builtFile } from "../../../../base/installation.js";
import type { Environment } from "../../../../base/process/environment.js";
import type { StepResult } from "../../jobs/job.js";
import type { CodeProject } from "../code-project.js";
import { NEEDS_NETWORK } from "../fallback.js";
import { captured } from "../dependency-rules.js";
import { compileError, type RunContext, runnerError } from "../runner.js";
import type { JavaBuild, JavaSettings } from "./build.js";
import { modulesOf, watchReports } from "./modules.js";
import { patternsFor } from "./select.js";

const INIT_SCRIPT = builtFile("execution/run/tests/java/baton.init.gradle");
const DOES_NOT_COMPILE = /^> Compilation (failed|error)/m;

function explainFailure(step: StepResult, project: CodeProject): BatonError {
  const output = step.output();
  if (DOES_NOT_COMPILE.test(output)) {
    return compileError(/^(.*: error: |e: )[^]*?(?=^(> Task|FAILURE:))/m.exec(output)?.[0] ?? output, project);
  }
  const suggestion = NEEDS_NETWORK.test(output)
    ? "Commands have no network. Ask the owner to list a filled ~/.gradle in RUN_WRITABLE."
    : undefined;
  return runnerError(step, project, suggestion);
}

export function gradleBuild({ offline }: JavaSettings): JavaBuild {
  function gradle(context: RunContext, args: readonly string[], environment?: Environment): Promise<StepResult> {
    const { project } = context;
    // The wrapper downloads its Gradle.
    const program =
      !offline && project.holds(project.child("gradlew")) ? join(project.folder.real, "gradlew") : "gradle";
    const options = ["--no-daemon", "--console=plain", "--init-script", INIT_SCRIPT, ...(offline ? ["--offline"] : [])];
    return context.execute({ program, args: [...options, ...args], environment }, { readable: [INIT_SCRIPT] });
  }

  return {
    name: "gradle",
    async compile(context) {
      const step = await gradle(context, ["batonClasspath"]);
      if (step.exitCode !== 0) throw explainFailure(step, context.project);
      return [...new Set(captured(step.output(), /^baton-classpath (.+)$/gm))];
    },
    async test(context, tests, environment) {
      const { project } = context;
      const readReports = await watchReports(project, "build/test-results/test");
      const step = await gradle(
        context,
        [`-Dbaton.tests=${patternsFor(tests ?? [], ".")}`, "--continue", "test"],
        environment,
      );
      const cases = await readReports();
      if (step.exitCode !== 0 && (cases.length === 0 || DOES_NOT_COMPILE.test(step.output()))) {
        throw explainFailure(step, project);
      }
      const classes = ["build/classes/java/main", "build/classes/kotlin/main"];
      const classFolders = modulesOf(project).flatMap((module) =>
        classes.map((name) => join(project.absolute(module), name)),
      );
      return { cases, step, classFolders };
    },
  };
}
