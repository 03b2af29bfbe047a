import * as z from "zod";
import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { labelOf } from "../../../base/project-rights.js";
import { showName } from "../../../base/wording.js";
import { DIFF_POSITION, DiffPage } from "../../../git/diffs/page.js";
import { diffCheckpoint } from "../../../project/git/task-commits.js";
import { versionsOf } from "../../../project/seen.js";
import { serverCall } from "../../../project/server-call.js";
import { decodeCursor, encodeCursor } from "../../../tools/paging.js";
import { forPerson } from "../actions.js";
import { text, view, type ViewHandler, whole } from "../handlers.js";
import type { DashboardParts } from "../parts.js";
import { agentsOf, type LastCalls } from "./agents.js";
import type { BoardViews } from "./api.js";
import { logOf, showRun } from "./runs.js";
import { summaryOf } from "./summary.js";
import { detailOf, nameOf } from "./tasks.js";

type Handlers = { readonly [Name in keyof BoardViews]: ViewHandler<BoardViews[Name]> };

function missing(what: string, id: string): never {
  throw new BatonError("NOT_FOUND", `There is no ${what} ${showName(id)}.`, "See the board.");
}

export function boardViews({ clock }: DashboardParts, lastCalls: LastCalls): Handlers {
  return {
    board: view(
      { filter: text.default(""), limit: whole.max(LIMITS.dashboardListItems).default(20) },
      async (query, { project, entry }) => {
        const [board, calls] = await Promise.all([project.board(), lastCalls.read(labelOf(entry), clock.now())]);
        return {
          ...(await summaryOf(project, board, serverCall("resume"), query)),
          agents: agentsOf(project, board, calls),
        };
      },
    ),

    task: view({ id: text }, async ({ id }, { project }) => {
      const board = await project.board();
      return detailOf(project, board, serverCall("resume"), board.find(id) ?? missing("task", id));
    }),

    question: view({ id: text }, async ({ id }, { project }) => {
      const board = await project.board();
      const question = board.questions.findLast((each) => each.id === id) ?? missing("question", id);
      const task = question.taskId === null ? undefined : nameOf(board, question.taskId);
      return { ...question, task, versions: versionsOf(board, [id]) };
    }),

    run: view({ id: whole, whole: z.stringbool().default(false) }, async (query, { project }) => {
      const run = project.runs.all().find(({ id }) => id === query.id) ?? missing("run", String(query.id));
      return { ...showRun(project, await project.board(), run), ...(await logOf(project, run, query.whole)) };
    }),

    checkpoint: view({ id: text, cursor: z.string().optional() }, async ({ id, cursor }, { project }) => {
      const board = await project.board();
      const { rows } = board.record.checkpoints.content;
      const checkpoint = rows.findLast((row) => row.id === id) ?? missing("checkpoint", id);
      const page = new DiffPage(cursor ? decodeCursor(cursor, id, DIFF_POSITION) : undefined, false);
      await diffCheckpoint(project, serverCall("git_diff"), checkpoint, page);
      const task = checkpoint.taskId === undefined ? undefined : nameOf(board, checkpoint.taskId);
      return {
        ...checkpoint,
        task,
        diff: page.text,
        notes: forPerson(page.notes),
        nextCursor: page.next && encodeCursor(id, page.next),
      };
    }),
  };
}
