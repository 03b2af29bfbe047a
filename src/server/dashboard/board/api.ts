// The board's part of what passes between the page and the server.

import type { Checkpoint, Decision, Directive, RecordProblem, TaskStatus, WholeTask } from "../../../project/views.js";
import type { RecentCall } from "../../audit/recent.js";
import type { Truncated } from "../api.js";

export type Card = Pick<
  WholeTask,
  "id" | "title" | "status" | "assignee" | "claimedBy" | "priority" | "ready" | "waitingOn" | "verified"
> & { readonly noteCount: number; readonly lastNote: string | null };

export interface BoardAgent {
  readonly name: string;
  readonly task?: Pick<WholeTask, "id" | "title">;
  readonly lastCall?: RecentCall;
}

export interface BoardSummary {
  readonly goal: string | null;
  readonly phase: string | null;
  readonly blueprint: string;
  readonly agents: readonly BoardAgent[];
  /** Of all tasks, whatever the filter. */
  readonly counts: Readonly<Record<TaskStatus, number>>;
  readonly columns: Readonly<Record<TaskStatus, Truncated<Card>>>;
  readonly directives: readonly Directive[];
  /** Both with the newest first. */
  readonly checkpoints: Truncated<Checkpoint>;
  readonly decisions: Truncated<Decision>;
  readonly problems: Truncated<RecordProblem>;
}

export interface BoardViews {
  readonly board: BoardSummary;
  readonly task: WholeTask;
}

export interface BoardActions {
  readonly update_plan: {
    tasks?: { id: string; status?: TaskStatus; note?: string }[];
    directives?: string;
    handoffTo?: string;
    directiveFrom?: string;
  };
  readonly claim_task: { taskId: string; release: true; takeOver: true };
  readonly git_diff: { taskId: string; cursor?: string };
}
