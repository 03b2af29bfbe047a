import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { identityOf } from "../../base/identity.js";
import { isWithin } from "../../base/paths.js";
import { showName } from "../../base/wording.js";
import type { Matcher } from "../../files/workspace/globs.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { Repository } from "../../git/repository.js";
import { withoutRenames } from "../../git/status.js";
import type { Task } from "../board.js";
import { claimedByOthers, workAmong, writtenFor } from "../claims/task-work.js";
import { findAdoptions } from "../git/find-adoptions.js";
import { commitsOfTask } from "../git/task-commits.js";
import { pathsOf, repositoryFor } from "../git/uncommitted.js";
import { createMissingRecordFiles } from "../operations/first-start.js";
import { RECORD_FILES } from "../record/record-files.js";
import type { WorkingCopy } from "../working-copy.js";
import { absenceOfWork } from "./absence.js";
import { missingWork, objectionsTo } from "./missing-work.js";
import type { LockedCall, Work } from "./proposal.js";

export interface WorkRequest {
  readonly paths?: readonly string[] | undefined;
  readonly repo?: string | undefined;
  /** False for `update_plan`, which lands a task's work and none of the caller's other changes. */
  readonly takesOwnChanges: boolean;
  readonly isFinishing: boolean;
}

/** The work of a checkpoint in the project's own folder: some of its uncommitted files. */
export async function sharedWork(
  { project, board, held, call }: LockedCall,
  task: Task | undefined,
  request: WorkRequest,
): Promise<Work> {
  const copy = project.workingCopy;
  const repository =
    (await repositoryFor(copy.git, call, request.repo)) ??
    (await impliedRepository(copy, call, [...(request.paths ?? []), ...(task?.files ?? [])]));
  const nothing = { repository, head: null, isNew: false, missing: [], absent: [], adopted: [], objections: [] };
  if (repository === undefined) {
    const notes = (await copy.git.isInstalled())
      ? ["No work was committed, because the root holds several repositories. Name one in repo."]
      : [];
    return { ...nothing, notes, commit: async () => undefined };
  }

  const withRenames = await repository.rawStatus({ renames: true });
  const [status, raw] = [await repository.status(withRenames), withoutRenames(withRenames)];
  if (status.operation !== undefined) {
    const message = `A ${status.operation} is under way, so nothing was committed or recorded.`;
    throw new BatonError("GIT_FAILED", message, "Ask the owner to finish or abort it, then call again.");
  }
  const authored = await repository.withAuthors(status.files);
  const identity = request.takesOwnChanges ? identityOf(call.caller) : undefined;
  const own = await workAmong(project, board, authored, { task, identity });
  const asked = askedFor(copy.workspace, request.paths ?? [], pathsOf(status));
  const otherHalves = await repository.otherHalves(status.files, asked.paths);
  // A task's commit holds just that task's work. The record follows in a commit of its own.
  const paths = new Set([...own, ...asked.paths, ...otherHalves, ...(task ? [] : RECORD_FILES)]);
  const chosen = { paths, claimed: claimedByOthers(board, call.caller, authored) };
  const selection = await repository.selectFiles(raw.entries, chosen);
  const { commit: head } = status;

  const work: Work = {
    ...nothing,
    head,
    isNew: paths.size > 0,
    notes: asked.notes,
    async commit(message, expected) {
      const isFirst = head === null && repository.folder === ".";
      if (isFirst) await createMissingRecordFiles(project, held, call);
      // The row needs a commit to name, and a verification one for its trailer.
      const allowEmpty = head === null || expected !== undefined;
      return repository.commit(
        {
          ...message,
          ...chosen,
          ...(!isFirst && { status: raw, selection }),
          expected,
          allowEmpty,
          refreshesIndex: expected === undefined,
        },
        held,
      );
    },
  };
  if (task === undefined) return work;

  const origin = board.lastClaimOn(task.id)?.origin;
  const adoptions = await findAdoptions(project, board, repository, task, head, asked.covers);
  const notes = [
    ...asked.notes,
    ...adoptions.notes,
    ...(origin && origin.commit !== null && repository.folder === "."
      ? branchNotes(task.id, origin.branch, status.branch)
      : []),
  ];
  if (!request.isFinishing) return { ...work, adopted: adoptions.adopted, notes };

  const missing = await missingWork(board, task, {
    copy,
    repository,
    status: raw,
    selection,
    written: await writtenFor(project, board, task.id),
    origin: origin ?? { position: copy.changes.position(), time: Date.now() },
    committed: async () => adoptions.files,
  });
  const hasWork = async (): Promise<boolean> =>
    selection.chosen.length + adoptions.files.size > 0 ||
    (await commitsOfTask(project, board, repository, task)).length > 0;
  const absence =
    selection.chosen.length === 0
      ? await absenceOfWork(project, board, repository, task, adoptions.files.size > 0)
      : undefined;
  const isSingle = repository.exists && repository.folder === ".";
  return {
    ...work,
    notes,
    missing,
    adopted: adoptions.adopted,
    absent: selection.leftOut
      .filter(({ path, reason }) => reason !== "secret" && !board.isRecordFile(path))
      .map(({ path }) => path),
    objections: absence === undefined ? await objectionsTo(missing, hasWork) : [absence.why],
    draft: isSingle
      ? async () => ({ tip: head, commit: await repository.draftCommit(raw, selection.chosen) })
      : undefined,
  };
}

export function branchNotes(taskId: string, claimedOn: string | null, now: string | null): string[] {
  const [before, after] = [claimedOn, now].map((branch) =>
    branch === null ? "a detached HEAD" : `the branch ${showName(branch)}`,
  );
  return claimedOn === now
    ? []
    : [`${taskId} was claimed on ${before}, but the project's folder is now on ${after}, which gets its work.`];
}

/** The uncommitted files that `paths` names. */
function askedFor(
  workspace: Workspace,
  given: readonly string[],
  uncommitted: readonly string[],
): { paths: Set<string>; covers: Matcher; notes: string[] } {
  const { mounts } = workspace;
  const paths = new Set<string>();
  const notes: string[] = [];
  for (const entry of given) {
    const name = workspace.normalize(entry);
    // Read as a glob, a name such as app/[id] would take in app/i too.
    const named = uncommitted.filter((path) => isWithin(mounts.keyOf(name), mounts.keyOf(path)));
    const matching = named.length > 0 ? named : uncommitted.filter(mounts.matcherFor([name]));
    if (matching.length === 0) notes.push(`Nothing uncommitted matches ${showName(entry)} in paths.`);
    for (const path of matching) paths.add(path);
  }
  return { paths, notes, covers: (path) => mounts.matcherFor(given.map((entry) => workspace.normalize(entry)))(path) };
}

/** In a folder of repositories, the only one that these paths or globs lie in. */
async function impliedRepository(
  { git, workspace }: WorkingCopy,
  call: Call,
  paths: readonly string[],
): Promise<Repository | undefined> {
  const found: (Repository | undefined)[] = [];
  for (const given of paths) {
    const opening = workspace.resolve(given, "read", { followLink: false }).then((path) => git.open(call, { path }));
    found.push(await opening.catch(() => undefined));
  }
  return found.every((repository) => repository?.folder === found[0]?.folder) ? found[0] : undefined;
}
