import * as z from "zod";
import { BatonError, invalid } from "../../base/errors.js";
import { lazyImport } from "../../base/lazy.js";
import { count, listSome } from "../../base/wording.js";
import type { UndoByRequest } from "../../files/changes/history/undo-by.js";
import type { UndonePath } from "../../files/changes/journal/journal.js";
import type { ChangeResult } from "../../files/changes/types.js";
import type { NamedCommit } from "../../git/history/holding.js";
import { workInWorktrees } from "../../project/claims/task-work.js";
import { openForRefs } from "../../project/git/history.js";
import { RECORD_FILES } from "../../project/record/record-files.js";
import { changeOptions, pathArgument, taskId as taskArgument } from "../arguments.js";
import { describeBriefly } from "../describe-change.js";
import { defineTool, OVERWRITES, type Reply, type ToolContext } from "../tool.js";

const loadTakeOut = lazyImport(() => import("../../project/landing/take-out.js"));
const MOST_COMMITS = 100;

export const undo = defineTool({
  name: "undo",
  title: "Undo",
  description:
    "Takes back the change changeId, or all that the agent by did, deletions included, unless later work would be lost. taskId reverts that task's work with a commit, and blocks the task. Or restores files to ref without moving the branch. path narrows each; alone, it steps that file one version back each time. An undo can be undone.",
  returns:
    "`changeId`, `files`, and the `diff` if it is short. `changeId` is null when there was nothing left to undo. With `by` also `commits`, the hashes of those that hold any of what it takes back. With `taskId` also the `commit` that reverts it",
  needs: "planner",
  hints: OVERWRITES,
  input: z.object({
    changeId: z.string().optional(),
    taskId: taskArgument,
    by: z.string().optional(),
    since: z.string().optional().describe("With by: an ISO time, or a span such as 20m"),
    ref: z.string().optional().describe("A commit, branch or checkpoint id"),
    path: pathArgument.optional(),
    repo: pathArgument.optional().describe("With ref, where the workspace holds several repositories"),
    putBack: z.boolean().optional().describe("Bring back work that was discarded outside Baton"),
    ...changeOptions,
  }),
  async run({ changeId, taskId, by, since, ref, path, repo, putBack, dryRun, force }, context) {
    const ways = Object.entries({ [changeId ? "changeId" : "putBack"]: changeId || putBack, taskId, by, ref });
    const given = ways.filter(([, value]) => value).map(([name]) => name);
    if (given.length > 1) throw invalid(`${given.join(" and ")} cannot be combined.`, "Pass one of them.");
    if (since && !by) throw invalid("since needs by.", "Name the agent or principal whose work to take back.");
    if (taskId) {
      if (path) throw invalid("A task is taken out whole.", "Leave out path, or restore that one file with ref.");
      const { change, commit } = await (
        await loadTakeOut()
      ).takeOut(context.project, context.call, { taskId, repo, dryRun, force });
      return describeBriefly(change, { commit });
    }
    if (by) return undoBy({ by, since, path, dryRun, force }, context);
    if (!ref)
      return describeBriefly(await context.changes.undo(context.call, { changeId, path, putBack, dryRun, force }));
    const checked =
      path === undefined
        ? undefined
        : await context.workspace.resolve(path, "read", { followLink: false, kind: "folder" });
    const repository = await openForRefs(context, { repo, path: checked }, ref);
    const spared = { paths: RECORD_FILES, why: "so that the record of the work stays whole" };
    return describeBriefly(await repository.restore({ ref, path: checked, spared }, { dryRun, force }));
  },
});

export const COMMITS_UNKNOWN = "Git could not tell which commits hold this work.";

/** The commits that hold what an undo takes back. The files are written by then, so trouble with git is not thrown. */
export async function commitsUndone(
  { value }: ChangeResult<UndonePath[]>,
  { changes, workingCopy, call }: ToolContext,
): Promise<NamedCommit[] | undefined> {
  return workingCopy.git.commitsHolding(call, await changes.timelines(value)).catch(() => undefined);
}

export async function takeBackWork(
  request: Omit<UndoByRequest, "spared">,
  { changes, project, workingCopy, call }: ToolContext,
): Promise<ChangeResult<UndonePath[]>> {
  const spared = { tool: "checkpoint", paths: RECORD_FILES, why: "so that the record still agrees with git" };
  const elsewhere = workingCopy === project.workingCopy ? workInWorktrees(await project.board(), request.by) : [];
  const undone = await changes.undoBy(call, { ...request, spared }).catch((error: unknown) => {
    const isAllElsewhere = error instanceof BatonError && error.code === "NOT_FOUND" && elsewhere.length > 0;
    if (!isAllElsewhere) throw error;
    // The dashboard shows no suggestion, since most are for agents.
    throw call.caller.isPerson
      ? new BatonError(error.code, [error.message, ...elsewhere].join(" "), "See the task.")
      : new BatonError(error.code, error.message, elsewhere.join(" "));
  });
  return { ...undone, notes: [...undone.notes, ...elsewhere] };
}

async function undoBy(request: Omit<UndoByRequest, "spared">, context: ToolContext): Promise<Reply> {
  const result = await takeBackWork(request, context);
  const commits = (await commitsUndone(result, context))?.map(({ commit }) => commit);
  const reply = describeBriefly(result, { commits: commits?.slice(0, MOST_COMMITS) ?? [] });
  if (commits === undefined) return { ...reply, notes: [...reply.notes, COMMITS_UNKNOWN] };
  if (commits.length === 0) return reply;
  const hashes = listSome(
    commits.map((commit) => commit.slice(0, 12)),
    20,
  );
  const held = `Work that this takes back is in ${count(commits.length, "commit")}: ${hashes}. Commits stay as they are, so commit the files to take it off the branch.`;
  return { ...reply, text: `${reply.text}\n\n${held}` };
}
