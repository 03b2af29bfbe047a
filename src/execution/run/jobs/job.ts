import { EventEmitter } from "node:events";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import type { Caller } from "../../../base/caller.js";
import { SECOND } from "../../../base/clock.js";
import { shortId } from "../../../base/ids.js";
import { LIMITS } from "../../../base/limits.js";
import type { Invocation } from "../../../base/process/environment.js";
import { unlessAborted } from "../../../base/waiting.js";
import { count, formatBytes } from "../../../base/wording.js";
import type { ChangeResult } from "../../../files/changes/changes.js";
import type { Confinement, Sandbox } from "../../sandbox/sandbox.js";
import type { TestReport } from "../tests/report.js";
import { OutputLog } from "./output-log.js";

/** Why Baton ended a job. */
export type StopReason = "request" | "time" | "output" | "processes" | "pause" | "revocation" | "state";

export interface JobResult {
  /** Of its last program, or 1 for tests that did not pass. Null when it was stopped. */
  readonly exitCode: number | null;
  readonly stoppedFor?: StopReason;
  readonly change?: ChangeResult;
  readonly tests?: TestReport;
  readonly notes: readonly string[];
  /** What the work threw. It is thrown again to whoever awaits the job. */
  readonly error?: Error;
}

export interface StepOptions extends Omit<Confinement, "signal"> {
  readonly input?: string;
  /** Watchers and dev servers exit when their standard input closes. */
  readonly keepInputOpen?: boolean;
  /** Takes over standard input and output, for a program that speaks a protocol there. Only stderr is logged. */
  readonly takeStdio?: (input: Writable, output: Readable) => void;
  /** Called once the program has started. */
  readonly onStart?: () => void;
}

export interface StepResult {
  readonly exitCode: number;
  /** What this step printed, as far as it is kept. */
  readonly output: () => string;
}

/** Runs one program in the sandbox to its end. It throws when the work that it belongs to is stopped. */
export type Execute = (invocation: Invocation, step?: StepOptions) => Promise<StepResult>;

export interface WaitOptions {
  readonly seconds: number;
  readonly signal: AbortSignal;
  /** Ends the wait once this text has been printed at or after `from`. */
  readonly until?: { readonly text: string; readonly from: number };
  readonly progress?: (message: string) => void;
}

const POLL_MS = 50;
const PROGRESS_EVERY_MS = SECOND;
/** Room for a text that arrives in two parts, with colours in between. */
const OVERLAP_BYTES = 4_096;

/** One or more programs that run in turn for one caller, with one log of their output. It outlives its call. */
export class Job {
  readonly id = shortId("process");
  readonly output = new OutputLog();
  private readonly began = performance.now();
  private readonly controller = new AbortController();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private finished: { readonly result: JobResult; readonly at: number } | undefined;
  private stoppedFor: StopReason | undefined;
  private exitCode: number | null = null;
  private readonly deadline: NodeJS.Timeout;
  readonly ended = new Promise<JobResult>((resolve) => this.events.once("end", resolve));

  constructor(
    readonly title: string,
    readonly caller: Caller,
    private readonly timeoutSeconds: number,
    private readonly sandbox: Sandbox,
  ) {
    this.deadline = setTimeout(() => this.stop("time"), timeoutSeconds * SECOND);
  }

  /** Undefined while it runs. */
  get result(): JobResult | undefined {
    return this.finished?.result;
  }

  get seconds(): number {
    return Math.round(((this.finished?.at ?? performance.now()) - this.began) / 100) / 10;
  }

  readonly execute: Execute = async ({ program: name, args, environment }, options = {}) => {
    const { input, keepInputOpen, takeStdio, onStart, ...step } = options;
    const { signal } = this.controller;
    const from = this.output.size;
    const program = await this.sandbox.start(name, args, {
      network: "shared",
      oneOutput: takeStdio === undefined,
      ...step,
      environment: { ...step.environment, ...environment },
      signal,
    });
    const { stdin, stdout, stderr } = program.child;
    for (const stream of takeStdio ? [stderr] : [stdout, stderr]) {
      stream.on("data", (chunk: Buffer) => {
        this.output.append(chunk);
        if (this.output.size > LIMITS.commandOutputBytes) this.stop("output");
      });
    }
    if (takeStdio) takeStdio(stdin, stdout);
    else if (input !== undefined || !keepInputOpen) stdin.end(input);
    onStart?.();
    const exit = await program.exited;
    if (program.overran()) this.stop("processes");
    signal.throwIfAborted();
    const exitCode = exit.exitCode ?? 128 + constants.signals[exit.signal ?? "SIGKILL"];
    this.exitCode = exitCode;
    return { exitCode, output: () => this.output.textFrom(from) };
  };

  stop(reason: StopReason): void {
    this.stoppedFor ??= reason;
    this.controller.abort();
  }

  explainStop(reason: StopReason): string {
    switch (reason) {
      case "request":
        return "It was stopped on request.";
      case "time":
        return `It was stopped at its time limit of ${count(this.timeoutSeconds, "second")}.`;
      case "output":
        return `It was stopped for printing more than ${formatBytes(LIMITS.commandOutputBytes)}.`;
      case "processes":
        return "It was stopped for starting more processes than the owner's RUN_MAX_PROCESSES allows.";
      case "pause":
        return "It was stopped because the owner paused the workspace. Tell the user, and start it again once they resume.";
      case "revocation":
        return "It was stopped because the credential that started it was revoked, or ran out.";
      case "state":
        return "It was stopped because Baton's state folder went away, so that it could be neither recorded nor revoked.";
    }
  }

  /** Runs `work`, and then `afterwards` whether or not `work` succeeded. It never rejects. */
  async perform(
    work: (execute: Execute) => Promise<TestReport | undefined>,
    afterwards: () => Promise<Pick<JobResult, "change" | "notes">>,
  ): Promise<void> {
    const outcome = await work(this.execute).then(
      // The last program of a test run may only gather coverage, or be a build that is told to ignore failures.
      (tests) => ({ exitCode: tests === undefined ? this.exitCode : Number(!tests.ok), tests }),
      (error: Error) => ({ exitCode: null, ...(this.stoppedFor ? { stoppedFor: this.stoppedFor } : { error }) }),
    );
    clearTimeout(this.deadline);
    const result = { ...outcome, ...(await afterwards()) };
    this.finished = { result, at: performance.now() };
    this.events.emit("end", result);
  }

  /** Waits for the end, and throws what the work threw. An abort stops the job, and then throws too. */
  async finish(signal: AbortSignal): Promise<JobResult> {
    await unlessAborted(this.ended, signal).catch(() => this.stop("request"));
    const result = await this.ended;
    signal.throwIfAborted();
    if (result.error !== undefined) throw result.error;
    return result;
  }

  /** Resolves when the job ends, the text appears, the seconds have passed or the signal aborts. */
  wait({ seconds, signal, until, progress }: WaitOptions): Promise<void> {
    if (this.result !== undefined || signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      let searched = 0;
      const look = (): void => {
        if (until === undefined || searched === this.output.size) return;
        if (this.output.includes(until.text, Math.max(until.from, searched - OVERLAP_BYTES))) finish();
        searched = this.output.size;
      };
      const report = (): void =>
        progress?.(`${Math.round(this.seconds)} s: ${this.output.lastLine() || "no output yet"}`);
      const finish = (): void => {
        timers.forEach(clearTimeout);
        this.events.off("end", finish);
        signal.removeEventListener("abort", finish);
        resolve();
      };
      const timers = [
        setTimeout(finish, seconds * SECOND),
        setInterval(look, POLL_MS),
        setInterval(report, PROGRESS_EVERY_MS),
      ];
      this.events.once("end", finish);
      signal.addEventListener("abort", finish);
      look();
    });
  }
}
