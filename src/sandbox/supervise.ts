import { readdir, readFile, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Program } from "../process/start-program.js";
import type { ConfinedProgram } from "./sandbox.js";

const COUNT_EVERY_MS = 250;
const GRACE_MS = 2_000;

/** The host's number for the first process in a sandbox. It leads the process group, and its end ends all the others. */
async function firstProcess({ child: { pid } }: Program): Promise<number | undefined> {
  const children = await readFile(`/proc/${pid}/task/${pid}/children`, "utf8").catch(() => "");
  return Number.parseInt(children, 10) || undefined;
}

async function countProcesses(program: Program): Promise<number> {
  const table = `/proc/${await firstProcess(program)}/root/proc`;
  try {
    // Until bubblewrap has changed its root, this path leads to the host's own table.
    if ((await stat(table)).dev === (await stat("/proc")).dev) return 0;
    return (await readdir(table)).filter((name) => /^\d/.test(name)).length;
  } catch {
    return 0;
  }
}

/** Gives a running bubblewrap a gentle stop, and a cap on processes that also binds root, as the kernel's does not. */
export function supervise(program: Program, maxProcesses: number, signal?: AbortSignal): ConfinedProgram {
  let overran = false;
  const counter = setInterval(() => {
    void countProcesses(program).then((processes) => {
      if (processes <= maxProcesses) return;
      overran = true;
      program.child.kill("SIGKILL");
    });
  }, COUNT_EVERY_MS);

  const onAbort = (): void => void stop();
  signal?.addEventListener("abort", onAbort, { once: true });
  const ended = program.exited
    .catch(() => {})
    .then(() => {
      clearInterval(counter);
      signal?.removeEventListener("abort", onAbort);
    });

  /** A signal to bubblewrap itself would kill the program at once, with no chance to tidy up. */
  async function stop(graceMs = GRACE_MS): Promise<void> {
    const { exitCode, signalCode } = program.child;
    const leader = exitCode === null && signalCode === null ? await firstProcess(program) : undefined;
    if (leader !== undefined && askToEnd(leader))
      await Promise.race([ended, sleep(graceMs, undefined, { ref: false })]);
    await program.stop(graceMs);
  }

  return { child: program.child, exited: program.exited, stop, overran: () => overran };
}

function askToEnd(group: number): boolean {
  try {
    return process.kill(-group, "SIGTERM");
  } catch {
    return false;
  }
}
