import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BatonError } from "../../base/errors.js";
import type { Environment } from "../../base/process/environment.js";
import type { Program } from "../../base/process/start-program.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import type { Matcher } from "../../files/workspace/globs.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { Listings } from "./listings.js";

export interface SandboxSettings {
  /** Where the sandbox may keep a few files of its own. */
  readonly folder: string;
  /** Whether programs may use the host's network. */
  readonly network: boolean;
  /** Host folders that every program may read or write, besides the system's and the workspace. */
  readonly readable: readonly string[];
  readonly writable: readonly string[];
  /** Host files and folders that stay hidden even within a readable or writable folder. */
  readonly hidden: readonly string[];
  /** Gives what belongs to other projects just now. Of that, even the names are hidden. */
  readonly neighbours?: (() => readonly string[]) | undefined;
  /** The globs of PROTECTED_PATHS. */
  readonly protectedPaths: readonly string[];
  /** Names of the server's variables that programs get. */
  readonly passedVariables: readonly string[];
  /** The local repository that every Maven is told to use. It is shown read-only. */
  readonly mavenRepository?: string;
  readonly maxProcesses: number;
  readonly hostEnvironment: Environment;
}

export interface SandboxParts {
  readonly workspace: Workspace;
  readonly settings: SandboxSettings;
}

/** A folder that a program gets in place of the root. A sandbox that confines shows it at the root's own path. */
export interface RootStandIn {
  readonly folder: string;
  /** Host folders to show within it, each under a workspace name. What the program writes to them is thrown away. */
  readonly overlays: readonly { readonly name: string; readonly source: string }[];
  /** The secret files that the operator lets the program read. */
  readonly isOpen: Matcher;
  /** Kept from one program to the next, to shorten the search for the files to cover. */
  readonly listings: Listings;
}

export interface Confinement {
  readonly standIn?: RootStandIn;
  /** The root by default. */
  readonly cwd?: CheckedPath;
  /** Added to the few variables that every program gets. Never take names or values from a caller. */
  readonly environment?: Environment;
  /** More host files or folders, outside the workspace, to show at their own paths. Missing ones are skipped. */
  readonly readable?: readonly string[];
  readonly writable?: readonly string[];
  readonly readOnlyWorkspace?: boolean;
  /**
   * `private`, the default, is a loopback of the program's own. `shared` is one loopback for all that ask for it, so
   * that a test reaches a dev server. `host` is the real network, which all get when the operator allows it.
   */
  readonly network?: "private" | "shared" | "host";
  /** Merges standard error into standard output through a real pipe. Not every sandbox can, so read both streams. */
  readonly oneOutput?: boolean;
  /** Stops the program when it aborts. */
  readonly signal?: AbortSignal;
}

export interface ConfinedProgram extends Program {
  /** Whether it was killed for starting too many processes. */
  readonly overran: () => boolean;
}

/** Runs untrusted programs. Files have the same absolute paths inside as outside. */
export interface Sandbox {
  /** False when the operator switched the sandbox off. */
  readonly confines: boolean;
  /** Why no program can run here, or undefined when they can. */
  obstacle(): Promise<string | undefined>;
  /** Whether a stand-in for the root may have overlays. */
  canOverlay(): Promise<boolean>;
  /**
   * Starts a program, with no shell, or throws UNAVAILABLE. When it ends, so does all that it started. It has no time
   * limit: pass a signal or call `stop`.
   */
  start(command: string, args: readonly string[], confinement?: Confinement): Promise<ConfinedProgram>;
  /** Stops every program. */
  close(): Promise<void>;
}

export function noSandbox(reason: string): BatonError {
  return new BatonError(
    "UNAVAILABLE",
    `Nothing can be run: ${reason}.`,
    "Ask the owner to set up bubblewrap, or to set RUN_SANDBOX=off if Baton already runs in a container of its own.",
  );
}

/** Throws UNAVAILABLE, with the reason, where no program can run. */
export async function demandSandbox(sandbox: Sandbox): Promise<void> {
  const obstacle = await sandbox.obstacle();
  if (obstacle !== undefined) throw noSandbox(obstacle);
}

export interface ScratchFolder {
  readonly folder: string;
  remove(): Promise<void>;
}

/** A new host folder to pass as `writable`. A program can leave links in it, so never follow one there. */
export async function makeScratch(): Promise<ScratchFolder> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "baton-scratch-")));
  // A program may have taken away the right to delete. What is left then stays in the system's temporary folder.
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true }).catch(() => {});
  return { folder, remove };
}
