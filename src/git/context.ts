import { createHash, type Hash } from "node:crypto";
import type { Call } from "../base/caller.js";
import { BatonError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { childName } from "../base/paths.js";
import type { Environment } from "../base/process/environment.js";
import { type Completed, runProgram } from "../base/process/run-program.js";
import { startProgram } from "../base/process/start-program.js";
import { formatBytes } from "../base/wording.js";
import type { PathHistory } from "../files/changes/history/path-history.js";
import type { Workspace } from "../files/workspace/workspace.js";
import type { RepositoryLocation } from "./repositories/finder.js";
import type { RepositoryInfo } from "./repositories/info.js";
import { gitFailure } from "./running/failures.js";
import { type Override, overrideEnvironment } from "./running/safeguards.js";
import type { TempFolders } from "./running/temp-folders.js";
import type { CommitHook } from "./types.js";

export interface GitOptions {
  readonly input?: string;
  /** An index file to use in place of the repository's. */
  readonly index?: string | undefined;
  readonly overrides?: readonly Override[];
  readonly environment?: Environment;
  readonly maxOutputBytes?: number;
  /** For a step that must not be cut short, even when the caller has left. */
  readonly unstoppable?: boolean;
}

/** What all calls in one workspace share. */
export interface ContextDependencies {
  readonly pathHistory: PathHistory;
  readonly tempFolders: TempFolders;
  readonly commitHooks: CommitHook[];
  /** Tells this workspace's locks from those of another Baton in the same repository. */
  readonly identity: string;
  readonly defaultEncoding: string | undefined;
}

/** A repository as one call sees it. It runs git there, and translates between git's names and the workspace's. */
export class GitContext {
  readonly info: RepositoryInfo;
  /** Further names that refs may use, each for a commit. */
  readonly aliases = new Map<string, string>();

  constructor(
    readonly location: RepositoryLocation,
    /** With the caller's rights. */
    readonly workspace: Workspace,
    readonly call: Call,
    readonly dependencies: ContextDependencies,
  ) {
    this.info = location.info;
  }

  /** Undefined for a file that the workspace does not show. */
  nameOf(gitPath: string): string | undefined {
    const { folder, prefix } = this.location;
    if (!gitPath.startsWith(prefix)) return undefined;
    const name = childName(folder, gitPath.slice(prefix.length));
    const { mounts } = this.workspace;
    const isBehindMount = folder === "." && mounts.mountOf(name) !== mounts.root;
    return isBehindMount ? undefined : name;
  }

  gitPath(name: string): string {
    const { folder, prefix } = this.location;
    if (name === folder) return prefix;
    return prefix + (folder === "." ? name : name.slice(folder.length + 1));
  }

  /** The last arguments of a command that is to see only these files and folders, or by default all that is shown. */
  only(...names: readonly string[]): string[] {
    const paths = (names.length === 0 ? [this.location.folder] : names).map((name) => this.gitPath(name));
    return paths.includes("") ? ["--"] : ["--", ...paths.map((path) => `:(literal)${path}`)];
  }

  /** Starts the hash that git would give an object. Its content is still to be added. */
  objectHash(type: "blob" | "tree", size: number): Hash {
    return createHash(this.info.config.get("extensions.objectformat") ?? "sha1").update(`${type} ${size}\0`);
  }

  get emptyTree(): string {
    return this.objectHash("tree", 0).digest("hex");
  }

  /** Runs git, and leaves the exit code and a cut output to the caller. */
  attempt(args: readonly string[], options: GitOptions = {}): Promise<Completed> {
    const { input, maxOutputBytes = LIMITS.gitListBytes, unstoppable } = options;
    return runProgram(this.info.installation.git, args, {
      cwd: this.info.top,
      environment: this.environment(options),
      signal: unstoppable ? undefined : this.call.signal,
      input,
      maxOutputBytes,
    });
  }

  /** The whole output of a command that has to succeed. */
  async run(args: readonly string[], options: GitOptions = {}): Promise<string> {
    const completed = await this.attempt(args, options);
    if (completed.truncated) {
      throw new BatonError(
        "TOO_LARGE",
        `The answer of git ${args[0]} is longer than ${formatBytes(LIMITS.gitListBytes)}.`,
        "Name a narrower path, or add generated folders to .gitignore.",
      );
    }
    if (completed.exitCode !== 0) throw this.failure(args, completed);
    return completed.stdout.toString();
  }

  /** The fields of an output in which each ends with NUL. */
  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).split("\0").slice(0, -1);
  }

  /** The same as they come. Git is stopped when the caller has had enough. */
  async *stream(args: readonly string[]): AsyncGenerator<string> {
    const { installation, top, environment } = this.info;
    const program = startProgram(installation.git, args, { cwd: top, environment, signal: this.call.signal });
    const { stdin, stdout, stderr: errors } = program.child;
    let stderr = "";
    let rest = "";
    errors.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(0, 4_000)));
    stdin.end();
    try {
      for await (const chunk of stdout.setEncoding("utf8") as AsyncIterable<string>) {
        const [first, ...later] = chunk.split("\0");
        const fields = [rest + first, ...later];
        rest = fields.pop() ?? "";
        yield* fields;
      }
      const exit = await program.exited;
      this.call.signal.throwIfAborted();
      if (exit.exitCode !== 0) throw this.failure(args, { ...exit, stderr });
    } finally {
      await program.stop();
    }
  }

  failure(args: readonly string[], outcome: Pick<Completed, "stderr" | "exitCode">): BatonError {
    return gitFailure(args[0] ?? "", outcome, [this.workspace.root, this.info.top]);
  }

  private environment({ index, overrides, environment }: GitOptions): Environment {
    return {
      ...this.info.environment,
      ...(index !== undefined && { GIT_INDEX_FILE: index }),
      ...(overrides && overrideEnvironment([...this.info.safeguards.overrides, ...overrides])),
      ...environment,
    };
  }
}
