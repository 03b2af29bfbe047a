// What a task's new status does to its claim and its worktree.

import type { Exclusive, Recovery } from "../../files/changes/changes.js";
import { isOpen, requiresCheck } from "../board.js";
import type { Project } from "../project.js";
import type { TaskStatus } from "../views.js";

interface StatusChange {
  readonly id: string;
  readonly status: TaskStatus;
}

/** Ends the claim on a task that is no longer in progress, and deletes the claim of a finished one. */
export function settleClaim(project: Project, { id, status }: StatusChange): void {
  const { table } = project.worktrees;
  if (!requiresCheck(status)) table.update(id, { submission: undefined });
  if (status === "dropped" && table.find(id)?.state === "open") table.update(id, { state: "dropped" });
  if (status === "in_progress") return;
  if (isOpen({ status })) project.claims.end(id);
  else project.claims.forget(id);
}

export const STATUS_INTENT = "statuses";

/** Writes new statuses to the plan with `save`, and then settles their claims, even if a crash comes between. */
export async function settlingClaims<T>(
  project: Project,
  held: Exclusive,
  tasks: readonly StatusChange[],
  save: () => Promise<T>,
): Promise<T> {
  if (tasks.length === 0) return save();
  const changes = tasks.map(({ id, status }) => ({ id, status }));
  const intent = await held.intend(STATUS_INTENT, changes);
  try {
    const result = await save();
    for (const change of changes) settleClaim(project, change);
    return result;
  } finally {
    intent.done();
  }
}

/** Settles the tasks whose new status reached the plan before a crash. */
export function statusRecovery(project: Project): Recovery {
  return async (data) => {
    const board = await project.board();
    for (const change of data as StatusChange[]) {
      if (board.find(change.id)?.status !== change.status) continue;
      settleClaim(project, change);
      void project.worktrees.tidy(change.id);
    }
  };
}
