import { join } from "node:path";
import { signatureOf } from "../../base/caller.js";
import { allFinished } from "../../base/waiting.js";
import type { Exclusive } from "../../files/changes/changes.js";
import { copyIndex, setEntries } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import type { Difference } from "../diffs/raw.js";
import { headOf } from "../history/refs.js";
import { hookNotes, signingNotes } from "../skipped.js";
import { checkNothingInProgress, readStatus } from "../status.js";
import type { CommitRequest, Committed, RawStatus, StatusEntry } from "../types.js";
import { withIndex } from "./index-lock.js";
import { largeFileNotes } from "./large-files.js";
import { composeMessage } from "./message.js";
import { selectFiles } from "./selection.js";
import { checkMatches, differencesBetween, noteTreeOf, Outdated } from "./trees.js";

/** Reading never writes the index, so a commit is where files that were only touched stop being hashed by every status. */
const REFRESH = ["-q", "--ignore-submodules", "--unmerged", "--refresh"];
const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

/** Commits with plumbing, on a draft of the index, so that a failure at any step leaves the repository as it was. */
export async function commit(git: GitContext, request: CommitRequest, held: Exclusive): Promise<Committed> {
  const message = composeMessage(request);
  const status = request.status ?? (await readStatus(git));
  checkNothingInProgress(status, "commit");
  const { chosen, leftOut, notes } = request.selection ?? (await selectFiles(git, status.entries, request));
  const { branch, commit: parent } = status;
  const nothing: Committed = { commit: null, head: parent, branch, files: [], leftOut, notes };
  if (chosen.length === 0 && !request.allowEmpty) return nothing;

  const annotations = request.runHooks === false ? [] : await runCommitHooks(git, message, chosen);

  return withIndex(git, held, async (draft) => {
    await stage(git, draft.file, chosen, request.refreshesIndex === false ? [] : REFRESH);
    const { made, differences } = await writeCommit(git, draft.file, parent, chosen, message);
    const files = differences.map(({ path, status }) => ({ path: git.nameOf(path) ?? path, status }));
    await checkMatches(git, made, request.expected);
    if (files.length === 0 && !request.allowEmpty) return nothing;

    const large = await largeFileNotes(git, differences);
    await draft.expectHead(made);
    const reason = `commit: ${message.split("\n", 1)[0]}`;
    const unstoppable = git.unstoppable();
    await unstoppable.run(["update-ref", "-m", reason, "HEAD", made, parent ?? ""]).catch(async (error: unknown) => {
      const head = await headOf(unstoppable);
      // Git may be killed just after it has done the work.
      if (head === made) return;
      throw head !== parent && request.expected !== undefined ? new Outdated() : error;
    });

    const detached =
      branch === null ? ["HEAD is detached, so the commit is on no branch. git_branch can create one."] : [];
    const skipped = [...(await hookNotes(git, HOOKS)), ...signingNotes(git)];
    return {
      ...nothing,
      commit: made,
      head: made,
      files,
      notes: [...notes, ...large, ...annotations, ...skipped, ...detached],
    };
  });
}

/** The commit that these files would make, with no ref to it. */
export function draftCommit(git: GitContext, status: RawStatus, chosen: readonly StatusEntry[]): Promise<string> {
  return git.dependencies.tempFolders.use(async (folder) => {
    checkNothingInProgress(status, "commit");
    const index = join(folder, "index");
    await copyIndex(join(git.info.gitDir, "index"), index);
    await stage(git, index, chosen);
    return (await writeCommit(git, index, status.commit, chosen, "Draft\n")).made;
  });
}

async function runCommitHooks(git: GitContext, message: string, chosen: readonly StatusEntry[]): Promise<string[]> {
  const files = chosen.map(({ path, status }) => ({ path, status }));
  const notes: string[] = [];
  for (const hook of git.dependencies.commitHooks) {
    notes.push(...(await hook({ call: git.call, message, files })));
  }
  return notes;
}

/** Stages these files as they are on disk. Removals go first, as a folder may have taken a file's place. */
async function stage(
  git: GitContext,
  index: string,
  chosen: readonly StatusEntry[],
  addOptions: readonly string[] = [],
): Promise<void> {
  const update = async (options: readonly string[], isGone: boolean): Promise<void> => {
    const entries = chosen.filter(({ unstaged, status }) => unstaged && (status === "deleted") === isGone);
    const input = git.inputOf(entries.map(({ path }) => path));
    if (input === "") return;
    // Hashing can take long, and nothing of a cancelled commit may still write the draft once the lock is released.
    await git.run(["update-index", ...options, "-z", "--stdin"], { index, input, ownProcessGroup: true });
  };
  await update(["--force-remove"], true);
  await update([...addOptions, "--add", "--remove"], false);
}

/** A commit, with no ref to it, of the chosen files as the index has them, and without whatever else is staged. */
async function writeCommit(
  git: GitContext,
  index: string,
  parent: string | null,
  chosen: readonly StatusEntry[],
  message: string,
): Promise<{ made: string; differences: readonly Difference[] }> {
  const treeOf = async (file: string): Promise<string> => (await git.run(["write-tree"], { index: file })).trim();
  const commitOf = (tree: string): Promise<string> => makeCommit(git, tree, parent === null ? [] : [parent], message);
  // Usually nothing else is staged, so the whole index is committed while git finds that out.
  const whole = await treeOf(index);
  const [staged, made] = await allFinished([differencesBetween(git, parent, whole), commitOf(whole)]);
  const paths = new Set(chosen.map(({ path }) => git.gitPath(path)));
  const others = staged.filter(({ path }) => !paths.has(path));
  if (others.length === 0) return { made, differences: staged };

  return git.dependencies.tempFolders.use(async (folder) => {
    const narrowed = join(folder, "index");
    await copyIndex(index, narrowed);
    await setEntries(
      git,
      narrowed,
      others.map(({ path, before }) => [path, before]),
    );
    return { made: await commitOf(await treeOf(narrowed)), differences: staged.filter(({ path }) => paths.has(path)) };
  });
}

/** Writes a commit that no ref points to yet. The agent is its author, and the user, if git knows one, its committer. */
export async function makeCommit(
  git: GitContext,
  tree: string,
  parents: readonly string[],
  message: string,
): Promise<string> {
  const { caller } = git.call;
  const { config } = git.info;
  const name = signatureOf(caller);
  const email = `${caller.principal.name.replaceAll(/[^\p{L}\p{N}._+-]/gu, "-")}@baton.invalid`;
  const ofUser = (field: string): string | undefined => config.get(`committer.${field}`) || config.get(`user.${field}`);
  const environment = {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: ofUser("name") || name,
    GIT_COMMITTER_EMAIL: ofUser("email") || email,
  };
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree];
  const made = (await git.run(args, { input: message, environment })).trim();
  noteTreeOf(made, tree);
  return made;
}
