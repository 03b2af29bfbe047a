import { readdir, readFile, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Program } from "../../base/process/start-program.js";
import { endsWithin } from "../../base/waiting.js";
import type { ConfinedProgram } from "./sandbox.js";

const COUNT_EVERY_MS = 250;
const GRACE_MS = 2_000;
const POLL_MS = 20;
const LONGEST_SETUP_MS = 5_000;

/** The host pid of a sandbox's init process. It leads the process group, and its exit kills all the others. */
async function firstProcess({ child: { pid } }: Program): Promise<number | undefined> {
  const children = await readFile(`/proc/${pid}/task/${pid}/children`, "utf8").catch(() => "");
  return Number(children.trim().split(" ").at(-1)) || undefined;
}

async function countProcesses(program: Program): Promise<number> {
  const table = `/proc/${await firstProcess(program)}/root/proc`;
  try {
    // Until bubblewrap has changed its root, this path leads to the host's own /proc.
    if ((await stat(table)).dev === (await stat("/proc")).dev) return 0;
    return (await readdir(table)).filter((name) => /^\d/.test(name)).length;
  } catch {
    return 0;
  }
}

/** Adds to a running bubblewrap a graceful stop, and a cap on processes that binds root too, unlike `ulimit -u`. */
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

  /**
   * Signals go to the processes inside. One to bubblewrap itself would kill them with no chance to tidy up, or, while it
   * is still setting up, leave them running with no parent.
   */
  async function stop(graceMs = GRACE_MS): Promise<void> {
    const isAlive = (): boolean => program.child.exitCode === null && program.child.signalCode === null;
    const signalInside = async (name: NodeJS.Signals): Promise<boolean> =>
      isAlive() && signalGroup(await firstProcess(program), name);
    const setupDeadline = performance.now() + LONGEST_SETUP_MS;
    while (isAlive() && !(await signalInside("SIGTERM")) && performance.now() < setupDeadline) await sleep(POLL_MS);
    await endsWithin(ended, graceMs);
    await signalInside("SIGKILL");
    await program.stop(graceMs);
  }

  return { child: program.child, exited: program.exited, stop, overran: () => overran };
}

function signalGroup(leader: number | undefined, name: NodeJS.Signals): boolean {
  try {
    return leader !== undefined && process.kill(-leader, name);
  } catch {
    return false;
  }
}
