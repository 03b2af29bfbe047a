import type { Board, Task } from "../board.js";
import type { Claim } from "../claims/claim-table.js";
import { workAmong } from "../claims/task-work.js";
import { authorsIn, type GitView } from "../git/uncommitted.js";
import type { Project } from "../project.js";

/** What an earlier holder of a task left half done. */
export interface LeftBehind {
  readonly by: string;
  readonly how: "lease expired" | "taken over" | "claim ended";
  /** The first of the task's uncommitted files. The next holder's checkpoint commits them all. */
  readonly files: readonly string[];
  readonly fileCount: number;
}

const MOST_FILES = 50;
const HOW = { live: "taken over", lapsed: "lease expired", ended: "claim ended" } as const;

export async function leftBehindOn(
  project: Project,
  board: Board,
  task: Task,
  previous: Claim,
  view: GitView,
): Promise<LeftBehind> {
  const files = await workAmong(project, board, await authorsIn(view), { task });
  return { by: previous.agent, how: HOW[previous.state], files: files.slice(0, MOST_FILES), fileCount: files.length };
}
