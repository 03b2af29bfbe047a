import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { BatonError } from "../../base/errors.js";
import { lazy } from "../../base/lazy.js";
import { findProgram } from "../../base/process/find-program.js";
import { type Completed, runProgram } from "../../base/process/run-program.js";
import { startProgram } from "../../base/process/start-program.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import { realOrSame } from "../../files/workspace/search-path.js";
import { confinedEnvironment, homeFolders, trustedPath } from "./environment.js";
import { reserveGitFolder } from "./reserve-git-folder.js";
import { hostLayers, inMountOrder, type MountLayer, systemLayers, withAbsent, withHidden } from "./host-view.js";
import {
  type ConfinedProgram,
  type Confinement,
  noSandbox,
  type Sandbox,
  type SandboxParts,
  type SandboxSettings,
} from "./sandbox.js";
import { SharedLoopback } from "./shared-loopback.js";
import { supervise } from "./supervise.js";
import { findToolchains } from "./toolchains.js";
import { WorkspaceView } from "./workspace-view.js";

// Root would keep its capabilities inside, and with them could unmount what hides the secret files.
export const ISOLATION = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"];
/** The kernel keeps a mount point from being renamed only within its own namespace, so a program must not leave that. */
const NO_NESTING = "--disable-userns";
export const KERNEL_FOLDERS = ["--proc", "/proc", "--dev", "/dev"];
const SEAL = ["--remount-ro", "/"];
/** A comment in most of the formats that secrets come in, so that a program which loads the file carries on. */
const PLACEHOLDER = "# Baton hides this file from commands.\n";
const BASH = "/bin/bash";
/** The kernel's limit counts threads, of which one runtime has dozens. */
const THREADS_PER_PROCESS = 8;
const CLOSE_INHERITED = "for path in /proc/self/fd/*; do fd=${path##*/}; ((fd > 2)) && exec {fd}>&-; done";

/** What probing this machine found. It is probed once. */
interface Setup {
  readonly bubblewrap: string;
  readonly isolation: readonly string[];
  readonly system: readonly MountLayer[];
  readonly toolchains: readonly string[];
  readonly loopback: SharedLoopback;
  readonly placeholder: string;
  readonly canOverlay: () => Promise<boolean>;
}

/** The sandbox on Linux. It probes the machine on first use. */
export class Bubblewrap implements Sandbox {
  readonly confines = true;
  private readonly running = new Set<ConfinedProgram>();
  private setup: Promise<Setup | string> | undefined;
  private closed = false;

  constructor(private readonly parts: SandboxParts) {}

  async obstacle(): Promise<string | undefined> {
    const setup = await (this.setup ??= prepare(this.parts));
    return typeof setup === "string" ? setup : undefined;
  }

  async canOverlay(): Promise<boolean> {
    const setup = await (this.setup ??= prepare(this.parts));
    return typeof setup !== "string" && setup.canOverlay();
  }

  async start(command: string, args: readonly string[], confinement: Confinement = {}): Promise<ConfinedProgram> {
    const setup = await (this.setup ??= prepare(this.parts));
    if (typeof setup === "string") throw noSandbox(setup);
    const { workspace } = this.parts;
    const settings = this.settingsFor(confinement);
    const readOnly = confinement.readOnlyWorkspace === true || workspace.mounts.root.readOnly;
    const release = readOnly ? () => {} : reserveGitFolder(confinement.standIn?.folder ?? workspace.root);
    const view = new WorkspaceView(workspace, setup.placeholder, settings.protectedPaths, confinement.standIn);
    try {
      await view.build(readOnly);
      const [launcher = "", ...launcherArgs] = await this.commandLine(setup, view, confinement);
      confinement.signal?.throwIfAborted();
      if (this.closed) throw new BatonError("UNAVAILABLE", "The server is stopping.", "Try again when it is back.");
      const started = startProgram(
        launcher,
        [...launcherArgs, "--", ...withinLimits(settings.maxProcesses), command, ...args],
        {
          environment: { ...confinedEnvironment(settings), ...confinement.environment },
          descriptors: view.descriptors,
        },
      );
      const program = supervise(started, settings.maxProcesses, confinement.signal);
      const forget = (): void => {
        this.running.delete(program);
        release();
      };
      this.running.add(program);
      program.exited.then(forget, forget);
      return program;
    } catch (error) {
      release();
      throw error;
    } finally {
      // Not awaited: the caller must listen to the output before the program ends, or Node discards it.
      void view.close();
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.running].map((program) => program.stop()));
    const setup = await this.setup;
    if (typeof setup === "object") await setup.loopback.close();
  }

  /** A program that is given the network in order to download could not save to a read-only Maven repository. */
  private settingsFor({ network }: Confinement): SandboxSettings {
    const { settings } = this.parts;
    const { mavenRepository, readable } = settings;
    if (mavenRepository === undefined || network === "host") return { ...settings, mavenRepository: undefined };
    return { ...settings, readable: [...readable, mavenRepository] };
  }

  private async commandLine(setup: Setup, view: WorkspaceView, confinement: Confinement): Promise<string[]> {
    const { workspace } = this.parts;
    const settings = this.settingsFor(confinement);
    const { readable = [], writable = [], cwd } = confinement;
    const network = settings.network ? "host" : confinement.network;
    const joinCommand = network === "shared" ? await setup.loopback.joinCommand() : undefined;
    const neighbours = settings.neighbours?.().map(realOrSame) ?? [];
    const isForeign = (path: string): boolean => neighbours.some((other) => segmentsBelow(other, realOrSame(path)));
    const outside = {
      homes: homeFolders(settings),
      readable: [...setup.toolchains, ...settings.readable].filter((path) => !isForeign(path)).concat(readable),
      writable: [...settings.writable, ...writable],
    };
    const shown = [...(await hostLayers(setup.system, outside, workspace.mounts)), ...view.layers];
    const covered = await withHidden(settings.hidden, shown, setup.placeholder);
    const layers = await withAbsent(neighbours, covered, setup.placeholder);
    return [
      ...(confinement.oneOutput ? throughOnePipe() : []),
      ...(joinCommand ?? []),
      setup.bubblewrap,
      ...setup.isolation,
      ...(network === "host" || joinCommand !== undefined ? ["--share-net"] : []),
      ...KERNEL_FOLDERS,
      ...inMountOrder(layers).flatMap((layer) => layer.args),
      ...layers.flatMap((layer) => layer.seal ?? []),
      ...SEAL,
      "--chdir",
      cwd?.real ?? workspace.root,
    ];
  }
}

/** Tries bubblewrap out. Where it does not work, the result is the reason. */
async function prepare(parts: SandboxParts): Promise<Setup | string> {
  if (process.platform !== "linux") return "the sandbox needs Linux, or WSL 2 on Windows";
  const environment = trustedPath(parts);
  const bubblewrap = await findProgram("bwrap", environment);
  if (bubblewrap === undefined) return "bubblewrap is not installed";
  const help = await runProgram(bubblewrap, ["--help"], { environment });
  if (!help.stdout.includes("--bind-fd")) return "this bubblewrap is too old to have --bind-fd, which came with 0.10";
  const tryOut = async (
    isolation: readonly string[],
    ...mounts: string[]
  ): Promise<Completed & Pick<Setup, "isolation">> => {
    const args = [...isolation, "--ro-bind", "/", "/", ...KERNEL_FOLDERS, ...mounts, "true"];
    return { ...(await runProgram(bubblewrap, args, { environment })), isolation };
  };
  const strict = await tryOut([...ISOLATION, NO_NESTING]);
  // An older bubblewrap lacks the option, and some containers refuse it.
  const trial = strict.exitCode === 0 ? strict : await tryOut(ISOLATION);
  if (trial.exitCode !== 0) return `bubblewrap does not work here (${trial.stderr.trim().split("\n", 1)[0]})`;

  const { hostEnvironment, folder } = parts.settings;
  const { root } = parts.workspace;
  const placeholder = join(folder, "hidden");
  await mkdir(folder, { recursive: true });
  await writeFile(placeholder, PLACEHOLDER).catch((error: unknown) => {
    // On a full disk the file stays empty, and hides just as well.
    if (!existsSync(placeholder)) throw error;
  });
  return {
    bubblewrap,
    isolation: trial.isolation,
    system: await systemLayers(),
    toolchains: await findToolchains(hostEnvironment),
    loopback: new SharedLoopback(bubblewrap, environment),
    placeholder,
    // Overlays came with bubblewrap 0.11, and not every kernel or disk allows them.
    canOverlay: lazy(
      async () => (await tryOut(trial.isolation, "--overlay-src", root, "--tmp-overlay", root)).exitCode === 0,
    ),
  };
}

/** A command prefix that runs a script and then execs the rest of the command. Empty where there is no bash. */
function bashPrelude(script: string, redirection = ""): string[] {
  return existsSync(BASH) ? [BASH, "--norc", "-c", `${script} exec -- "$@" ${redirection}`, "sandbox"] : [];
}

/** Goes before bubblewrap. Node's own pipes are sockets, which a program cannot open as /dev/stdout or /dev/stderr. */
function throughOnePipe(): string[] {
  return bashPrelude("", "> >(exec /bin/cat) 2>&1");
}

/**
 * Goes before the program, inside the sandbox. It sets resource limits, unless they are lower already, and closes
 * the descriptors that the server inherited, since one for a folder leads out of any sandbox.
 */
function withinLimits(maxProcesses: number): string[] {
  return bashPrelude(`ulimit -c 0 -u ${maxProcesses * THREADS_PER_PROCESS} 2>/dev/null; ${CLOSE_INHERITED};`);
}
