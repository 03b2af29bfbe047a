import { StringDecoder } from "node:string_decoder";
import { BatonError } from "../../base/errors.js";
import { lazyImport } from "../../base/lazy.js";
import { LIMITS } from "../../base/limits.js";
import type { Environment } from "../../base/process/environment.js";
import { type Completed, runProgram } from "../../base/process/run-program.js";
import { type Program, startProgram } from "../../base/process/start-program.js";
import { Semaphore } from "../../base/semaphore.js";
import { formatBytes } from "../../base/wording.js";
import { gitFailure } from "./failures.js";
import { type Override, overrideEnvironment } from "./safeguards.js";
import type { GitProcessOptions, GitResult } from "./simple-git.js";

/** How git is started in one folder. */
export interface GitSetup {
  /** The full path of git. */
  readonly program: string;
  readonly cwd: string;
  readonly environment: Environment;
  readonly overrides: readonly Override[];
  /** As in `GitOptions`, for every command. */
  readonly ownProcessGroup?: boolean;
}

export interface GitOptions {
  readonly input?: string;
  /** An index file to use in place of the repository's. */
  readonly index?: string | undefined;
  readonly overrides?: readonly Override[];
  readonly environment?: Environment;
  readonly maxOutputBytes?: number;
  /** For a command whose descendants must be stopped with it, or that must not be interrupted and run again. */
  readonly ownProcessGroup?: boolean;
  readonly usesNetwork?: boolean;
}

/** The fields of an output in which each ends with NUL. */
export const fieldsOf = (output: string): string[] => output.split("\0").slice(0, -1);

/** Loaded on first use, so that start-up does not wait for it. */
const loadSimpleGit = lazyImport(() => import("./simple-git.js"));
const localCommands = new Semaphore(LIMITS.gitCommandsAtOnce);
/** These wait apart, so that a remote which hangs holds up nothing else. */
const networkCommands = new Semaphore(LIMITS.gitCommandsAtOnce);

/**
 * The one place that starts git. Commands go through simple-git, except for three things that it cannot do: stream output
 * without also keeping all of it, return bytes that are not UTF-8, and give git a process group of its own.
 */
export class GitRunner {
  /** @param hostPaths Folders that an error message must not reveal. */
  constructor(
    private readonly setup: GitSetup,
    private readonly signal?: AbortSignal,
    private readonly hostPaths: readonly string[] = [setup.cwd],
  ) {}

  /** Runs git, and leaves the exit code and a cut output to the caller. */
  async attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    if (!this.setup.ownProcessGroup && !options.ownProcessGroup) {
      const { runSimpleGit } = await loadSimpleGit();
      const run = (): Promise<GitResult> => runSimpleGit(this.setup.program, args, this.processOptions(options));
      const result = await localCommands.run(run, this.signal);
      // Ctrl-C in the server's terminal kills this git too. Calls in flight get to finish, so it runs again, out of reach.
      if (result.exitCode !== null || result.truncated) return result;
    }
    const completed = await this.attemptBytes(args, options);
    return { ...completed, stdout: completed.stdout.toString() };
  }

  /** The same for output that holds the content of files, in any encoding. */
  attemptBytes(args: readonly string[], options: GitOptions = {}): Promise<Completed> {
    // A git that writes must not go on behind the back of the recovery after a crash.
    const tethered = this.setup.ownProcessGroup || options.ownProcessGroup;
    const run = (): Promise<Completed> =>
      runProgram(this.setup.program, args, { ...this.processOptions(options), tethered });
    return (options.usesNetwork ? networkCommands : localCommands).run(run, this.signal);
  }

  /** The whole result of a command that has to succeed. */
  async succeed(args: readonly string[], options?: GitOptions): Promise<GitResult> {
    const result = await this.attempt(args, options);
    if (result.truncated) {
      throw new BatonError(
        "TOO_LARGE",
        `The answer of git ${args[0]} is longer than ${formatBytes(LIMITS.gitListBytes)}.`,
        "Name a narrower path, or add generated folders to .gitignore.",
      );
    }
    if (result.exitCode !== 0) throw this.failure(args, result);
    return result;
  }

  /** Its output. */
  async run(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.succeed(args, options)).stdout;
  }

  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return fieldsOf(await this.run(args, options));
  }

  /** The same fields as they arrive. */
  async *stream(args: readonly string[]): AsyncGenerator<string> {
    const decoder = new StringDecoder();
    let rest = "";
    for await (const chunk of this.chunks(args)) {
      const [first, ...later] = decoder.write(chunk).split("\0");
      const fields = [rest + first, ...later];
      rest = fields.pop() ?? "";
      yield* fields;
    }
  }

  /** The output as it arrives. Git is stopped when the caller stops reading, and the caller runs no other git meanwhile. */
  async *chunks(args: readonly string[]): AsyncGenerator<Buffer> {
    const release = await localCommands.acquire(this.signal);
    let program: Program | undefined;
    try {
      program = startProgram(this.setup.program, args, this.processOptions({}));
      const { stdin, stdout, stderr: errors } = program.child;
      let stderr = "";
      errors.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(0, 4_000)));
      stdin.end();
      yield* stdout as AsyncIterable<Buffer>;
      const exit = await program.exited;
      this.signal?.throwIfAborted();
      if (exit.exitCode !== 0) throw this.failure(args, { ...exit, stderr });
    } finally {
      await program?.stop();
      release();
    }
  }

  failure(args: readonly string[], result: Pick<GitResult, "stderr" | "exitCode">): BatonError {
    return gitFailure(args[0] ?? "", result, this.hostPaths);
  }

  private processOptions(options: GitOptions): GitProcessOptions {
    const { input, index, overrides = [], maxOutputBytes = LIMITS.gitListBytes } = options;
    const environment = {
      ...this.setup.environment,
      ...(index !== undefined && { GIT_INDEX_FILE: index }),
      ...overrideEnvironment([...this.setup.overrides, ...overrides]),
      ...options.environment,
    };
    return { cwd: this.setup.cwd, environment, input, maxOutputBytes, signal: this.signal };
  }
}
