import { beforeEach, expect, test } from "vitest";
import { MAVEN_REPOSITORY, needsJavaLibraries, pom, QUICK_JVMS, SHOP } from "../../../support/java.js";
import { needs } from "../../../support/programs.js";
import { needsSandbox } from "../../../support/sandbox.js";
import { runTests, startProject } from "../project.js";

beforeEach((context) => {
  needsSandbox(context);
  needs(context, "javac", "mvn");
  needsJavaLibraries(context);
});

const PRICE = "src/main/java/shop/Price.java";
const LABEL = "src/main/java/shop/Label.java";
const SIZES = `import org.junit.jupiter.api.*;
class Sizes {
  @Test void unrelated() { Assertions.fail(); }
  @Nested class Small {
    @RepeatedTest(2) void fits(TestInfo info) {}
  }
}`;

test("with no build file: both kinds of JUnit, then just the affected tests with what they miss", async () => {
  const { baton, builder } = await startProject({ env: QUICK_JVMS, files: SHOP });
  const all = await runTests(builder);
  expect(all).toMatchObject({ runner: "junit", ok: false, passed: 2, failed: 1, skipped: 1 });
  expect(all.failures).toEqual([
    {
      suite: "shop.PriceTest",
      name: "bulk()",
      message: "org.opentest4j.AssertionFailedError: expected: <45> but was: <55>",
      frames: [{ path: "src/test/java/shop/PriceTest.java", line: 16, function: "PriceTest.bulk" }],
    },
  ]);

  await builder.ok("str_replace", { path: PRICE, old_str: "+ discount", new_str: "- discount" });
  const affected = await runTests(builder, { affected: true, coverage: true });
  expect(affected).toMatchObject({ ok: true, passed: 2, selection: expect.stringMatching(/1 test file.*PriceTest/) });
  expect(affected.coverage).toMatchObject({ files: [{}], others: { files: 1, lines: { covered: 0, total: 2 } } });
  expect(affected.text).toContain("\n1 unchanged file: 0/2 lines");
  expect(affected.coverage.files[0]).toEqual({
    path: PRICE,
    lines: { covered: 3, total: 5 },
    branches: { covered: 3, total: 4 },
    uncovered: "3, 6",
    partial: "5",
  });
  expect(Object.keys(baton.tree()).toSorted()).toEqual(Object.keys(SHOP).toSorted());
});

test("a method is run by name, and an unknown name or a compile error is an error", async () => {
  const { baton, builder } = await startProject({
    env: QUICK_JVMS,
    files: { ...SHOP, "src/test/java/Sizes.java": SIZES },
  });
  expect(await runTests(builder, { name: "Sizes#fits" })).toMatchObject({ ok: true, passed: 2, failed: 0 });
  expect((await runTests(builder, { name: "singel" })).error).toMatchObject({ suggestion: "Did you mean single?" });
  baton.write({ [LABEL]: "package shop;\nclass Label { int }" });
  const { error } = await runTests(builder);
  expect(error).toMatchObject({ code: "CHECK_FAILED", details: { reason: "compile" } });
  expect(error.message).toContain(`does not compile:\n${LABEL}:2: error`);
});

test("Maven: a test in one module covers another, old reports do not count, and a compile error is named", async () => {
  const files = {
    ".gitignore": "target/\n.gradle/\nbuild/\n",
    "build.gradle": 'plugins { id "not.downloaded" version "1" }\n',
    "pom.xml": pom("all", { modules: ["core", "app"] }),
    "core/pom.xml": pom("core"),
    [`core/${LABEL}`]: SHOP[LABEL],
    "core/target/surefire-reports/TEST-old.xml": '<testsuite><testcase name="old"/></testsuite>',
    "app/pom.xml": pom("app", { uses: ["core"] }),
    "app/src/test/java/shop/LabelTest.java": SHOP["src/test/java/shop/LabelTest.java"],
  };
  const { baton, builder } = await startProject({
    env: QUICK_JVMS,
    files,
    config: { java: { mavenRepository: MAVEN_REPOSITORY, build: "gradle" } },
  });
  baton.write({ [`core/${LABEL}`]: SHOP[LABEL].replace('"["', '"<"') });
  const result = await runTests(builder, { affected: true, coverage: true });
  expect(result).toMatchObject({ runner: "maven", passed: 0, failed: 1, failures: [{ name: "brackets" }] });
  expect(result.notes).toContainEqual(expect.stringContaining("The maven build was used, because gradle"));
  expect(result.failures[0].frames).toMatchObject([{ path: "app/src/test/java/shop/LabelTest.java", line: 10 }]);
  expect(result.coverage.files).toMatchObject([{ path: `core/${LABEL}`, lines: { covered: 1, total: 2 } }]);
  expect((await builder.ok("process", { action: "output", processId: result.processId })).exitCode).toBe(1);

  await builder.ok("update_plan", { tasks: [{ title: "Label", check: "mvn --offline -pl core process-resources" }] });
  await builder.ok("checkpoint", { summary: "Labelled", taskId: "T1", status: "done" });
  expect(baton.read("PLAN_LOG.md")).toMatch(/\bverified/i);

  baton.write({ [`core/${LABEL}`]: "class {" });
  expect((await runTests(builder, { path: "app" })).error.message).toContain(`does not compile:\ncore/${LABEL}:[1,`);
});
