import { join } from "node:path";
import { signatureOf } from "../../base/caller.js";
import type { Exclusive } from "../../files/changes/changes.js";
import { copyIndex, setEntries } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import { type Difference, rawDifferences } from "../diffs/raw.js";
import { headOf } from "../history/refs.js";
import { hookNotes, signingNotes } from "../skipped.js";
import { checkNothingInProgress, readStatus } from "../status.js";
import type { CommitRequest, Committed, RawStatus, StatusEntry } from "../types.js";
import { withIndex } from "./index-lock.js";
import { largeFileNotes } from "./large-files.js";
import { composeMessage } from "./message.js";
import { selectFiles } from "./selection.js";
import { checkMatches } from "./trees.js";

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
    const { tree, differences } = await writeTree(git, draft.file, parent, chosen);
    const files = differences.map(({ path, status }) => ({ path: git.nameOf(path) ?? path, status }));
    await checkMatches(git, tree, request.expected);
    if (files.length === 0 && !request.allowEmpty) return nothing;

    const large = await largeFileNotes(git, differences);
    const made = await makeCommit(git, tree, parent === null ? [] : [parent], message);
    await draft.expectHead(made);
    const reason = `commit: ${message.split("\n", 1)[0]}`;
    const unstoppable = git.unstoppable();
    await unstoppable.run(["update-ref", "-m", reason, "HEAD", made, parent ?? ""]).catch(async (error: unknown) => {
      // Git may be killed just after it has done the work.
      if ((await headOf(unstoppable)) !== made) throw error;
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
    const index = join(folder, "index");
    await copyIndex(join(git.info.gitDir, "index"), index);
    await stage(git, index, chosen);
    const { tree } = await writeTree(git, index, status.commit, chosen);
    return makeCommit(git, tree, status.commit === null ? [] : [status.commit], "Draft\n");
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
    const input = entries.map(({ path }) => `${git.gitPath(path)}\0`).join("");
    if (input === "") return;
    // Hashing can take long, and nothing of a cancelled commit may still write the draft once the lock is released.
    await git.run(["update-index", ...options, "-z", "--stdin"], { index, input, ownProcessGroup: true });
  };
  await update(["--force-remove"], true);
  await update([...addOptions, "--add", "--remove"], false);
}

/** The parent's tree with the chosen files as the index has them, and without whatever else is staged. */
async function writeTree(
  git: GitContext,
  index: string,
  parent: string | null,
  chosen: readonly StatusEntry[],
): Promise<{ tree: string; differences: Difference[] }> {
  const paths = new Set(chosen.map(({ path }) => git.gitPath(path)));
  const staged = await rawDifferences(git, ["--cached", "--no-renames", parent ?? git.emptyTree, "--"], {
    index,
  });
  const isChosen = ({ path }: Difference): boolean => paths.has(path);
  const differences = staged.filter(isChosen);
  const others = staged.filter((difference) => !isChosen(difference));
  const write = async (file: string): Promise<string> => (await git.run(["write-tree"], { index: file })).trim();
  if (others.length === 0) return { tree: await write(index), differences };

  return git.dependencies.tempFolders.use(async (folder) => {
    const narrowed = join(folder, "index");
    await copyIndex(index, narrowed);
    await setEntries(
      git,
      narrowed,
      others.map(({ path, before }) => [path, before]),
    );
    return { tree: await write(narrowed), differences };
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
  return (await git.run(args, { input: message, environment })).trim();
}
