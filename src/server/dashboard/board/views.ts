import { BatonError } from "../../../base/errors.js";
import { LIMITS } from "../../../base/limits.js";
import { showName } from "../../../base/wording.js";
import type { Project } from "../../../project/project.js";
import type { BoardView } from "../../../project/views.js";
import { text, view, type ViewHandler, whole } from "../handlers.js";
import type { DashboardParts } from "../parts.js";
import type { BoardViews } from "./api.js";
import { agentsOf, boardOf } from "./summary.js";

const CALLS_FOR_AGENTS = 500;

export function boardViews({ audit, clock }: DashboardParts): {
  readonly [Name in keyof BoardViews]: ViewHandler<BoardViews[Name]>;
} {
  const boardView = async (project: Project): Promise<BoardView> => (await project.board()).view();
  return {
    board: view(
      { filter: text.default(""), limit: whole.max(LIMITS.dashboardListItems).default(20) },
      async (query, { project }) => {
        const [board, { calls }] = await Promise.all([boardView(project), audit.recent({ limit: CALLS_FOR_AGENTS })]);
        return boardOf(board, agentsOf(board, calls, clock.now()), query);
      },
    ),

    task: view({ id: text }, async ({ id }, { project }) => {
      const task = (await boardView(project)).tasks.find((each) => each.id === id);
      if (task !== undefined) return task;
      throw new BatonError("NOT_FOUND", `There is no task ${showName(id)} in the plan.`, "See the board.");
    }),
  };
}
