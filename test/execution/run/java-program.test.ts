import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { OWNER } from "../../../src/base/caller.js";
import { buildJavaProgram } from "../../../src/execution/run/java-program.js";
import { javaArguments } from "../../../src/execution/run/tests/java/console-launcher.js";
import { cleanUp } from "../../support/clean-up.js";
import { MAVEN_REPOSITORY, needsJavaLibraries, pom, QUICK_JVMS, SHOP } from "../../support/java.js";
import { needs } from "../../support/programs.js";
import { needsSandbox } from "../../support/sandbox.js";
import { startProject } from "./project.js";

const LABEL = "src/main/java/shop/Label.java";
const LABEL_TEST = "src/test/java/shop/LabelTest.java";

test("a Maven project gives the command that runs one test, and recompiles one class", async (context) => {
  needsSandbox(context);
  needs(context, "javac", "mvn");
  needsJavaLibraries(context);
  const { baton } = await startProject({
    env: QUICK_JVMS,
    files: { "pom.xml": pom("shop"), [LABEL]: SHOP[LABEL], [LABEL_TEST]: SHOP[LABEL_TEST] },
    config: { java: { mavenRepository: MAVEN_REPOSITORY } },
  });
  const parts = baton.inside.project.workingCopy.execution.tests!;
  const call = { caller: { principal: OWNER }, tool: "test", signal: context.signal };
  const program = await buildJavaProgram({ ...parts, jdk: {} }, call, await parts.workspace.resolve(".", "read"));
  cleanUp(() => program.remove());

  const launch = await program.testLaunch({ name: "LabelTest#brackets" });
  const job = await parts.jobs.start(call, {
    title: "one test",
    cwd: program.confinement.cwd,
    timeoutSeconds: 300,
    async work(execute) {
      await execute({ program: "java", args: javaArguments(launch) }, program.confinement);
      return undefined;
    },
  });
  await job.ended;
  expect(job.output.textFrom(0)).toMatch(/ 1 tests successful/);
  const classes = `${await program.recompile(call, [LABEL_TEST], 8)}/shop`;
  expect(readdirSync(classes)).toEqual(["LabelTest.class"]);
  const JAVA_8 = 52;
  expect(readFileSync(`${classes}/LabelTest.class`).readUInt16BE(6)).toBe(JAVA_8);
});
