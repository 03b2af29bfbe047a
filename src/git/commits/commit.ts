import { join } from "node:path";
import { signatureOf } from "../../base/caller.js";
import type { Exclusive } from "../../files/changes/changes.js";
import type { Checkout } from "../checkout.js";
import { copyIndex, setEntries } from "../content/index-files.js";
import { type Difference, rawDifferences } from "../diffs/raw.js";
import { hookNotes, signingNotes } from "../skipped.js";
import { checkSettled, readStatus } from "../status.js";
import type { CommitRequest, Committed, FileStatus, StatusEntry } from "../types.js";
import { withIndex } from "./index-lock.js";
import { composeMessage } from "./message.js";
import { selectFiles } from "./selection.js";

const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

/** Commits with plumbing, on a draft of the index, so that a failure at any step leaves the repository as it was. */
export async function commit(checkout: Checkout, request: CommitRequest, held: Exclusive): Promise<Committed> {
  const message = composeMessage(request);
  const status = request.status ?? (await readStatus(checkout));
  checkSettled(status, "commit");
  const { chosen, leftOut, notes } = await selectFiles(checkout, status.entries, request);
  const { branch, commit: parent } = status;
  const nothing: Committed = { commit: null, head: parent, branch, files: [], leftOut, notes };
  if (chosen.length === 0 && !request.allowEmpty) return nothing;

  const annotations = request.runHooks === false ? [] : await askHooks(checkout, message, chosen);

  return withIndex(checkout, held, async (draft) => {
    await stage(checkout, draft.file, chosen);
    const { tree, files } = await writeTree(checkout, draft.file, parent, chosen);
    if (files.length === 0 && !request.allowEmpty) return nothing;

    const made = await makeCommit(checkout, tree, parent === null ? [] : [parent], message);
    await draft.aimAt(made);
    const reason = `commit: ${message.split("\n", 1)[0]}`;
    await checkout.run(["update-ref", "-m", reason, "HEAD", made, parent ?? ""], { unstoppable: true });

    const detached =
      branch === null ? ["HEAD is detached, so the commit is on no branch. git_branch can create one."] : [];
    const skipped = [...(await hookNotes(checkout, HOOKS)), ...signingNotes(checkout)];
    return {
      ...nothing,
      commit: made,
      head: made,
      files,
      notes: [...notes, ...annotations, ...skipped, ...detached],
    };
  });
}

async function askHooks(checkout: Checkout, message: string, chosen: readonly StatusEntry[]): Promise<string[]> {
  const files = chosen.map(({ path, status }) => ({ path, status }));
  const notes: string[] = [];
  for (const hook of checkout.surroundings.commitHooks) {
    notes.push(...(await hook({ call: checkout.call, message, files })));
  }
  return notes;
}

/** Brings the index up to the disk for these files. Removals go first, as a folder may have taken a file's place. */
async function stage(checkout: Checkout, index: string, chosen: readonly StatusEntry[]): Promise<void> {
  const update = async (options: readonly string[], isGone: boolean): Promise<void> => {
    const entries = chosen.filter(({ unstaged, status }) => unstaged && (status === "deleted") === isGone);
    const input = entries.map(({ path }) => `${checkout.gitPath(path)}\0`).join("");
    if (input !== "") await checkout.run(["update-index", ...options, "-z", "--stdin"], { index, input });
  };
  await update(["--force-remove"], true);
  // Reading never writes the index, so this is where files that were only touched stop being hashed by every status.
  await update(["-q", "--ignore-submodules", "--unmerged", "--refresh", "--add", "--remove"], false);
}

/** The parent's tree with the chosen files as the index has them, and without whatever else is staged. */
async function writeTree(
  checkout: Checkout,
  index: string,
  parent: string | null,
  chosen: readonly StatusEntry[],
): Promise<{ tree: string; files: FileStatus[] }> {
  const paths = new Set(chosen.map(({ path }) => checkout.gitPath(path)));
  const staged = await rawDifferences(checkout, ["--cached", "--no-renames", parent ?? checkout.emptyTree, "--"], {
    index,
  });
  const isChosen = ({ path }: Difference): boolean => paths.has(path);
  const files = staged.filter(isChosen).map(({ path, status }) => ({ path: checkout.nameOf(path) ?? path, status }));
  const others = staged.filter((difference) => !isChosen(difference));
  const write = async (file: string): Promise<string> => (await checkout.run(["write-tree"], { index: file })).trim();
  if (others.length === 0) return { tree: await write(index), files };

  return checkout.surroundings.scratch.use(async (folder) => {
    const narrowed = join(folder, "index");
    await copyIndex(index, narrowed);
    await setEntries(
      checkout,
      narrowed,
      others.map(({ path, before }) => [path, before]),
    );
    return { tree: await write(narrowed), files };
  });
}

/** Writes a commit that no ref points to yet. The agent is its author, and the user, if git knows one, its committer. */
export async function makeCommit(
  checkout: Checkout,
  tree: string,
  parents: readonly string[],
  message: string,
): Promise<string> {
  const { caller } = checkout.call;
  const { config } = checkout.site;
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
  return (await checkout.run(args, { input: message, environment })).trim();
}
