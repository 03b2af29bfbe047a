import type { Checks } from "../execution/checks/checks.js";
import type { Lender } from "../execution/checks/lender.js";
import type { LanguageServers } from "../execution/code/servers/servers.js";
import type { DebugSessions } from "../execution/debug/sessions.js";
import type { Commands } from "../execution/run/commands.js";
import type { Jobs } from "../execution/run/jobs/jobs.js";
import type { TestParts } from "../execution/run/tests/test-runs.js";
import type { Changes } from "../files/changes/changes.js";
import type { Edits } from "../files/edits/edits.js";
import type { Reader } from "../files/reading/reader.js";
import type { Search } from "../files/search/search.js";
import type { Presence } from "../files/workspace/presence.js";
import type { Workspace } from "../files/workspace/workspace.js";
import type { Git } from "../git/git.js";

/** The services that run programs in a working copy. Each is present only while its toolset is on. */
export interface Execution {
  readonly jobs?: Jobs;
  readonly commands?: Commands;
  /** The same commands, where a task's own check may run. */
  readonly taskChecks?: Commands;
  readonly tests?: TestParts;
  readonly languageServers?: LanguageServers;
  readonly debugSessions?: DebugSessions;
}

/** One folder of a project's files, with its own journal, lock and programs. */
export interface WorkingCopy {
  /** With the owner's rights. */
  readonly workspace: Workspace;
  readonly presence: Presence;
  readonly reader: Reader;
  readonly search: Search;
  readonly changes: Changes;
  readonly edits: Edits;
  readonly git: Git;
  readonly execution: Execution;
  /** What the operator should be told at every start. */
  readonly warnings: readonly string[];
  close(): Promise<void>;
}

export function runsCommand({ execution }: WorkingCopy): boolean {
  return execution.jobs?.all().some(({ result }) => result === undefined) ?? false;
}

/** Whether closing it would end a language server, which is slow to start again, or a debug session. */
export function hasServers({ execution: { languageServers, debugSessions } }: WorkingCopy): boolean {
  return Boolean(languageServers?.all.some(({ running }) => running) || debugSessions?.isInUse);
}

/** Whether it has such a server, or the output of a command. */
export function isWarm(copy: WorkingCopy): boolean {
  return hasServers(copy) || Boolean(copy.execution.jobs?.all().length);
}

/** What only the project's own folder has, for its landings and worktrees. Each loads on first use. */
export interface CheckServices {
  readonly checks: () => Promise<Checks>;
  readonly lender: () => Promise<Lender>;
}
