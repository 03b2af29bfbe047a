import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import type { Exclusive } from "../../files/changes/changes.js";
import type { CommitMessage } from "../../git/types.js";
import type { Project } from "../project.js";
import { RECORD_FILES } from "../record/record-files.js";
import { repositoryFor } from "./uncommitted.js";

/**
 * Commits the record's files and no others. They are written by now, so trouble with git is only a note. A
 * folder that is no repository stays so until its first checkpoint.
 */
export async function commitRecord(
  project: Project,
  held: Exclusive,
  call: Call,
  message: CommitMessage,
): Promise<{ recordCommit: string | null; notes: string[] }> {
  const uncommitted = (why: string) => ({
    recordCommit: null,
    notes: [`The record is written but not committed. ${why}`],
  });
  try {
    const repository = await repositoryFor(project.workingCopy.git, call);
    if (repository === undefined) return uncommitted("The root is not in a repository that Baton can use.");
    if (!repository.exists) return { recordCommit: null, notes: [] };
    const { commit, notes } = await repository.commit(
      {
        ...message,
        paths: new Set(RECORD_FILES),
        status: await repository.rawStatus({ names: RECORD_FILES }),
        runHooks: false,
        refreshesIndex: false,
      },
      held,
    );
    if (commit !== null) return { recordCommit: commit, notes: [] };
    return uncommitted(notes.join(" ") || "Git may be set to ignore its files.");
  } catch (error) {
    if (!(error instanceof BatonError)) throw error;
    return uncommitted(`${error.message} The next checkpoint will commit it.`);
  }
}
