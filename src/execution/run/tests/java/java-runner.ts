import { JAVA } from "../languages.js";
import type { Bench, Runner } from "../runner.js";
import { type JavaBuild, javaReadable, type JavaSettings } from "./build.js";
import { gradleBuild } from "./gradle.js";
import { prepareJacoco } from "./jacoco.js";
import { javacBuild } from "./javac.js";
import { mavenBuild } from "./maven.js";
import { selectJavaTests } from "./select.js";

export function javaBuilds(settings: JavaSettings): JavaBuild[] {
  return [mavenBuild(settings), gradleBuild(settings), javacBuild(settings)];
}

/** The same bench, on which programs may also read the jars that the operator named. */
export function withJavaPaths(bench: Bench, settings: JavaSettings): Bench {
  return {
    ...bench,
    execute: (invocation, step) =>
      bench.execute(invocation, { ...step, readable: [...javaReadable(settings), ...(step?.readable ?? [])] }),
  };
}

export function javaRunner(build: JavaBuild, settings: JavaSettings): Runner {
  return {
    name: build.name,
    language: JAVA,
    async run(given, selection, coverage) {
      const bench = withJavaPaths(given, settings);
      const tests = await selectJavaTests(bench.project, selection);
      const jacoco = coverage ? await prepareJacoco(bench, settings) : undefined;
      if (typeof jacoco !== "object") return { ...(await build.test(bench, tests, undefined)), noCoverage: jacoco };
      const results = await build.test(bench, tests, jacoco.environment);
      return { ...results, ...(await jacoco.report(results.classFolders)) };
    },
  };
}
