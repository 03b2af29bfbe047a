import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Call } from "../../../base/caller.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import { buildJavaProgram, type JavaParts, type JavaProgram } from "../../run/java-program.js";
import { javaArguments, type Launch } from "../../run/tests/java/console-launcher.js";
import type { Project } from "../../run/tests/project.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import {
  type AttachRequest,
  type Debuggee,
  type Debugger,
  type LaunchRequest,
  type Listener,
  showAddress,
  type Target,
} from "../debugger.js";
import { Bridge, type BridgeSettings, type RunningBridge } from "./bridge.js";
import { compilerForAttached, compilerForLaunched } from "./compiler.js";
import { Jvm } from "./jvm.js";
import { NOTHING } from "./messages.js";
import { findSources, Sources } from "./sources.js";
import { chooseMain, findTargets } from "./targets.js";

export class JavaDebugger implements Debugger {
  private readonly bridge: Bridge;

  constructor(
    private readonly parts: JavaParts & { readonly sandbox: Sandbox },
    settings: BridgeSettings,
  ) {
    this.bridge = new Bridge(parts, settings);
  }

  async targets(call: Call, path: CheckedPath): Promise<Target[]> {
    return findTargets(await this.sourcesAt(call, path));
  }

  /** The bridge starts the program itself, so the two share one sandbox and need no network beyond it. */
  async launch(call: Call, request: LaunchRequest, listener: Listener): Promise<Debuggee> {
    const main = request.test ? undefined : chooseMain(await this.targets(call, request.path), request.main);
    const builtAt = Date.now();
    const program = await buildJavaProgram(this.parts, call, request.path);
    try {
      const launch = await launchOf(program, main, request);
      const { cwd, readable, writable } = program.confinement;
      const bridge = await this.bridge.start(call, {
        title: `debugging of ${main?.name ?? request.test}`,
        // Swaps are compiled among the program's classes and read from there, so it must not write to them.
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
      return new Jvm({ ...bridge, ended, overlay, compiler, sources: new Sources(program.project) });
    } catch (error) {
      await program.remove();
      throw error;
    }
  }

  async attach(call: Call, { address, path }: AttachRequest, listener: Listener): Promise<Debuggee> {
    const root = await this.parts.workspace.as(call.caller.principal).resolve(".", "read");
    const sources = new Sources(await this.sourcesAt(call, path ?? root));
    const bridge = await this.bridge.start(call, {
      title: `debugging of ${showAddress(address)}`,
      confinement: { cwd: root, network: "host", readOnlyWorkspace: true },
      listener,
    });
    await orStop(bridge, () => bridge.channel.ask("attach", { ...address }, NOTHING));
    return new Jvm({ ...bridge, sources, compiler: compilerForAttached(this.parts, path) });
  }

  private sourcesAt({ caller, signal }: Call, path: CheckedPath): Promise<Project> {
    return findSources({ ...this.parts, workspace: this.parts.workspace.as(caller.principal) }, path, signal);
  }
}

async function launchOf(program: JavaProgram, main: Target | undefined, request: LaunchRequest): Promise<Launch> {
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
