import { mkdir } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";
import type { Call } from "../../../base/caller.js";
import type { Environment } from "../../../base/process/environment.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import { programHomeOf, jdkVersionOf } from "../../code/languages/java/installation.js";
import { buildJavaProgram, type JavaParts, type JavaProgram } from "../../run/java-program.js";
import type { CodeProject } from "../../run/tests/code-project.js";
import { javaArguments, type JavaLaunch } from "../../run/tests/java/console-launcher.js";
import { isAgentWritable, trustedPath } from "../../sandbox/environment.js";
import type { SandboxParts } from "../../sandbox/sandbox.js";
import {
  type AttachRequest,
  type Debuggee,
  type Debugger,
  type DebugListener,
  type LaunchRequest,
  type LaunchTarget,
  showAddress,
} from "../debugger.js";
import { type BridgeParts, type RunningBridge, startBridge } from "./bridge.js";
import { compilerForAttached, compilerForLaunched } from "./compiler.js";
import { Jvm } from "./jvm.js";
import { NOTHING } from "./messages.js";
import { findSources, SourceNames } from "./sources.js";
import { chooseMain, findTargets } from "./targets.js";

export class JavaDebugger implements Debugger {
  constructor(private readonly parts: JavaParts & BridgeParts) {}

  async targets(call: Call, path: CheckedPath): Promise<LaunchTarget[]> {
    return findTargets(await this.sourcesAt(call, path));
  }

  /** The bridge starts the program itself, so the two share one sandbox and need no network beyond it. */
  async launch(call: Call, request: LaunchRequest, listener: DebugListener): Promise<Debuggee> {
    const main = request.test ? undefined : chooseMain(await this.targets(call, request.path), request.main);
    const builtAt = Date.now();
    const program = await buildJavaProgram(this.parts, call, request.path);
    try {
      const launch = await launchOf(program, main, request);
      const { cwd, readable, writable } = program.confinement;
      const bridge = await startBridge(this.parts, call, {
        title: `debugging of ${main?.name ?? request.test}`,
        // Swaps are compiled among the program's classes and read from there, so the program must not write to them.
        confinement: { cwd, readable: [...readable, ...writable] },
        listener,
      });
      const overlay = join(bridge.scratch, "overlay");
      await orStop(bridge, async () => {
        await mkdir(overlay);
        const argument = javaArguments({ ...launch, classpath: [overlay, ...launch.classpath] });
        await bridge.channel.ask("launch", { argument }, NOTHING);
      });
      const compiler = compilerForLaunched(this.parts, program, builtAt);
      const ended = bridge.ended.then(() => program.remove());
      return new Jvm({ ...bridge, ended, overlay, compiler, sources: new SourceNames(program.project) });
    } catch (error) {
      await program.remove();
      throw error;
    }
  }

  async attach(call: Call, { address, path }: AttachRequest, listener: DebugListener): Promise<Debuggee> {
    const root = await this.parts.workspace.as(call.caller.principal).resolve(".", "read");
    const sources = new SourceNames(await this.sourcesAt(call, path ?? root));
    const bridge = await startBridge(this.parts, call, {
      title: `debugging of ${showAddress(address)}`,
      confinement: { cwd: root, network: "host", readOnlyWorkspace: true },
      listener,
    });
    await orStop(bridge, () => bridge.channel.ask("attach", { ...address }, NOTHING));
    return new Jvm({ ...bridge, sources, compiler: compilerForAttached(this.parts, path) });
  }

  private sourcesAt({ caller, signal }: Call, path: CheckedPath): Promise<CodeProject> {
    return findSources({ ...this.parts, workspace: this.parts.workspace.as(caller.principal) }, path, signal);
  }
}

async function launchOf(
  program: JavaProgram,
  main: LaunchTarget | undefined,
  request: LaunchRequest,
): Promise<JavaLaunch> {
  if (main !== undefined) return { classpath: program.classpath, mainClass: main.name, args: request.args };
  const launch = await program.testLaunch({ name: request.test });
  // Without this, a run of no tests would exit as one that passed.
  return { ...launch, args: [...launch.args, "--fail-if-no-tests", "--details-theme=ascii"] };
}

async function orStop({ job, ended }: RunningBridge, connect: () => Promise<void>): Promise<void> {
  try {
    await connect();
  } catch (error) {
    job.stop("request");
    await ended;
    throw error;
  }
}

/**
 * The PATH for the debugger's `java` and `javac`. Maven and Gradle compile with JAVA_HOME, and an older JDK could neither
 * run those classes nor compile against them, so the newer of the two comes first.
 */
export async function jdkEnvironment(parts: SandboxParts): Promise<Environment> {
  const trusted = trustedPath(parts);
  const { JAVA_HOME = "" } = parts.settings.hostEnvironment;
  const programs = join(JAVA_HOME, "bin");
  if (!isAbsolute(programs) || isAgentWritable(parts, programs)) return trusted;
  const onPath = await programHomeOf("java", trusted);
  const versionOnPath = onPath === undefined ? undefined : await jdkVersionOf(onPath);
  const isNewer = ((await jdkVersionOf(JAVA_HOME)) ?? 0) > (versionOnPath ?? 0);
  if (!isNewer) return trusted;
  return {
    // A project that holds one of these folders may be added at any time.
    get PATH() {
      return isAgentWritable(parts, programs) ? trusted.PATH : `${programs}${delimiter}${trusted.PATH}`;
    },
  };
}
