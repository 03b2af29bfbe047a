import { chmodSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { findings } from "../../support/doctor.js";
import { MAVEN_REPOSITORY, needsJavaLibraries, pom, QUICK_JVMS, SHOP } from "../../support/java.js";
import { needs } from "../../support/programs.js";
import { needsSandbox } from "../../support/sandbox.js";
import { Site } from "../../support/site.js";

const env = { TOOLSETS: "run", ...QUICK_JVMS };
const MAVEN_PROJECT = { ...SHOP, "pom.xml": pom("shop") };

const finding = (status: string, detail: RegExp, fix?: RegExp) => ({
  status,
  detail: expect.stringMatching(detail),
  ...(fix && { fix: expect.stringMatching(fix) }),
});

test("where agents may not run tests, the doctor runs no build either, and says so", async () => {
  const site = new Site({ files: MAVEN_PROJECT });
  for (const more of [{}, { TOOLSETS: "run", RUN_ONLY_SCRIPTS: "true" }]) {
    const found = await findings(site, more);
    expect(found["Java project"]).toMatchObject(finding("note", /not checked/, /baton setup java/));
    expect(Object.keys(found).filter((subject) => /Maven|Python|JavaScript/.test(subject))).toEqual([]);
  }
});

test("Maven names the dependency that it cannot find offline, and builds nothing", async (t) => {
  needsSandbox(t);
  needsJavaLibraries(t);
  const files = { ...SHOP, "pom.xml": pom("shop", { uses: ["absent"] }).replaceAll(">17<", ">99<") };
  const site = new Site({ files, env, config: { java: { mavenRepository: MAVEN_REPOSITORY } } });
  expect(await findings(site)).toMatchObject({
    Maven: finding("fail", /asks for 99/, /JAVA_HOME/),
    "Java dependencies": finding("fail", /^Cannot access .*shop:absent:jar:1/, /mvn.* test` once in/),
    "Java coverage": { status: "ok" },
  });
  expect(existsSync(site.path("target"))).toBe(false);
});

test("a repository that has never run a test lacks Surefire's provider", async (t) => {
  needsSandbox(t);
  const outside = new Site().outside;
  const mavenRepository = outside.path("repository");
  outside.write({ "bin/mvn": "#!/bin/sh\necho '[INFO] --- surefire:3.2.5:test (default-test) @ shop ---'" });
  chmodSync(outside.path("bin/mvn"), 0o755);
  const site = new Site({ files: MAVEN_PROJECT, env, config: { java: { mavenRepository } } });
  const more = { PATH: outside.path("bin"), RUN_READABLE: outside.path("bin") };
  expect((await findings(site, more))["Java dependencies"]).toMatchObject(finding("fail", /Surefire 3\.2\.5/));
  outside.write({ "repository/org/apache/maven/surefire/surefire-junit-platform/3.2.5/a.jar": "" });
  expect((await findings(site, more))["Java dependencies"]).toMatchObject({ status: "ok" });
  // On the PATH, but where the sandbox does not show it.
  expect((await findings(site, { PATH: more.PATH })).Maven).toMatchObject(finding("fail", /mvn/, /RUN_READABLE/));

  const config = { java: { mavenRepository, build: "gradle" } };
  const withBoth = await findings(new Site({ files: { ...MAVEN_PROJECT, "build.gradle": "" }, env, config }), more);
  expect([withBoth.Gradle, withBoth.Maven?.status]).toEqual([undefined, "ok"]);
});

test.for([
  { files: { "build.gradle": "" }, found: { Gradle: finding("fail", /gradle/, /wrapper/) } },
  { files: {}, found: { JDK: finding("fail", /javac/, /baton setup java/), JUnit: { status: "fail" } } },
])("another Java project's missing tools are named: $files", async ({ files, found }, t) => {
  needsSandbox(t);
  const site = new Site({ files: { ...SHOP, ...files }, env, config: { java: { junit: "/a.jar", jacoco: "/b.jar" } } });
  expect(await findings(site, { PATH: site.outside.path("home") })).toMatchObject({
    ...found,
    "Java coverage": finding("note", /not found/, /b\.jar/),
  });
});

test("the packages that Node and Python cannot find are named", async (t) => {
  needsSandbox(t);
  needs(t, "pytest");
  const files = {
    "package.json": JSON.stringify({ dependencies: { here: "1" }, devDependencies: { vitest: "1" } }),
    "pnpm-lock.yaml": "",
    "node_modules/here/package.json": "{}",
    "test_a.py": "import absent_module\n",
  };
  const site = new Site({ files, env });
  expect(await findings(site)).toMatchObject({
    "Node packages": finding("fail", /: vitest\.$/, /pnpm install/),
    pytest: { status: "ok" },
    "Python packages": finding("fail", /absent_module/),
  });
  site.write({ "node_modules/vitest/package.json": "{}", "test_a.py": "import json\n" });
  expect(await findings(site)).toMatchObject({
    "Node packages": { status: "ok" },
    "Vitest coverage": { status: "note" },
    "Python packages": { status: "ok" },
  });
});

test("a pyproject.toml with no tests needs no pytest, and several projects are no failure", async (t) => {
  needsSandbox(t);
  const files = { "pyproject.toml": "", "a/pom.xml": "", "a/A.java": "", "b/pom.xml": "", "b/B.java": "" };
  const site = new Site({ files, env });
  const found = await findings(site, { PATH: site.outside.path("home") });
  expect(found["Java project"]).toMatchObject(finding("note", /several projects: a, b/));
  expect(found.pytest).toBeUndefined();
});
