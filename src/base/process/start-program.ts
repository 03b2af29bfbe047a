import { type ChildProcessWithoutNullStreams, execFile, spawn, spawnSync } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import type { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import { BatonError } from "../errors.js";
import { systemCode } from "../system-errors.js";
import type { Environment, Invocation } from "./environment.js";
import { behindGate, ensureWatchdog, tether } from "./tether.js";
import { COMMAND_PROMPT, IS_WINDOWS, onWindows, systemProgram } from "./windows.js";

export interface ProgramOptions {
  readonly cwd?: string;
  /** The child's whole environment. Nothing is inherited. */
  readonly environment: Environment;
  /** Open files that the child gets as descriptors 3, 4 and so on. Not for a tethered one. */
  readonly descriptors?: readonly number[];
  /** Stops the program when it aborts. */
  readonly signal?: AbortSignal;
  /** Ends the program even when the server is killed, for one that could do harm with nobody to watch it. */
  readonly tethered?: boolean;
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

const DEFAULT_GRACE_MS = 2_000;

const running = new Set<number>();
const TASKKILL = systemProgram("taskkill.exe");
const treeOf = (pid: number): string[] => ["/pid", String(pid), "/t", "/f"];

process.once("exit", () => {
  for (const pid of running) {
    if (IS_WINDOWS) spawnSync(TASKKILL, treeOf(pid), { windowsHide: true });
    else signalTree(pid, "SIGKILL");
  }
});

function signalTree(pid: number, signal: NodeJS.Signals): void {
  if (!IS_WINDOWS) return sendSignal(-pid, signal);
  execFile(TASKKILL, treeOf(pid), { windowsHide: true }, (error) => {
    // Where taskkill fails, as when a policy forbids it, the program itself must still end.
    if (error !== null && running.has(pid)) sendSignal(pid, signal);
  });
}

export function sendSignal(target: number, signal: NodeJS.Signals): void {
  try {
    process.kill(target, signal);
  } catch {
    // It has already ended.
  }
}

const SHORTAGES = ["EMFILE", "ENFILE", "EAGAIN", "ENOMEM"];

/** @param code Such as `ENOENT`. */
export function failedToStart(command: string, code = "an error", cause?: unknown): BatonError {
  const failure = (reason: string, suggestion: string, retryable = false): BatonError =>
    new BatonError("UNAVAILABLE", `Cannot start ${basename(command)}: ${reason}.`, suggestion, { cause, retryable });
  if (SHORTAGES.includes(code))
    return failure("the server has run out of open files, processes or memory", "Try again in a moment.", true);
  const reason = code === "ENOENT" ? "it is not installed" : `the system reported ${code}`;
  return failure(reason, "Ask the owner to run `baton doctor`, which gives the fix.");
}

// A child that cannot start emits an error, which ends the server if nothing listens yet. When descriptors run out, it
// also has no streams, so whoever started it throws before listening.
subscribe("child_process", (message) => (message as { process: EventEmitter }).process.on("error", () => {}));

function launch(command: string, args: readonly string[], options: ProgramOptions): ChildProcessWithoutNullStreams {
  const { cwd, environment, descriptors = [] } = options;
  // A missing program is left to fail as such, and not as an exit code of the shell.
  const isTethered = options.tethered === true && !IS_WINDOWS && existsSync(command);
  if (isTethered && !ensureWatchdog()) throw failedToStart(command, "EAGAIN");
  const onPosix: Invocation = isTethered ? behindGate(command, args) : { program: command, args };
  const invocation = IS_WINDOWS ? onWindows(command, args) : onPosix;
  const child = spawn(invocation.program, invocation.args, {
    cwd,
    env: { ...invocation.environment, ...environment },
    stdio: ["pipe", "pipe", "pipe", ...(isTethered ? ["pipe" as const] : descriptors)],
    detached: !IS_WINDOWS,
    windowsHide: true,
    windowsVerbatimArguments: invocation.program === COMMAND_PROMPT,
  });
  if (!child.stdout) throw failedToStart(command, "EMFILE");
  if (isTethered && child.pid !== undefined) tether(child, child.pid);
  return child as ChildProcessWithoutNullStreams;
}

/**
 * Starts a program in a process group of its own that ends with the server at the latest. No shell reads its arguments.
 * @param command A full path, as from `findProgram`.
 */
export function startProgram(command: string, args: readonly string[], options: ProgramOptions): Program {
  const { signal } = options;
  if (!isAbsolute(command)) throw new Error(`${command} is not the full path of a program`);
  signal?.throwIfAborted();
  const child = launch(command, args, options);
  const { pid } = child;
  if (pid !== undefined) running.add(pid);
  // A program may end without reading its input. Its exit code reports any failure, so EPIPE is ignored.
  child.stdin.on("error", () => {});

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
