import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { programHomeOf, jdkVersionOf } from "../../src/execution/code/languages/java/installation.js";
import { Folder } from "../support/folder.js";
import { pom } from "../support/java.js";
import { needsServers, places, POMS, sample, serve, whenIndexed } from "../execution/code/projects.js";

const TRUSTED = { env: { TRUST_WORKSPACE: "true" } };
const CHECKOUT = "app/src/main/java/shop/app/Checkout.java";
const { "app/src/test/java/shop/app/CheckoutTest.java": _, ...SOURCES } = sample("java");
const BROKEN_POM = pom("shop").replace(
  "<version>1</version>",
  "<parent><groupId>no</groupId><artifactId>parent</artifactId><version>1</version></parent>",
);
const uses = (client) => whenIndexed(client, "find_references", { symbol: "shop.core.Cart.total" });
const status = async (client) => (await client.ok("code_status", {})).servers[0];

vi.setConfig({ testTimeout: 400_000 });
beforeEach((context) => needsServers(context, "java"));

test("without trust it serves the sources, keeps its index across restarts and rebuilds a corrupt one", async () => {
  const files: any = { ...sample("java"), ...POMS };
  const { baton, client } = await serve(files, {
    env: { CODE_WAIT_SECONDS: "0" },
    java: { classpath: ["/usr/share/java/junit4.jar"] },
  });
  const early = await client.fails("find_references", { symbol: "Cart.total" });
  expect(early).toMatchObject({
    code: "UNAVAILABLE",
    retryable: true,
    message: expect.stringContaining("still indexing"),
  });
  expect((await status(client)).state).toBe("indexing");

  const answer = await uses(client);
  expect(places(answer.references)).toEqual(["Checkout.java:8"]);
  expect(answer.notes).toEqual([expect.stringContaining("TRUST_WORKSPACE")]);
  expect(await client.ok("diagnostics", {})).toMatchObject({ errors: 0, warnings: 2, checkedFiles: 6 });
  await client.ok("refactor", { action: "rename", symbol: "Gift", newName: "Present" });
  await client.ok("refactor", { action: "rename", symbol: "Present", newName: "Gift" });
  expect(baton.tree()).toEqual(files);

  await baton.stop();
  baton.write({ [CHECKOUT]: files[CHECKOUT].replace("cart.total()", "cart.total() + cart.total() + missing") });
  await baton.start();
  expect((await uses(client)).total).toBe(2);
  expect(await client.ok("diagnostics", {})).toMatchObject({ errors: 1, warnings: 2 });
  expect((await status(client)).problems).toHaveLength(1);

  await baton.stop();
  const index = new Folder(join(baton.stateFolder, "code/java-1/data/index"));
  const saved = Object.keys(index.tree()).filter((path) => /\.(tree|index)$/.test(path));
  index.write(Object.fromEntries(saved.map((path) => [path, "damaged"])));
  await baton.start();
  expect((await uses(client)).total).toBe(2);
  expect((await status(client)).problems).toContain("Its index would not load, and was rebuilt.");
});

test("a failed import is reported with every answer", async () => {
  const { baton, client } = await serve({ ...SOURCES, "pom.xml": BROKEN_POM }, TRUSTED);
  const answer = await uses(client);
  expect(answer.total).toBe(1);
  expect(answer.notes).toHaveLength(1);
  expect(answer.notes[0]).toMatch(/^Importing the java build failed: .*no:parent/s);
  expect((await status(client)).problems).toEqual([expect.stringContaining("Importing the build failed")]);
  expect(JSON.stringify(answer)).not.toContain(baton.outside.root);
});

test("a Gradle build of two modules as the fallback for a broken pom, without an excluded third and with an extra jar", async () => {
  const build = {
    "pom.xml": BROKEN_POM,
    "settings.gradle": 'rootProject.name = "shop"\ninclude "core", "app", "legacy"\n',
    "build.gradle": 'subprojects { apply plugin: "java" }\n',
    "legacy/build.gradle": 'throw new GradleException("too old")\n',
    "legacy/src/main/java/Broken.java": "class Broken { int total() { return missing; } }\n",
    "core/src/main/java/Extra.java": "class Extra extends org.junit.Assert {}\n",
    "core/build.gradle": 'plugins { id "java" }\n',
    "app/build.gradle": 'plugins { id "java" }\ndependencies { implementation project(":core") }\n',
  };
  const java = { excludedModules: ["legacy"], classpath: ["/usr/share/java/junit4.jar"] };
  const { baton, client } = await serve({ ...SOURCES, ...build }, { ...TRUSTED, java });
  expect(places((await uses(client)).references)).toEqual(["Checkout.java:8"]);
  expect(await status(client)).toMatchObject({
    projects: ["app", "core"],
    problems: [expect.stringMatching(/^The gradle build is used.*no:parent/s)],
  });
  expect(
    (await client.ok("refactor", { action: "rename", symbol: "Cart.total", newName: "sumUp" })).files,
  ).toHaveLength(2);
  expect(await client.ok("diagnostics", {})).toMatchObject({ errors: 0, complete: true });
  expect(
    Object.keys(baton.tree()).filter((path) => !(path in SOURCES || path in build || /^\.gradle\/|\/$/.test(path))),
  ).toEqual([]);
});

test("a Maven project with Eclipse's own files is checked without compiling", async () => {
  const { baton, client } = await serve(
    {
      "pom.xml": pom("shop"),
      ".project": "<projectDescription><name>shop</name></projectDescription>",
      "src/main/java/Cart.java": "class Cart { int total() { return 1; } }\n",
      "src/main/java/Till.java": "class Till { int sum = new Cart().total(); }\n",
    },
    TRUSTED,
  );
  expect(await whenIndexed(client, "diagnostics", {})).toMatchObject({ errors: 0, checkedFiles: 2 });
  const { notes } = await client.ok("str_replace", {
    path: "src/main/java/Cart.java",
    old_str: "total",
    new_str: "all",
  });
  expect(notes).toEqual([expect.stringContaining("caused 1 new error:\nsrc/main/java/Till.java:1")]);
  expect(await client.ok("diagnostics", { compile: true })).toMatchObject({ errors: 1 });
  expect(Object.keys(baton.tree()).filter((path) => path.endsWith(".class"))).toEqual([]);
});

test("an Eclipse project, on the operator's JDK", async () => {
  const project = {
    "old/.project": `<projectDescription><name>old</name>
      <buildSpec><buildCommand><name>org.eclipse.jdt.core.javabuilder</name></buildCommand></buildSpec>
      <natures><nature>org.eclipse.jdt.core.javanature</nature></natures></projectDescription>`,
    "old/.classpath": `<classpath><classpathentry kind="src" path="src"/><classpathentry kind="output" path="bin"/>
      <classpathentry kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER"/></classpath>`,
    // The server's own JDK has this class, which came with Java 21.
    "old/src/Old.java": "class Old {\n  java.util.SequencedMap<String, String> map;\n}\n",
  };
  const jdk = await programHomeOf("javac", process.env);
  const { baton, client } = await serve(project, { ...TRUSTED, java: { projectJdks: [jdk] } });
  expect((await whenIndexed(client, "diagnostics", {})).errors).toBe((await jdkVersionOf(jdk!))! < 21 ? 1 : 0);
  expect(await status(client)).toMatchObject({ projects: ["old"], problems: [] });
  expect(Object.fromEntries(Object.entries(baton.tree()).filter(([path]) => !path.startsWith("old/bin/")))).toEqual(
    project,
  );
});
