// The board's part of what passes between the page and the server.

import type { PendingWork } from "../../../project/claims/pending-work.js";
import type { CheckRun, LandingAttempt } from "../../../project/landing/attempt-log.js";
import type { Need } from "../../../project/needs.js";
import type { TaskMove } from "../../../project/operations/move-task.js";
import type { TaskEdit } from "../../../project/operations/task-edits.js";
import type { Run } from "../../../project/runs/run-table.js";
import type { Seen } from "../../../project/seen.js";
import type {
  Checkpoint,
  Decision,
  Directive,
  Question,
  QueuedLanding,
  RecordProblem,
  TaskStatus,
  WholeTask,
} from "../../../project/views.js";
import type { CallEntry } from "../../audit/entries.js";
import type { Truncated } from "../api.js";

export type { Seen };

export interface TaskName {
  readonly id: string;
  readonly title: string;
}

/** Why a task is not handed out: a task that it depends on, one that holds its files, or a question. */
export interface Wait extends TaskName {
  readonly on: "dependency" | "files" | "question";
}

export interface Card extends Pick<
  WholeTask,
  "id" | "title" | "status" | "assignee" | "claimedBy" | "priority" | "ready" | "waitingOn" | "verified"
> {
  readonly noteCount: number;
  readonly lastNote: string | null;
  /** The first few. */
  readonly waits: readonly Wait[];
  /** The agent whose claim has lapsed. */
  readonly leftBy?: string | undefined;
  /** Who submitted a task that is in review. */
  readonly author?: string | undefined;
}

/** Its lists hold the first few files. */
export interface ShownWork extends Omit<PendingWork, "version" | "files" | "strays"> {
  readonly files: Truncated<string>;
  readonly strays: Truncated<string>;
}

export interface ShownNeed extends Need {
  readonly task?: Pick<WholeTask, "id" | "title" | "assignee" | "verified"> | undefined;
  readonly work?: ShownWork | undefined;
  readonly versions: Seen;
}

export interface BoardAgent {
  readonly name: string;
  /** `asking` waits for an answer, `landing` for its checks, and `stopped` has let its claim lapse. */
  readonly state: "working" | "asking" | "landing" | "stopped" | "idle";
  readonly task?: TaskName | undefined;
  /** When it last called, or wrote its task's files with its own tools. */
  readonly activeAt?: number | undefined;
  readonly lastCall?: CallEntry | undefined;
}

export interface ShownRun extends Pick<
  Run,
  | "id"
  | "agent"
  | "job"
  | "client"
  | "attempt"
  | "started"
  | "ended"
  | "action"
  | "cost"
  | "outcome"
  | "reason"
  | "stoppedBy"
> {
  readonly task: TaskName;
}

export interface ShownDirective extends Directive {
  /** Whether the owner's next directive for its addressee replaces it. */
  readonly isOwners: boolean;
}

export interface BoardSummary {
  readonly needs: Truncated<ShownNeed>;
  readonly goal: string | null;
  readonly phase: string | null;
  readonly blueprint: string;
  /** Of the goal, the blueprint and the directives. */
  readonly versions: Seen;
  readonly agents: readonly BoardAgent[];
  /** All that are under way, and then the latest. */
  readonly runs: Truncated<ShownRun>;
  /** Of all runs that are kept. Null if no client has told its cost. */
  readonly cost: number | null;
  readonly landings: readonly (QueuedLanding & { readonly title: string })[];
  /** Of all tasks, whatever the filter. */
  readonly counts: Readonly<Record<TaskStatus, number>>;
  readonly columns: Readonly<Record<TaskStatus, Truncated<Card>>>;
  readonly directives: readonly ShownDirective[];
  /** Both with the newest first. */
  readonly checkpoints: Truncated<Checkpoint>;
  readonly decisions: Truncated<Decision>;
  readonly problems: Truncated<RecordProblem>;
}

export interface TaskDetail extends WholeTask, Pick<Card, "waits" | "leftBy"> {
  readonly dependencies: readonly (TaskName & { readonly isDone: boolean })[];
  /** The task that is handed out just before it, and that it can be put ahead of. */
  readonly follows?: (TaskName & { readonly priority: number }) | undefined;
  readonly work: ShownWork;
  /** Its place in the landing queue, from 1. */
  readonly place?: number | undefined;
  readonly lastLanding?: (Omit<LandingAttempt, "taskVersion"> & { readonly checks: readonly CheckRun[] }) | undefined;
  readonly runs: readonly ShownRun[];
  /** Of the task, each of its fields, its work and its commits. */
  readonly versions: Seen;
}

export interface BoardViews {
  readonly board: BoardSummary;
  readonly task: TaskDetail;
  readonly question: Question & { readonly task?: TaskName | undefined; readonly versions: Seen };
  readonly run: ShownRun & { readonly log: string; readonly isCut: boolean };
  /** `diff` is one page of what it committed. */
  readonly checkpoint: Checkpoint & {
    readonly task?: TaskName | undefined;
    readonly diff: string;
    readonly notes: readonly string[];
    readonly nextCursor?: string | undefined;
  };
}

/** What taking a task back would do. */
export interface RemovalPreview {
  readonly commits: readonly { readonly commit: string; readonly subject: string }[];
  readonly files: Truncated<string>;
  readonly diff: string;
  readonly diffTruncated?: true | undefined;
  /** Reasons for doubt, which `force` passes. */
  readonly objections: readonly string[];
  readonly notes: readonly string[];
  readonly versions: Seen;
}

/** With `seen`, an action is refused if any of that has changed. */
export interface BoardActions {
  readonly update_plan: {
    goal?: string;
    blueprint?: string;
    newGoal?: boolean;
    tasks?: TaskEdit[];
    move?: TaskMove;
    answers?: { id: string; text: string }[];
    directives?: string;
    handoffTo?: string;
    directiveFrom?: string;
    requestId?: string;
    seen?: Seen;
  };
  readonly claim_task: { taskId: string; release: true; takeOver: true };
  readonly free_task: { taskId: string; unassign: boolean; seen: Seen };
  readonly git_diff: { taskId: string; cursor?: string };
  /** A dry run answers with a `RemovalPreview`. */
  readonly take_back: { taskId: string; dryRun?: boolean; force?: boolean; seen?: Seen };
  readonly stop_run: { id: number };
}

/** `isQueued` says that the action goes on in the landing queue, where its check is still running. */
export interface BoardResults {
  readonly update_plan: { readonly isQueued?: true; readonly tasks?: readonly TaskName[] };
  readonly take_back: { readonly isQueued?: true; readonly preview?: RemovalPreview };
}
