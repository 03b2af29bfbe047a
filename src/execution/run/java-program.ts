import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import type { Environment } from "../../base/process/environment.js";
import type { Search } from "../../files/search/search.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import { type Confinement, makeScratch } from "../sandbox/sandbox.js";
import type { Jobs } from "./jobs/jobs.js";
import type { CodeProject } from "./tests/code-project.js";
import { withFallback } from "./tests/fallback.js";
import { findCodeProject } from "./tests/find-project.js";
import { type JavaBuild, javaReadable, type JavaSettings } from "./tests/java/build.js";
import { demandLauncher, type JavaLaunch, testLaunch } from "./tests/java/console-launcher.js";
import { javaBuilds, withJavaPaths } from "./tests/java/java-runner.js";
import { compileSources, javacBuild } from "./tests/java/javac.js";
import { selectJavaTests } from "./tests/java/select.js";
import { contextFor, type RunContext, type TestFilter } from "./tests/runner.js";

export interface JavaParts {
  readonly workspace: Workspace;
  readonly search: Search;
  readonly jobs: Jobs;
  readonly java: JavaSettings;
  /** With the PATH of the JDK that will run the program. */
  readonly jdk: Environment;
}

/** A compiled Java project, for whoever starts its JVM themselves, as the debugger does. */
export interface JavaProgram {
  readonly project: CodeProject;
  /** Host paths of the project's classes, those of its tests, and their libraries. */
  readonly classpath: readonly string[];
  /** The folder and the host paths that its JVM needs in the sandbox. */
  readonly confinement: Required<Pick<Confinement, "cwd" | "readable" | "writable">>;
  /** How to run tests in one JVM. `javaArguments` makes a command line of it. */
  testLaunch(selection: TestFilter): Promise<JavaLaunch>;
  /** Compiles these files as they are now, and returns a new host folder that holds only their classes. */
  recompile(call: Call, files: readonly string[], release?: number): Promise<string>;
  /** Removes the classes that were compiled outside the workspace. */
  remove(): Promise<void>;
}

/** Builds the Java project at a path, as `run_tests` would. A compile error is CHECK_FAILED. */
export async function buildJavaProgram(parts: JavaParts, call: Call, path: CheckedPath): Promise<JavaProgram> {
  const { search, jobs, java } = parts;
  const workspace = parts.workspace.as(call.caller.principal);
  const builds = javaBuilds(java);
  const found = await findCodeProject(
    { workspace, search, java },
    call,
    path,
    builds.map(({ name }) => name),
  );
  const { project, runner } = found;
  const buildNamed = (wanted: string): JavaBuild => builds.find(({ name }) => name === wanted) ?? javacBuild(java);
  const scratch = await makeScratch();

  /** Runs a build step as a job, so that it is bounded, and what a build writes into the workspace is recorded. */
  async function asJob<T>(during: Call, work: (context: RunContext) => Promise<T>): Promise<T> {
    const results: T[] = [];
    const job = await jobs.start(during, {
      title: `build of ${project.folder.relative} with ${runner}`,
      cwd: project.folder,
      timeoutSeconds: LIMITS.commandSeconds,
      work: async (execute) =>
        void results.push(await work(withJavaPaths(contextFor(project, scratch.folder, execute), java))),
    });
    const { stoppedFor } = await job.finish(during.signal);
    if (stoppedFor === undefined) return results[0] as T;
    const message = `The build did not finish. ${job.explainStop(stoppedFor)}`;
    throw new BatonError("CHECK_FAILED", message, "Try it with run_tests.");
  }

  try {
    const classpath = await asJob(call, (context) =>
      withFallback(found, (chosen) => buildNamed(chosen).compile(context)),
    );
    return {
      project,
      classpath,
      confinement: { cwd: project.folder, readable: javaReadable(java), writable: [scratch.folder] },
      testLaunch: async (selection) =>
        testLaunch(await demandLauncher(project, java), classpath, await selectJavaTests(project, selection)),
      recompile: (during, files, release) =>
        asJob(during, (context) => compileSources(context, files, classpath, { release, environment: parts.jdk })),
      remove: () => scratch.remove(),
    };
  } catch (error) {
    await scratch.remove();
    throw error;
  }
}
