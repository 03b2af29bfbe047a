// Checkpoints and tasks, put in git's terms: commits and lists of files.
import { BatonError } from "../../base/errors.js";
import { listSome } from "../../base/wording.js";
import type { Repository } from "../../git/repository.js";
import type { RepositorySelector, TrailedCommit } from "../../git/types.js";
import { objectionToReadingRecord } from "../path-limits.js";
import type { CallScope } from "../project.js";
import { numberOf, serialId } from "../record/ids.js";
import type { Checkpoint } from "../views.js";
import { messageFrom, oneLine, shortCommit } from "../wording.js";

/** No branch may have such a name, which a ref would read as a checkpoint. */
export const CHECKPOINT_NAME = /^CP-\d+$/;

/** An id at the start of a ref, or of a range's second end. */
const CHECKPOINT_IN_REF = /(?<=^|\.\.)CP-\d{1,9}(?=$|[~^]|\.\.)/gi;

/** Opens a repository in which these refs may name checkpoints. */
export async function openForRefs(
  scope: CallScope,
  where: RepositorySelector,
  ...refs: (string | undefined)[]
): Promise<Repository> {
  const repository = await scope.workingCopy.git.open(scope.call, where);
  for (const name of refs.flatMap((ref) => ref?.match(CHECKPOINT_IN_REF)?.slice(0, 2) ?? [])) {
    const commit = await checkpointCommit(scope, repository, serialId("CP", numberOf(name)));
    if (commit !== undefined) repository.addAlias(name, commit);
  }
  return repository;
}

async function checkpointCommit(
  { project, call }: CallScope,
  repository: Repository,
  id: string,
): Promise<string | undefined> {
  const { rows } = (await project.recordFiles.read()).checkpoints.content;
  const named = rows.filter((row) => row.id === id);
  const here = named.filter(({ repo = "." }) => repo === repository.folder);
  if (here.length < 2)
    return commitOfRow(repository, here[0] ?? named[0] ?? { id, commit: "", repo: repository.folder });

  const commits = await Promise.all(here.map((row) => commitOfRow(repository, row, rows)));
  if (new Set(commits).size === 1) return commits[0];
  const mayRead = objectionToReadingRecord(call.caller.principal) === undefined;
  const choices = here.map(({ author, summary }, position) => {
    const ref = shortCommit(commits[position] ?? "one that is not in git");
    return mayRead ? `${ref} (${oneLine(`${author}: ${summary}`, 100)})` : ref;
  });
  throw new BatonError(
    "INVALID_ARGUMENT",
    `${id} is ambiguous, since clones that were merged each gave that id to a checkpoint: ${listSome(choices, 20)}.`,
    `Give the hash of the one that you mean in place of ${id}.`,
    { details: { commits: commits.filter((commit) => commit !== undefined) } },
  );
}

/**
 * The commit that a checkpoint's row names, or the one that has replaced it. A rebase changes a commit's hash and keeps
 * its trailer. A checkpoint with no work has no trailer, so the parent of its record's commit stands in.
 * @param all Every row, to tell whether another has the same id.
 */
export async function commitOfRow(
  repository: Repository,
  row: Pick<Checkpoint, "id" | "commit" | "repo"> & Partial<Checkpoint>,
  all: readonly Checkpoint[] = [],
): Promise<string | undefined> {
  const { id, commit, summary = "", repo = "." } = row;
  const named = (await repository.existing([commit])).get(commit);
  if (named !== undefined && (await repository.isAncestor(named, "HEAD"))) return named;

  const isShared = all.filter((other) => other.id === id).length > 1;
  const trailed = await repository.findByTrailer("Checkpoint", { value: id, limit: isShared ? Infinity : 1 });
  if (!isShared && trailed[0] !== undefined) return trailed[0].commit;

  const record =
    repo === repository.folder ? await recordCommitOf(repository, id, isShared ? commit : undefined) : undefined;
  if (record === undefined)
    return trailed.find(({ message }) => message.startsWith(`${messageFrom(summary)}\n`))?.commit ?? named;
  // A checkpoint on a task's own branch is not below its record.
  return "Branch" in record.trailers ? named : (record.parents[0] ?? named);
}

/** @param hash What the row names, to tell its record from that of another checkpoint with the same id. */
async function recordCommitOf(repository: Repository, id: string, hash?: string): Promise<TrailedCommit | undefined> {
  if (hash === undefined) return (await repository.findByTrailer("Checkpoint-Record", { value: id, limit: 1 }))[0];
  const options = ["--fixed-strings", `--grep=Checkpoint-Record: ${id}`, "--no-textconv", `-S| ${hash}`];
  return (await repository.commitsIn("HEAD", ...options)).find(({ trailers }) => trailers["Checkpoint-Record"] === id);
}
