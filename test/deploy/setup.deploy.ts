// `baton setup` with the real conda-forge and npm, in an empty home folder.
import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { findProgram } from "../../src/base/process/find-program.js";
import { connectOverStdio } from "../support/client.js";
import { needsJavaLibraries, SHOP } from "../support/java.js";
import { needs } from "../support/programs.js";
import { needsSandbox } from "../support/sandbox.js";
import { Site } from "../support/site.js";
import { fillMavenRepository, PROJECTS, tryLanguage } from "./languages.js";

const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE } = process.env;

/** Sets a language up, and takes the settings from the command that is printed. */
async function newcomer(language: string) {
  const site = new Site({ files: PROJECTS[language], env: { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE } });
  const { stdout, ...rest } = await site.command("setup", language);
  expect(rest).toMatchObject({ exitCode: 0 });
  for (const [, name, value] of stdout.matchAll(/ ([A-Z_]+)=(\S+)/g)) site.env[name!] = value!;
  return site;
}

const start = (site: Site, more = {}) =>
  connectOverStdio(
    { command: process.execPath, args: site.nodeArguments("--stdio"), env: { ...site.env, ...more } },
    2025,
  );

test("a Maven project needs `baton setup java` and one start, even with no JDK and no Maven", async (context) => {
  needs(context, "micromamba");
  needsSandbox(context);
  needsJavaLibraries(context);
  const site = await newcomer("java");
  await fillMavenRepository(site.env.HOME!);
  // As Maven notes what came through a mirror, of which a build in the sandbox knows nothing.
  site.outside.write({
    "home/.m2/repository/junit/junit/4.x/_remote.repositories": "junit-4.x.jar>mirror=\njunit-4.x.pom>mirror=\n",
  });
  expect((await site.command("doctor")).stdout).toMatch(/^ok +Java dependencies[^]*No check failed/m);
  const client = await start(site);
  await tryLanguage(client, "java");
  expect(await client.ok("run_command", { command: "mvn -o -q test-compile" })).toMatchObject({ exitCode: 0 });
  await client.close();

  // The sandbox shows /usr, so a link from elsewhere to a program there works inside it too.
  const bare = site.outside.write({ "bare/": "" }).path("bare");
  for (const name of ["bwrap", "git", "uname", "dirname", "ls", "expr", "tr", "sh", "cat"]) {
    symlinkSync((await findProgram(name, { PATH: "/usr/bin" }))!, `${bare}/${name}`);
  }
  const withoutJava = await start(site, { PATH: bare, RUN_READABLE: bare, JAVA_HOME: "" });
  expect((await withoutJava.call("run_command", { command: "mvn --version" })).text).toMatch(/3\.9\.16[^]*: 25\./);
  await tryLanguage(withoutJava, "java");
  site.write(SHOP);
  expect((await withoutJava.call("run_tests", { runner: "junit", coverage: true })).text).toMatch(
    /2 passed, 1 failed, 1 skipped[^]*Price.java: 3\/5 lines/,
  );
});

test.for(["typescript", "python"])("so does a project in %s", async (language, context) => {
  needsSandbox(context);
  if (language === "python") needs(context, "pytest");
  // Python's coverage needs a package of the project's own.
  await tryLanguage(await start(await newcomer(language)), language, { hasCoverage: language !== "python" });
});
