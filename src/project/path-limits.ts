// A credential whose paths leave out the four files may work on tasks, and may not steer agents who have wider rights.

import { type Caller, hasRole, type Principal } from "../base/caller.js";
import { BatonError } from "../base/errors.js";
import { listSome } from "../base/wording.js";
import type { Board } from "./board.js";
import { covers } from "./claims/overlap.js";
import { PROJECT_STATE } from "./record/project-state.js";
import { FOUR_FILES } from "./record/record-files.js";

export const pathsExclude = ({ paths }: Principal, file: string): boolean =>
  paths !== undefined && !covers(paths, file);

/** @param act Completes "so you may not". */
export function demandWithinPaths(principal: Principal, file: string, act: string): void {
  if (!pathsExclude(principal, file)) return;
  throw new BatonError(
    "FORBIDDEN",
    `Your paths leave out ${file}, so you may not ${act}.`,
    "Call again without that, and ask the planner for it in a task's note or a checkpoint's summary.",
  );
}

/** Whether a credential could touch any of a task's files. A task that names none is anyone's. */
export function canReach(board: Board, { paths }: Principal, { files }: { files: readonly string[] }): boolean {
  return paths === undefined || files.length === 0 || board.overlap(paths, files);
}

export function demandReach(board: Board, principal: Principal, task: { id: string; files: readonly string[] }): void {
  if (canReach(board, principal, task)) return;
  throw new BatonError(
    "FORBIDDEN",
    `The files of ${task.id} are all outside this credential's paths: ${listSome(principal.paths ?? [], 10)}.`,
    "Call claim_task without taskId for a task that you can do.",
  );
}

/** Why a reader may not see the plan. Planners and builders always may, since they need it to work on a task. */
export function objectionToReadingRecord(principal: Principal): string | undefined {
  const hidden = hasRole(principal, "planner") ? [] : FOUR_FILES.filter((file) => pathsExclude(principal, file));
  return hidden.length === 0 ? undefined : `This reader's paths leave out ${hidden.join(", ")}.`;
}

/** @param given The arguments that go into PROJECT_STATE.md. */
export function demandRightToDirect({ principal }: Caller, given: Readonly<Record<string, unknown>>): void {
  const names = Object.keys(given).filter((name) => given[name] !== undefined);
  if (names.length > 0) demandWithinPaths(principal, PROJECT_STATE.file, `set ${names.join(" or ")}`);
}
