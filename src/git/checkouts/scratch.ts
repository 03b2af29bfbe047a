import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { mkdir, rename, rm, symlink, writeFile } from "node:fs/promises";
import { basename, join, posix, resolve } from "node:path";
import { removeGently } from "../../base/host-files.js";
import { shortId } from "../../base/ids.js";
import { allFinished } from "../../base/waiting.js";
import { copyIndex } from "../content/index-files.js";
import { ignoredEntries } from "../content/unseen.js";
import type { GitContext } from "../context.js";
import { wasDenied } from "../running/failures.js";
import type { GitRunner } from "../running/runner.js";
import { ONE_THREAD, type Override } from "../running/safeguards.js";

const WHOLE: readonly Override[] = [
  ["core.sparseCheckout", "false"],
  ["core.splitIndex", "false"],
  ["core.ignoreStat", "false"],
];

/** A process trusts only its own mark, since after a power cut the files may not be as they were left. */
const PROCESS = randomUUID();
const markFor = (kept: readonly string[]): string => JSON.stringify([PROCESS, ...kept]);

/** Reads and deletes a state file, so that a crash leaves no stale one. Synchronous, so that the slowest git starts first. */
function takeFile(file: string): string | undefined {
  const text = existsSync(file) ? readFileSync(file, "utf8") : undefined;
  rmSync(file, { force: true });
  return text;
}

/**
 * A folder that is brought to one commit after another, at a cost that follows what differs. Programs in it find a
 * linked worktree with a detached HEAD. The repository does not list it, and Baton's own git never reads its `.git`.
 * One process at a time may use it.
 */
export class ScratchCheckout {
  readonly top: string;
  /** The folder in it that stands for the workspace's root. */
  readonly root: string;
  private readonly index: string;
  /** The file that names the commit which is checked out. */
  private readonly lastCommit: string;
  /** While this file exists, the folder holds that commit's files, the folders that the file lists, and nothing else. */
  private readonly cleanMark: string;
  private readonly runner: GitRunner;
  /** What that file said when the checkout was last updated. */
  private mark: string | undefined;

  constructor(
    private readonly git: GitContext,
    private readonly folder: string,
  ) {
    // Some programs take a project's name from its folder.
    this.top = join(folder, "tree", basename(git.info.top));
    this.root = resolve(this.top, git.location.prefix);
    this.index = join(folder, "index");
    this.lastCommit = join(folder, "commit");
    this.cleanMark = join(folder, "clean");
    this.runner = git.elsewhere(this.top, { GIT_INDEX_FILE: this.index }, WHOLE);
  }

  /** Makes the tracked files those of a commit. */
  async checkOut(commit: string): Promise<void> {
    const last = takeFile(this.lastCommit);
    const isUpdated = last && (await this.updateFrom(last, commit));
    if (!isUpdated) {
      await this.remove();
      await this.update(commit);
    }
    await writeFile(this.lastCommit, commit);
  }

  /** As `checkOut`, but from an empty folder. */
  async remake(commit: string): Promise<void> {
    await rm(this.lastCommit, { force: true });
    await this.checkOut(commit);
  }

  /** Removes all other files, but for these folders. */
  async clean(kept: readonly string[]): Promise<void> {
    const isClean = this.mark === markFor(kept);
    this.mark = undefined;
    if (isClean) return;
    const patterns = kept.map((name) => posix.join(this.git.location.prefix, name).replaceAll(/[\\*?[ ]/g, "\\$&"));
    const args = ["clean", "-ffdxq", ...patterns.map((pattern) => `--exclude=/${pattern}/`)];
    const result = await this.runner.succeed(args);
    if (wasDenied(result)) throw this.runner.failure(args, result);
  }

  /** The tracked files that a program has changed. A diff would refresh the index, and so hide some from the next reset. */
  async changed(): Promise<string[]> {
    const paths = await this.runner.fields(["ls-files", "--modified", "-z"]);
    return paths.map((path) => this.git.relativeName(path));
  }

  /** As `changed`, once no program can write here any more. It also cleans, which spares the next use a look at each file. */
  async finish(kept: readonly string[]): Promise<string[]> {
    const isUntouched = await this.isUntouched();
    const changed = isUntouched ? [] : await this.changed();
    const isClean = await this.clean(kept).then(
      () => true,
      () => false,
    );
    if (isClean && isUntouched) await writeFile(this.cleanMark, markFor(kept));
    return changed;
  }

  ignored(): Promise<string[]> {
    return ignoredEntries(this.git, this.runner);
  }

  /** What cannot be deleted, as when a check's container wrote it as root, is moved out of the way. */
  private async remove(): Promise<void> {
    const { signal } = this.git.call;
    signal.throwIfAborted();
    await removeGently(this.folder, signal).catch(() => {
      signal.throwIfAborted();
      return rename(this.folder, shortId(`${this.folder}-undeletable`));
    });
  }

  /** By sizes and times, since git overlooks some changes, as of a mode. It takes one core, as a landing goes on meanwhile. */
  private async isUntouched(): Promise<boolean> {
    const args = ["diff-files", "--name-only", "-z", "--ignore-submodules=dirty"];
    const result = await this.runner.succeed(args, { overrides: ONE_THREAD });
    return result.stdout === "" && !wasDenied(result);
  }

  /** False if the checkout has to be made anew. A crash may have left a lock, and a program anything at all. */
  private updateFrom(last: string, commit: string): Promise<boolean> {
    return allFinished([this.update(commit), this.hasSameAttributes(last, commit)]).then(
      ([isWhole, isSame]) => isWhole && isSame,
      () => false,
    );
  }

  /** False if git had to leave a file as it was. */
  private async update(commit: string): Promise<boolean> {
    this.mark = takeFile(this.cleanMark);
    mkdirSync(this.top, { recursive: true });
    // A reset looks at every file, and a merge only at those that are to change.
    const result = await this.runner.succeed([
      "read-tree",
      this.mark?.includes(PROCESS) ? "-m" : "--reset",
      "-u",
      commit,
    ]);
    await this.link(commit);
    return !wasDenied(result);
  }

  /** Attributes decide how a file is written, and git does not write an unchanged file again when they change. */
  private async hasSameAttributes(last: string, commit: string): Promise<boolean> {
    const args = ["diff-tree", "-r", "--quiet", last, commit, "--", ":(top,glob,icase)**/.gitattributes"];
    return last === commit || (await this.git.attempt(args)).exitCode === 0;
  }

  private async link(commit: string): Promise<void> {
    const [gitDir, common, dotGit] = [join(this.folder, "git"), join(this.folder, "common"), join(this.top, ".git")];
    await Promise.all([gitDir, common, dotGit].map((path) => rm(path, { recursive: true, force: true })));
    await mkdir(gitDir);
    await Promise.all([
      // A sandbox shows the checkout at the root's path, so git's own folder needs a second name.
      symlink(this.git.info.commonDir, common, "junction"),
      writeFile(join(gitDir, "commondir"), `${common}\n`),
      writeFile(join(gitDir, "HEAD"), `${commit}\n`),
      copyIndex(this.index, join(gitDir, "index")),
      writeFile(dotGit, `gitdir: ${gitDir}\n`),
    ]);
  }
}
