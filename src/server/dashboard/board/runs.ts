import { readFile } from "node:fs/promises";
import { stripVTControlCharacters } from "node:util";
import type { Board } from "../../../project/board.js";
import type { Project } from "../../../project/project.js";
import type { Run } from "../../../project/runs/run-table.js";
import type { ShownRun } from "./api.js";

const END_CHARACTERS = 20_000;

/** Fields are picked one by one, since a run's row also holds its marker. */
export function showRun({ runs }: Project, board: Board, run: Run): ShownRun {
  const { id, agent, job, client, attempt, started, ended, action, cost, outcome, reason, stoppedBy, taskId } =
    runs.settled(run);
  const task = { id: taskId, title: board.find(taskId)?.title ?? "" };
  return { id, agent, job, client, attempt, started, ended, action, cost, outcome, reason, stoppedBy, task };
}

/** The whole log of a run, or only its last lines. One that has printed nothing has no file. */
export async function logOf({ runs }: Project, run: Run, whole: boolean): Promise<{ log: string; isCut: boolean }> {
  const text = await readFile(runs.logOf(run), "utf8").catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") return "";
    throw error;
  });
  const isCut = !whole && text.length > END_CHARACTERS;
  const shown = isCut ? text.slice(-END_CHARACTERS).replace(/^.*\n(?=.)/, "") : text;
  return { log: stripVTControlCharacters(shown), isCut };
}
