import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import type { Stage } from "../stage.js";

/** Linux gives CPU time in hundredths of a second, whatever the kernel's own tick. */
const MS_PER_TICK = 10;

interface Stat {
  readonly pid: number;
  readonly parent: number;
  /** With that of its children that have ended. */
  readonly cpuMs: number;
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    // The process has ended since it was listed.
    return "";
  }
}

function statOf(pid: number): Stat {
  const fields = readProc(pid, "stat")
    .replace(/^.*\) /s, "")
    .split(" ")
    .map(Number);
  const ticks = fields.slice(11, 15).reduce((sum, part) => sum + part, 0);
  return { pid, parent: fields[1] ?? 0, cpuMs: ticks * MS_PER_TICK };
}

function megabytes(pid: number, field: "VmRSS" | "VmHWM"): number {
  return Number(new RegExp(String.raw`${field}:\s+(\d+)`).exec(readProc(pid, "status"))?.[1] ?? 0) / 1024;
}

/** A Node program under measurement. */
export class Program {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves to how it ended. */
  readonly ended: Promise<string>;
  /** The end of its standard error. */
  log = "";

  constructor(stage: Stage, args: readonly string[], env: Record<string, string> = {}) {
    const { PATH, HOME } = process.env;
    this.child = spawn(process.execPath, args, { env: { PATH, HOME, ...env } });
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => (this.log = (this.log + text).slice(-4_000)));
    this.ended = once(this.child, "close").then(
      ([code, signal]) => `${args[0]} ended (${code ?? signal}): ${this.log}`,
    );
    stage.defer(() => this.stop());
  }

  private get pid(): number {
    return this.child.pid ?? 0;
  }

  /** Resolves to the port in the first address that it prints. */
  port(): Promise<number> {
    return new Promise((resolve, reject) => {
      let printed = "";
      this.child.stdout.on("data", (chunk: Buffer) => {
        const port = /127\.0\.0\.1:(\d+)/.exec((printed += chunk.toString()))?.[1];
        if (port !== undefined) resolve(Number(port));
      });
      void this.ended.then((how) => reject(new Error(how)));
    });
  }

  children(): Stat[] {
    const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
    return pids.map(statOf).filter(({ parent }) => parent === this.pid);
  }

  /** Its own and its children's. */
  cpuMs(): number {
    return this.children().reduce((sum, { cpuMs }) => sum + cpuMs, statOf(this.pid).cpuMs);
  }

  /** Resident memory of the process itself, which is what pm2 caps. */
  memoryMb(): number {
    return megabytes(this.pid, "VmRSS");
  }

  /** The most that it has been resident, and likewise each child that is still running. */
  peakMb(): number {
    return this.children().reduce((sum, { pid }) => sum + megabytes(pid, "VmHWM"), megabytes(this.pid, "VmHWM"));
  }

  resetPeak(): void {
    writeFileSync(`/proc/${this.pid}/clear_refs`, "5");
  }

  descriptors(): number {
    return readdirSync(`/proc/${this.pid}/fd`).length;
  }

  async stop(): Promise<void> {
    this.child.kill();
    await this.ended;
  }
}

/** For a floor that the benchmark runs itself: the CPU time of its own children that have ended. */
export function ownChildrenCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return statOf(process.pid).cpuMs - (user + system) / 1000;
}
