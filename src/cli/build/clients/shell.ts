// What the clients share in letting a run have a shell: the sandbox that it needs, and the one approved command.
import { lstat, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../../../base/process/environment.js";
import { findProgram } from "../../../base/process/find-program.js";
import { ISOLATION, KERNEL_FOLDERS } from "../../../execution/sandbox/bubblewrap.js";
import { quoted } from "../../terminal.js";
import { query } from "./program.js";

/** Isolates as Baton's own sandbox does, and shows the whole machine read-only. */
export const READ_ONLY_HOST = [...ISOLATION, "--ro-bind", "/", "/", ...KERNEL_FOLDERS];

export const NO_SHELL = "You have no shell here. Baton runs the checks when you finish, and tells you what failed.";

/** Whether a command is only words, which mean the same to a shell and in a client's permission rule. */
export const isPlain = (command: string): boolean => /^[\w./@+-]+( [\w./@+=:,-]*[\w./@+-])*$/.test(command);

/** Undefined unless bubblewrap is installed and the system lets it work. */
export async function findBubblewrap(environment: Environment): Promise<string | undefined> {
  const program = process.platform === "linux" ? await findProgram("bwrap", environment) : undefined;
  const trial = program === undefined ? undefined : await query(program, [...READ_ONLY_HOST, "true"], environment);
  return trial?.exitCode === 0 ? program : undefined;
}

/** Gives the command that runs these words. A client would split a longer command, and approve each part by itself. */
export async function writeCheckScript(scratch: string, words: readonly string[]): Promise<string> {
  const file = join(scratch, "check");
  await writeFile(file, `#!/bin/sh\nexec ${words.map(quoted).join(" ")}\n`, { mode: 0o700 });
  return quoted(file);
}

/**
 * Claude Code's sandbox mounts over names such as .bashrc, and leaves the files that it made for that if it is killed.
 * They are empty and read-only, which no file is that git has checked out.
 */
export async function removeMountPoints(worktree: string): Promise<void> {
  for (const folder of [worktree, join(worktree, ".claude")]) {
    if (!(await lstat(folder).catch(() => undefined))?.isDirectory()) continue;
    for (const name of await readdir(folder)) {
      const found = await lstat(join(folder, name));
      if (found.isFile() && found.size === 0 && (found.mode & 0o222) === 0) await rm(join(folder, name));
    }
  }
}

export const howToCheck = (command: string): string =>
  `To run the project's check, use exactly this command: ${command}`;

export const withNotes = (prompt: string, ...notes: (string | undefined)[]): string =>
  `${[prompt.trimEnd(), ...notes.filter(Boolean)].join("\n\n")}\n`;
