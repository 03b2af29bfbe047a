import type { Call } from "../../../base/caller.js";
import { BatonError } from "../../../base/errors.js";
import type { Log } from "../../../base/log.js";
import { isDiskFull, stateDiskFull } from "../../../base/store/sqlite.js";
import { listSome, showName } from "../../../base/wording.js";
import type { Changes } from "../../../files/changes/changes.js";
import type { CheckedPath } from "../../../files/workspace/checked-path.js";
import type { Workspace } from "../../../files/workspace/workspace.js";
import type { Git } from "../../../git/git.js";
import type { JobResult } from "./job.js";

export interface RecordingParts {
  readonly workspace: Workspace;
  readonly changes: Changes;
  readonly git: Git;
  readonly log: Log;
}

export type JobChange = Pick<JobResult, "change" | "notes">;

/**
 * Captures the state of the files before a command. The returned function journals what differs afterwards, and never
 * rejects. Where there can be no record the command still runs, and its reply says so.
 */
export async function beginRecording(
  { workspace, changes, git, log }: RecordingParts,
  call: Call,
  cwd: CheckedPath,
): Promise<() => Promise<JobChange>> {
  const unrecorded = (thrown: unknown): JobChange => {
    const error = isDiskFull(thrown) ? stateDiskFull() : thrown;
    if (!(error instanceof BatonError)) log.error({ err: error }, "A command's changes could not be recorded");
    const reason = error instanceof BatonError ? error.message : "The server's log says why.";
    return { notes: [`Any files that it changed are not recorded and cannot be undone. ${reason}`] };
  };
  // The command outlives the call, and with it the call's signal.
  const lasting: Call = { caller: call.caller, tool: call.tool, signal: new AbortController().signal };
  try {
    const repository = await git.open(lasting, { path: cwd });
    const snapshot = await repository.snapshot();
    const capture = await changes.capture(lasting, snapshot.uncommitted);
    const beyond = unwatchedNote(workspace, repository.folder);
    return () =>
      capture
        .finish(repository.changedSince(snapshot))
        .then((change) => ({ change, notes: [...change.notes, ...beyond] }), unrecorded);
  } catch (error) {
    const recorded = unrecorded(error);
    return async () => recorded;
  }
}

/** Only one repository is compared, though a command can write to all of the workspace. */
function unwatchedNote({ mounts }: Workspace, repository: string): string[] {
  const writable = mounts.others.filter(({ readOnly }) => !readOnly).map(({ name }) => showName(name));
  if (repository === "." && writable.length === 0) return [];
  const where = repository === "." ? `in ${listSome(writable)}` : `outside ${showName(repository)}`;
  return [`Any files that it changed ${where} are not recorded and cannot be undone.`];
}
