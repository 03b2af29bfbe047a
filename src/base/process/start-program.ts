import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process";
import { basename } from "node:path";
import { BatonError } from "../errors.js";
import { systemCode } from "../system-errors.js";
import type { Environment } from "./environment.js";

export interface ProgramOptions {
  readonly cwd?: string;
  /** The child's whole environment. Nothing is inherited. */
  readonly environment: Environment;
  /** Open files that the child gets as descriptors 3, 4 and so on. */
  readonly descriptors?: readonly number[];
  /** Stops the program when it aborts. */
  readonly signal?: AbortSignal;
}

export interface Exit {
  /** Null when a signal ended the program. */
  readonly exitCode: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface Program {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves once the program has ended and its output is closed. Rejects only when it could not start. */
  readonly exited: Promise<Exit>;
  /** Asks the program and its descendants to end, and kills what is left after the grace time. */
  stop(graceMs?: number): Promise<void>;
}

const IS_WINDOWS = process.platform === "win32";
const DEFAULT_GRACE_MS = 2_000;

const running = new Set<number>();
process.once("exit", () => running.forEach((pid) => signalTree(pid, "SIGKILL")));

function signalTree(pid: number, signal: NodeJS.Signals): void {
  try {
    if (IS_WINDOWS) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
    else process.kill(-pid, signal);
  } catch {
    // The group has already ended.
  }
}

/** @param code Such as `ENOENT`. */
export function failedToStart(command: string, code: string | undefined, cause?: unknown): BatonError {
  const reason = code === "ENOENT" ? "it is not installed" : `the system reported ${code}`;
  return new BatonError(
    "UNAVAILABLE",
    `Cannot start ${basename(command)}: ${reason}.`,
    "Ask the owner to run `baton doctor`, which gives the fix.",
    { cause },
  );
}

/** Starts a program, with no shell, in a process group of its own that ends with the server at the latest. */
export function startProgram(command: string, args: readonly string[], options: ProgramOptions): Program {
  const { cwd, environment, descriptors = [], signal } = options;
  signal?.throwIfAborted();
  const child = spawn(command, args, {
    cwd,
    env: environment,
    stdio: ["pipe", "pipe", "pipe", ...descriptors],
    detached: !IS_WINDOWS,
    windowsHide: true,
  }) as ChildProcessWithoutNullStreams;
  const { pid } = child;
  if (pid !== undefined) running.add(pid);
  // A program may end without reading its input. Its exit code reports any failure, so EPIPE is ignored.
  child.stdin?.on("error", () => {});

  const exited = new Promise<Exit>((resolve, reject) => {
    child.on("error", (error) => reject(failedToStart(command, systemCode(error), error)));
    child.once("close", (exitCode, endedBy) => resolve({ exitCode, signal: endedBy }));
  });
  const onAbort = (): void => void stop();
  signal?.addEventListener("abort", onAbort, { once: true });
  const ended = exited
    .catch(() => {})
    .then(() => {
      if (pid !== undefined) running.delete(pid);
      signal?.removeEventListener("abort", onAbort);
    });

  async function stop(graceMs = DEFAULT_GRACE_MS): Promise<void> {
    if (pid === undefined || !running.has(pid)) return;
    signalTree(pid, "SIGTERM");
    const deadline = setTimeout(() => {
      signalTree(pid, "SIGKILL");
      // Output that nobody reads, or that an escaped descendant holds, would keep the streams open for ever.
      child.stdout.destroy();
      child.stderr.destroy();
    }, graceMs);
    await ended;
    clearTimeout(deadline);
    if (!IS_WINDOWS) signalTree(pid, "SIGKILL");
  }

  return { child, exited, stop };
}

/** Whether a process with this id exists, whoever owns it. */
export function isLiving(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}
