import { readdir, readFile } from "node:fs/promises";
import type { Readable } from "node:stream";
import { type Program, sendSignal, startProgram } from "../../base/process/start-program.js";
import { IS_WINDOWS } from "../../base/process/windows.js";
import type { Client, Launch, Report } from "./client.js";
import type { RunLog } from "./run-log.js";

/** A longer line is read in pieces. */
const LONGEST_LINE = 4_000_000;

/** A run's client while it works: what it has reported, and whether it has ended. */
export class ClientProcess {
  /** The latest of each kind of report. */
  reported: Report = {};
  /** Counts each piece of output, as a sign of life. */
  outputs = 0;
  /** Its exit code or the signal that ended it. What it started may live on. */
  exit: number | string | undefined;
  private readonly program: Program;

  constructor(client: Client, launch: Launch, cwd: string, log: RunLog) {
    this.program = startProgram(launch.program, launch.args, {
      cwd: launch.cwd ?? cwd,
      environment: launch.environment,
      tethered: true,
    });
    const { child, exited } = this.program;
    child.stdin.end(launch.input);
    child.once("exit", (code, signal) => {
      const obstacle = code === null ? undefined : client.obstacleOf?.(code);
      if (obstacle !== undefined) this.reported = { ...this.reported, obstacle };
      this.exit = code ?? signal ?? 1;
    });
    exited.catch((error: Error) => {
      log.add(error.message);
      this.exit = "a failure to start";
    });
    for (const stream of [child.stdout, child.stderr]) {
      this.readLines(stream, (line) => {
        const report = client.read(line);
        if (report.text !== undefined) log.add(report.text);
        const given = Object.entries(report).filter(([, value]) => value !== undefined);
        this.reported = { ...this.reported, ...Object.fromEntries(given) };
      });
    }
  }

  async stop(): Promise<void> {
    const { pid } = this.program.child;
    await this.program.stop();
    // A client that has ended by itself may have left others in its process group.
    if (pid !== undefined && !IS_WINDOWS) sendSignal(-pid, "SIGKILL");
  }

  private readLines(stream: Readable, onLine: (line: string) => void): void {
    let rest = "";
    stream.setEncoding("utf8").on("data", (text: string) => {
      this.outputs++;
      const lines = text.split("\n");
      lines[0] = rest + lines[0];
      rest = (lines.at(-1)?.length ?? 0) > LONGEST_LINE ? "" : (lines.pop() ?? "");
      for (const line of lines) onLine(line.replace(/\r$/, ""));
    });
    stream.on("close", () => rest === "" || onLine(rest));
  }
}

/** Kills what a run started outside its process group, as a shell tool or a daemon does. Only Linux shows which those are. */
export async function killDescendants(marker: string): Promise<void> {
  if (process.platform !== "linux") return;
  // One may have started another in the meantime.
  for (let round = 0, found = true; found && round < 5; round++) {
    found = false;
    for (const pid of (await readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
      const environment = await readFile(`/proc/${pid}/environ`, "latin1").catch(() => "");
      if (!environment.split("\0").includes(`BATON_RUN=${marker}`)) continue;
      found = true;
      sendSignal(Number(pid), "SIGKILL");
    }
  }
}
