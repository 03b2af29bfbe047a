// An undo changes only the files. Where the work had been committed, the owner commits the undo to finish the job.

import * as z from "zod";
import { BatonError } from "../../base/errors.js";
import { digestOf } from "../../base/hash.js";
import { DASHBOARD_LABEL } from "../../base/labels.js";
import { count, listSome, showName } from "../../base/wording.js";
import type { CheckedPath } from "../../files/workspace/checked-path.js";
import { DIFF_POSITION, DiffPage } from "../../git/diffs/page.js";
import type { UncommittedFile } from "../../git/types.js";
import { claimedError } from "../../project/claims/enforcement.js";
import { claimOn, commitFiles } from "../../project/git/commit.js";
import { authorsIn, statusIfAny } from "../../project/git/uncommitted.js";
import { RECORD_FILES } from "../../project/record/record-files.js";
import { oneLine } from "../../project/wording.js";
import { decodeCursor, encodeCursor } from "../../tools/paging.js";
import { ADDS, READS, type Tool, type ToolContext } from "../../tools/tool.js";
import type { UncommittedUndos } from "./api.js";
import { action } from "./handlers.js";

/** The uncommitted files that are as an undo at the dashboard left them. `digest` differs once one of them does. */
async function undoneFiles({ git, call }: ToolContext) {
  const view = await statusIfAny(git, call);
  const all = await authorsIn(view);
  const isUndone = ({ author }: UncommittedFile): boolean => author?.agent === DASHBOARD_LABEL;
  // The record's files must agree with each other, so all that Baton wrote of them goes together.
  const record = all.filter(({ path, author }) => author !== undefined && RECORD_FILES.includes(path));
  const files = all.filter((file) => isUndone(file) || (record.includes(file) && record.some(isUndone)));
  return { ...view, files, paths: files.map(({ path }) => path), digest: digestOf([view.status?.branch, files]) };
}

/** Refuses unless the files are as they were shown and all can be committed. A claim would leave its files out. */
async function demandCommittable(context: ToolContext, expected: string) {
  const { project, call } = context;
  const { repository, files, paths, digest } = await undoneFiles(context);
  if (repository === undefined || paths.length === 0 || digest !== expected) {
    const message = "The files have changed since they were shown, so nothing was committed.";
    throw new BatonError("CONFLICT", message, "Look at them again.");
  }
  const claimOf = claimOn(await project.board(), call.caller, files);
  for (const path of paths) {
    const claim = claimOf(path);
    if (claim !== undefined) throw claimedError(`${showName(path)} belongs to`, claim, call.caller);
  }
  return { repository, paths };
}

export const commitActions = {
  preview_commit: action(
    "preview_commit",
    READS,
    z.object({ cursor: z.string().optional() }),
    async (query, context) => {
      const { repository, paths, digest, notes } = await undoneFiles(context);
      const page = new DiffPage(query.cursor ? decodeCursor(query.cursor, "undos", DIFF_POSITION) : undefined, false);
      if (paths.length > 0)
        await repository?.diff({ series: { commits: [], except: [], uncommitted: new Set(paths) } }, page);
      const data: UncommittedUndos = { digest, fileCount: paths.length };
      return {
        data: {
          ...data,
          diff: page.text.replace(/^uncommitted:\n/, ""),
          nextCursor: page.next && encodeCursor("undos", page.next),
        },
        text: `${count(paths.length, "file")} to commit.`,
        notes: [...notes, ...page.notes],
      };
    },
  ),

  commit_undos: action("commit_undos", ADDS, z.object({ expected: z.string() }), async ({ expected }, context) => {
    const precondition = () => demandCommittable(context, expected);
    const { repository, paths } = await precondition();
    const checked: CheckedPath[] = [];
    for (const path of paths)
      checked.push(await context.workspace.resolve(path, "read", { followLink: false, kind: "folder" }));
    const message = oneLine(`Take back changes to ${listSome(paths.map(showName), 3)}`, 72);
    const { commit, files, leftOut, notes } = await commitFiles(context, repository, message, checked, precondition);
    return {
      data: { commit, fileCount: files.length, warnings: leftOut.length > 0 ? notes : [] },
      text: `Committed ${count(files.length, "file")}.`,
    };
  }),
} satisfies Record<string, Tool>;
