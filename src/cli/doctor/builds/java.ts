import { existsSync } from "node:fs";
import { join } from "node:path";
import { homeOf } from "../../../base/process/environment.js";
import { findProgram } from "../../../base/process/find-program.js";
import { launcherJars } from "../../../execution/run/tests/java/console-launcher.js";
import { jacocoJars } from "../../../execution/run/tests/java/jacoco.js";
import { mavenCommand } from "../../../execution/run/tests/java/maven.js";
import { isWritable } from "../../setup/installed.js";
import { quoted } from "../../terminal.js";
import { type DoctorFinding, fail, note, ok } from "../finding.js";
import { type Build, causeIn, MAKE_VISIBLE, type Trial } from "./build.js";

const SET_UP = "Run `baton setup java`.";
/** With these, `mvn test` resolves its plugins and the dependencies, and builds nothing. */
const ONLY_RESOLVE = ["main", "test", "resources"].map((step) => `-Dmaven.${step}.skip=true`);
/** It ends a line that is often too long to show. */
const MISSING_ARTIFACT =
  /Cannot access .* in offline mode and the artifact \S+ has not been downloaded from it before\./;
const FIRST_ERROR = /(?<=^\[(?:ERROR|FATAL)\] )(?!.*problems were encountered).*\w.*/m;
const WANTED_JAVA = /<(?:maven\.compiler\.(?:release|target)|release|java\.version)>(?:1\.)?(\d+)</;
/** Surefire fetches the one for the project's test framework only when tests really run. */
const PROVIDERS = ["junit-platform", "junit47", "junit4", "junit3", "testng"].map((name) => `surefire-${name}`);

export async function checkJava(build: Build): Promise<DoctorFinding[]> {
  const missing = jacocoJars(build.java).find((jar) => !existsSync(jar));
  const fix = build.settings.config.java.jacoco === undefined ? SET_UP : `${missing} is missing. Correct java.jacoco.`;
  const coverage =
    missing === undefined ? ok("Java coverage", "JaCoCo") : note("Java coverage", "JaCoCo was not found.", fix);
  return [...(await checkTools(build)), coverage];
}

/** As in `run_tests`, a project's other build stands in for one that cannot run. */
async function checkTools(build: Build): Promise<DoctorFinding[]> {
  const { runner, fallback } = build;
  const check = runner === "maven" ? checkMaven : runner === "gradle" ? checkGradle : checkWithoutBuildFile;
  const passes = (findings: readonly DoctorFinding[]): boolean => findings.every(({ status }) => status !== "fail");
  const first = await check(build);
  if (fallback === undefined || passes(first)) return first;
  const second = await checkTools({ ...build, runner: fallback, fallback: undefined });
  return passes(second) ? second : first;
}

function doesNotRun(subject: string, trial: Trial, fix: string): DoctorFinding {
  return fail(subject, `Commands cannot run it: ${causeIn(trial, /.*JAVA_HOME.*/)}`, `${fix} ${MAKE_VISIBLE}`);
}

async function checkWithoutBuildFile({ project, java, attempt }: Build): Promise<DoctorFinding[]> {
  const compiler = await attempt({ program: "javac", args: ["-version"] });
  const launcher = (await launcherJars(project, java)).find((jar) => existsSync(jar));
  return [
    compiler.exitCode === 0 ? ok("JDK", causeIn(compiler, /javac .*/)) : doesNotRun("JDK", compiler, SET_UP),
    launcher === undefined ? fail("JUnit", "Its console launcher was not found.", SET_UP) : ok("JUnit", launcher),
  ];
}

/** Gradle cannot resolve anything without writing to the project, so only its cache is looked for. */
async function checkGradle({ project, java, settings, attempt }: Build): Promise<DoctorFinding[]> {
  if (!java.offline && project.holds(project.child("gradlew"))) return [ok("Gradle", "the project's wrapper")];
  const version = await attempt({ program: "gradle", args: ["--version"] });
  if (version.exitCode !== 0)
    return [doesNotRun("Gradle", version, "Install it, since the wrapper needs the network.")];
  const found = ok("Gradle", causeIn(version, /(?<=^Gradle ).*/m));
  const cache = join(homeOf(settings.hostEnvironment), ".gradle");
  if (!java.offline || isWritable(settings, cache)) return [found];
  const fix = `If the build has any, run its tests once yourself, and set RUN_WRITABLE=${cache}.`;
  return [found, note("Java dependencies", "Commands have neither the network nor Gradle's cache.", fix)];
}

async function checkMaven(build: Build): Promise<DoctorFinding[]> {
  const { project, java, attempt } = build;
  const version = await attempt(mavenCommand(java, project, ["--version"]));
  if (version.exitCode !== 0) return [doesNotRun("Maven", version, SET_UP)];
  const [, jdk = "", feature] = /^Java version: ((?:1\.)?(\d+)[^,\s]*)/m.exec(version.output) ?? [];
  const wanted = WANTED_JAVA.exec(await project.source(project.child("pom.xml")))?.[1];
  const maven =
    Number(wanted) > Number(feature)
      ? fail("Maven", `It runs on Java ${jdk}, and pom.xml asks for ${wanted}.`, "Set JAVA_HOME to such a JDK.")
      : ok("Maven", `${causeIn(version, /(?<=Apache Maven )[\w.-]+/)} on Java ${jdk}`);
  // With the network, Maven fetches what it lacks.
  return java.offline ? [maven, await checkMavenDependencies(build)] : [maven];
}

async function checkMavenDependencies({ project, java, settings, attempt }: Build): Promise<DoctorFinding> {
  const subject = "Java dependencies";
  const { mavenRepository } = java;
  const mvn = (await findProgram("mvn", settings.hostEnvironment)) ?? "mvn";
  const where = mavenRepository === undefined ? "" : ` ${quoted(`-Dmaven.repo.local=${mavenRepository}`)}`;
  const fill = `Run \`${quoted(mvn)}${where} test\` once in ${project.folder.real}, with the network.`;
  const fix =
    mavenRepository === undefined ? `${fill} Then \`baton setup java\` lets commands read what it got.` : fill;

  const resolved = await attempt(mavenCommand(java, project, [...ONLY_RESOLVE, "test"]));
  if (resolved.exitCode !== 0) {
    const cause = causeIn(
      resolved,
      [MISSING_ARTIFACT, FIRST_ERROR].find((pattern) => pattern.test(resolved.output)),
    );
    if (/offline mode/.test(resolved.output)) return fail(subject, cause, fix);
    return note(subject, `The check could not finish: ${cause}`, "Try run_tests, which may write to the project.");
  }
  const surefire = /^\[INFO\] --- (?:maven-)?surefire(?:-plugin)?:([^:]+):test/m.exec(resolved.output)?.[1];
  if (mavenRepository === undefined || surefire === undefined) return ok(subject, "found offline");
  const providers = PROVIDERS.map((name) => join(mavenRepository, "org/apache/maven/surefire", name, surefire));
  if (providers.some((folder) => existsSync(folder))) return ok(subject, `found offline in ${mavenRepository}`);
  return fail(subject, `${mavenRepository} lacks the part of Surefire ${surefire} that runs tests.`, fix);
}
