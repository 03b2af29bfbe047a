// What a project shows to the tools, the terminal and the dashboard. Times are ISO 8601.

export const TASK_STATUSES = ["todo", "in_progress", "review", "blocked", "done", "dropped"] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];
export type TaskCounts = Readonly<Record<TaskStatus | "total" | "ready", number>>;

export interface TaskSummary {
  readonly id: string;
  readonly title: string;
  readonly status: TaskStatus;
  readonly assignee: string | null;
  /** The label that holds a live claim. */
  readonly claimedBy: string | null;
  readonly dependsOn: readonly string[];
  readonly files: readonly string[];
}

export interface Note {
  /** Null, like `time`, for a note that a person wrote without signing it. */
  readonly author: string | null;
  readonly time: string | null;
  readonly text: string;
}

export interface WholeTask extends TaskSummary {
  readonly details: string;
  readonly priority: number;
  readonly check: string | null;
  /** Whether someone who did not work on it must accept it. */
  readonly needsReview: boolean;
  /** Who set it from review to done. */
  readonly acceptedBy: string | null;
  /** Whether its checks passed. Null unless it is done or in review, and it or the project had a check. */
  readonly verified: boolean | null;
  /** The commit on which they passed. */
  readonly verifiedCommit: string | null;
  /** Where an isolated task's work is until it has landed. */
  readonly branch?: string | undefined;
  readonly notes: readonly Note[];
  readonly questions: readonly Question[];
  /** Its checkpoints, oldest first. */
  readonly commits: readonly Checkpoint[];
  /** Whether `claim_task` would hand it out now. */
  readonly ready: boolean;
  /** The dependencies that are not done. */
  readonly waitingOn: readonly string[];
  readonly claim: { readonly agent: string; readonly principal: string; readonly expires: string } | null;
}

/** A row of CHECKPOINTS.md. In a row that Baton did not write, `time` and `commit` may be any text. */
export interface Checkpoint {
  readonly id: string;
  readonly time: string;
  readonly author: string;
  readonly summary: string;
  readonly commit: string;
  readonly taskId?: string;
  readonly status?: TaskStatus;
  /** The repository that holds the commit, when that is not the root's. */
  readonly repo?: string;
}

export interface Decision {
  readonly id: string;
  readonly title: string;
  readonly context: string;
  readonly decision: string;
  readonly consequences: string;
  readonly supersededBy: string | null;
  /** When and by whom, unless a person wrote it without saying. */
  readonly recorded?: { readonly time: string; readonly author: string | null } | undefined;
}

export interface Directive {
  /** A label, or `everyone`. */
  readonly to: string;
  readonly from: string | null;
  readonly text: string;
}

export interface Question {
  readonly id: string;
  readonly from: string;
  readonly to: string;
  readonly taskId: string | null;
  readonly question: string;
  readonly options: readonly string[];
  /** Both are null while it is open. */
  readonly answer: string | null;
  readonly answeredBy: string | null;
}

/** A line of the record that needs a person's or an agent's attention. */
export interface RecordProblem {
  readonly file: string;
  readonly line: number;
  readonly message: string;
  /** Whether the handoff tools refuse to write the file until the line is mended. */
  readonly blocking: boolean;
}

/** A task in the landing queue. The first is being checked. */
export interface QueuedLanding {
  readonly taskId: string;
  readonly agent: string;
}

/** All that the record and the claims say, uncut and in the order of the files. */
export interface BoardView {
  readonly goal: string | null;
  readonly phase: string | null;
  readonly blueprint: string;
  readonly directives: readonly Directive[];
  readonly questions: readonly Question[];
  readonly tasks: readonly WholeTask[];
  readonly checkpoints: readonly Checkpoint[];
  readonly decisions: readonly Decision[];
  readonly problems: readonly RecordProblem[];
}
