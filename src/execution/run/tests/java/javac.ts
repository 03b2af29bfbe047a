import { writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { BatonError } from "../../../../base/errors.js";
import { shortId } from "../../../../base/ids.js";
import type { Environment } from "../../../../base/process/environment.js";
import { readJUnitXml, type TestCase } from "../junit-xml.js";
import { compileError, readScratch, type RunContext, runnerError } from "../runner.js";
import { type JavaBuild, type JavaSettings, quoted } from "./build.js";
import { demandLauncher, javaArguments, launcherJars, ownJars, testLaunch } from "./console-launcher.js";
import type { JavaTest } from "./select.js";

const ENGINE_REPORTS = ["TEST-junit-jupiter.xml", "TEST-junit-vintage.xml"];
/** These programs end within seconds, too soon for the optimising compiler to pay. */
export const QUICK_START = "-XX:TieredStopAtLevel=1";

interface JavacOptions {
  /** The version of Java to compile for, such as 8. By default the JDK's own. */
  readonly release?: number;
  /** Chooses the JDK, by its PATH. */
  readonly environment?: Environment;
}

/** Compiles source files, by their workspace names, into a new folder within the scratch folder, and returns that. */
export async function compileSources(
  context: RunContext,
  files: readonly string[],
  classpath: readonly string[],
  { release, environment }: JavacOptions = {},
): Promise<string> {
  const { project, scratch } = context;
  const classes = join(scratch, shortId("classes"));
  const list = `${classes}.txt`;
  // "wx" refuses to write through a link that an earlier program left.
  await writeFile(list, files.map((file) => quoted(project.absolute(file))).join("\n"), { flag: "wx" });
  const options = [`-J${QUICK_START}`, "-g", "-parameters", "-encoding", "UTF-8", "-implicit:none", "-d", classes];
  const level = release === undefined ? [] : ["-source", `${release}`, "-target", `${release}`, "-Xlint:-options"];
  const args = [...options, ...level, "-cp", [classes, ...classpath].join(delimiter), `@${list}`];
  const step = await context.execute({ program: "javac", args, environment });
  if (step.exitCode === 0) return classes;
  throw /\berror: /.test(step.output()) ? compileError(step.output(), project) : runnerError(step, project);
}

/** Whether a test case ran only because the launcher had to run its whole class to reach the requested method. */
function isOtherMethod({ suite, name }: TestCase, { className, method }: JavaTest): boolean {
  return method !== undefined && `${suite}$`.startsWith(`${className}$`) && name.split(/[([]/, 1)[0] !== method;
}

/** For a project with no build file: all its sources in one go, and JUnit's console launcher. */
export function javacBuild(settings: JavaSettings): JavaBuild {
  async function compile(context: RunContext): Promise<string[]> {
    const { project } = context;
    const sources = project.files.filter((path) => path.endsWith(".java") && !path.endsWith("module-info.java"));
    if (sources.length === 0) throw new BatonError("NOT_FOUND", "There are no Java sources.", "Name another path.");
    const jars = [
      ...(await launcherJars(project, settings)),
      ...(await ownJars(project)),
      ...(settings.libraries ?? []),
    ];
    const resources = ["src/test/resources", "src/main/resources"].map((name) => join(project.folder.real, name));
    return [await compileSources(context, sources, jars), ...resources, ...new Set(jars)];
  }

  return {
    name: "junit",
    compile,
    async test(context, tests, environment) {
      const launcher = await demandLauncher(context.project, settings);
      const classpath = await compile(context);
      const args = [...javaArguments(testLaunch(launcher, classpath, tests)), `--reports-dir=${context.scratch}`];
      const step = await context.execute({ program: "java", args, environment });
      const reports = await Promise.all(
        ENGINE_REPORTS.map(async (name) => readJUnitXml(await readScratch(context, name))),
      );
      const cases = reports.flat().filter((one) => !tests?.some((test) => isOtherMethod(one, test)));
      // The launcher's exit code also counts the failures of methods that were not asked for.
      const isExcused = step.exitCode === 1 && cases.length < reports.flat().length;
      return { cases, step: isExcused ? { ...step, exitCode: 0 } : step, classFolders: classpath.slice(0, 1) };
    },
  };
}
