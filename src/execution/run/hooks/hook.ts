import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { cutToLength } from "../../../base/budget.js";
import { SECOND } from "../../../base/clock.js";
import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import type { Environment } from "../../../base/process/environment.js";
import { count } from "../../../base/wording.js";
import { approachesFor, type Matcher, matcherFor } from "../../../files/workspace/globs.js";
import type { Workspace } from "../../../files/workspace/workspace.js";
import { isAgentWritable } from "../../sandbox/environment.js";
import type { Sandbox, SandboxParts, SandboxSettings } from "../../sandbox/sandbox.js";
import { withWorkspaceNames } from "../host-paths.js";
import { inShell } from "../shell.js";

const WORD = /"([^"]*)"|'([^']*)'|([^\s;&|<>"']+)/g;
const HOME_FOLDER = /^(~|\$HOME|\$\{HOME\})(?=\/)/;

export interface HookSetting {
  readonly name?: string;
  readonly command: string;
  readonly glob?: readonly string[];
  readonly timeoutSeconds: number;
  readonly sandbox: boolean;
}

export interface HookParts {
  readonly workspace: Workspace;
  readonly settings: SandboxSettings;
  readonly sandbox: Sandbox;
  /** For the hooks that the operator took out of the sandbox. */
  readonly unconfined: Sandbox;
}

export type HookResult =
  | { readonly ok: true; readonly output: Buffer }
  /** `problem` follows the hook's name in a sentence. `answered` is false for a crash, a kill or a failed start. */
  | { readonly ok: false; readonly problem: string; readonly answered: boolean };

export interface HookRun {
  readonly input: string;
  /** Workspace names of files that are on disk, which the command gets as `"$@"`. */
  readonly files?: readonly string[];
  readonly environment?: Environment;
  readonly mayWrite?: boolean;
  readonly signal?: AbortSignal;
}

const GLOB_OPTIONS = { anyDepth: true, ignoreCase: true };
const MESSAGE_CHARACTERS = 2_000;
const STOP_GRACE_MS = 200;
/** Shells keep the codes from here up for a program that is missing, cannot run, or was killed. */
const FIRST_CRASH_CODE = 126;

/** One of the operator's hooks. In the sandbox it sees the workspace read-only, unless a run says otherwise. */
export class Hook {
  /** What replies call the hook. They never show its command, which may hold a credential. */
  readonly name: string;
  /** Whether its command names the files, as in `prettier --write "$@"`. */
  readonly takesFiles: boolean;
  private readonly matches: Matcher;
  private readonly mayHold: Matcher;

  constructor(
    private readonly setting: HookSetting,
    fallbackName: string,
    private readonly parts: HookParts,
  ) {
    const { name = fallbackName, glob = ["."] } = setting;
    this.name = name;
    this.takesFiles = /\$\{?[@*]/.test(setting.command);
    this.matches = matcherFor(glob, GLOB_OPTIONS);
    this.mayHold = approachesFor(glob, GLOB_OPTIONS);
  }

  /** A folder that moves stands for all that it holds, so it concerns every hook that might match a file in it. */
  concerns(path: string, isFolder = false): boolean {
    return this.matches(path) || (isFolder && this.mayHold(path));
  }

  /** Throws only when `signal` aborts. */
  async run(run: HookRun): Promise<HookResult> {
    try {
      return await this.attempt(run);
    } catch (error) {
      run.signal?.throwIfAborted();
      if (!(error instanceof BatonError)) throw error;
      return { ok: false, problem: `could not start. ${error.message}`, answered: false };
    }
  }

  /** The hook's output without colours and host paths, cut to fit a reply. */
  messageFrom(output: Buffer): string {
    const text = stripVTControlCharacters(output.subarray(0, 4 * MESSAGE_CHARACTERS).toString());
    const whole = withWorkspaceNames(text, this.parts.workspace).trim();
    return whole.length > MESSAGE_CHARACTERS ? `${cutToLength(whole, MESSAGE_CHARACTERS)} [cut]` : whole;
  }

  private async attempt({ input, files = [], environment, mayWrite, signal }: HookRun): Promise<HookResult> {
    const { command, timeoutSeconds, sandbox: isConfined } = this.setting;
    // With ./ in front, no name can pass for an option.
    const shell = inShell(command, this.takesFiles ? files.map((path) => `./${path}`) : []);
    const program = await (isConfined ? this.parts.sandbox : this.parts.unconfined).start(shell.program, shell.args, {
      environment: { ...environment, ...shell.environment },
      readable: ownScriptsOf(command, this.parts),
      readOnlyWorkspace: !mayWrite,
      signal,
    });
    let problem: string | undefined;
    const stop = (reason: string): void => {
      if (problem === undefined) void program.stop(STOP_GRACE_MS);
      problem ??= reason;
    };
    const deadline = setTimeout(
      () => stop(`did not end within ${count(timeoutSeconds, "second")}.`),
      timeoutSeconds * SECOND,
    );
    const printed = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    let size = 0;
    for (const stream of ["stdout", "stderr"] as const) {
      program.child[stream].on("data", (chunk: Buffer) => {
        if ((size += chunk.length) > LIMITS.editableBytes) stop("printed too much.");
        else printed[stream].push(chunk);
      });
    }
    program.child.stdin.end(input);
    const { exitCode } = await program.exited.finally(() => clearTimeout(deadline));
    signal?.throwIfAborted();

    if (problem !== undefined) return { ok: false, problem, answered: false };
    if (exitCode === 0) return { ok: true, output: Buffer.concat(printed.stdout) };
    const said = this.messageFrom(Buffer.concat([...printed.stderr, ...printed.stdout]));
    const answered = exitCode !== null && exitCode < FIRST_CRASH_CODE;
    const how = exitCode === null ? "was killed" : `${answered ? "exited" : "crashed"} with code ${exitCode}`;
    return { ok: false, problem: said === "" ? `${how}.` : `${how}: ${said}`, answered };
  }
}

/**
 * The host files that a hook's command starts with, as in `~/hooks/check` or `node /opt/hooks/format.js`. A hook belongs
 * outside the workspace, where the sandbox would not otherwise find it.
 */
function ownScriptsOf(command: string, parts: SandboxParts): string[] {
  const { HOME = "~" } = parts.settings.hostEnvironment;
  return [...command.matchAll(WORD)]
    .map(([, doubleQuoted, quoted, bare]) => doubleQuoted ?? quoted ?? bare ?? "")
    .filter((word) => !word.startsWith("-"))
    .slice(0, 2)
    .map((word) => word.replace(HOME_FOLDER, () => HOME))
    .filter((path) => isAbsolute(path) && isFile(path) && !isAgentWritable(parts, path));
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
