import { JAVA } from "../dependency-rules.js";
import type { RunContext, Runner } from "../runner.js";
import { type JavaBuild, javaReadable, type JavaSettings } from "./build.js";
import { gradleBuild } from "./gradle.js";
import { prepareJacoco } from "./jacoco.js";
import { javacBuild } from "./javac.js";
import { mavenBuild } from "./maven.js";
import { selectJavaTests } from "./select.js";

export function javaBuilds(settings: JavaSettings): JavaBuild[] {
  return [mavenBuild(settings), gradleBuild(settings), javacBuild(settings)];
}

/** The same context, in which programs may also read the jars that the operator named. */
export function withJavaPaths(context: RunContext, settings: JavaSettings): RunContext {
  return {
    ...context,
    execute: (invocation, step) =>
      context.execute(invocation, { ...step, readable: [...javaReadable(settings), ...(step?.readable ?? [])] }),
  };
}

export function javaRunner(build: JavaBuild, settings: JavaSettings): Runner {
  return {
    name: build.name,
    language: JAVA,
    async run(given, selection, coverage) {
      const context = withJavaPaths(given, settings);
      const tests = await selectJavaTests(context.project, selection);
      const jacoco = coverage ? await prepareJacoco(context, settings) : undefined;
      if (typeof jacoco !== "object") return { ...(await build.test(context, tests, undefined)), noCoverage: jacoco };
      const results = await build.test(context, tests, jacoco.environment);
      return { ...results, ...(await jacoco.report(results.classFolders)) };
    },
  };
}
