import type { Status } from "../../git/types.js";
import type { Board, Task } from "../board.js";
import type { Claim } from "../claims/claim-table.js";
import { workAmong } from "../claims/ownership.js";
import type { Desk } from "../desk.js";
import { pathsOf, withAuthors } from "../uncommitted.js";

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
  desk: Desk,
  board: Board,
  task: Task,
  previous: Claim,
  status: Status | undefined,
): Promise<LeftBehind> {
  const files = await workAmong(desk, board, await withAuthors(desk.parts, pathsOf(status)), { task });
  return { by: previous.agent, how: HOW[previous.state], files: files.slice(0, MOST_FILES), fileCount: files.length };
}
