export interface ChangeSummary {
  readonly changeId: string;
  /** The change's sequence number in the journal. */
  readonly position: number;
  readonly time: number;
  readonly principal: string;
  /** The label, where the caller stated one. */
  readonly agent?: string;
  readonly tool: string;
}

/**
 * What one step of a change did to a path. Content is given by its short hash, which for a link is that of its target.
 */
export interface PathEntry extends ChangeSummary {
  /** The step's place within its change. */
  readonly number: number;
  readonly path: string;
  /** A `folder` that was moved stands for all that it holds. */
  readonly kind: "file" | "folder" | "link";
  /** A move is `left` at its source and `arrived` at its destination. Every other step is `replaced`. */
  readonly action: "replaced" | "arrived" | "left";
  readonly deleted: boolean;
  /** The content that the step left, if known. When the path holds another now, someone changed it outside Baton. */
  readonly hash?: string | undefined;
  /** The content that the step replaced. */
  readonly hashBefore?: string | undefined;
  /** The name from which the path arrived. */
  readonly from?: string;
  /** The folder above the path with which it arrived or left. */
  readonly movedFolder?: string | undefined;
  readonly isUndo: boolean;
}

/** What is at a path now. */
export interface CurrentState {
  readonly hash?: string | undefined;
  readonly modifiedMs?: number | undefined;
}

export interface LastChangesQuery {
  /** Only changes after this position. */
  readonly after?: number;
  readonly principal?: string;
}

export interface HistoryQuery {
  /** As a caller spells it. A folder covers all that it holds. */
  readonly path?: string;
  /** A label or a principal. */
  readonly by?: string;
  /** What a person typed, for `filterFor`. Unlike `path`, it lists a change with all its paths, the matching ones first. */
  readonly pathFilter?: string;
  /** The same for the label and the principal. */
  readonly agentFilter?: string;
  /** Only changes that deleted a file that is still gone, and only those paths. */
  readonly deleted?: boolean;
  /** Only changes before this position. */
  readonly before?: number;
  readonly limit: number;
}

export interface HistoryEntry extends ChangeSummary {
  /** The first few of those that the principal may read. */
  readonly paths: readonly string[];
  readonly pathCount: number;
  /** The change that this one took back. */
  readonly undoes?: string;
  /** Whether all of it has been taken back, by undos that still stand. */
  readonly undone: boolean;
}

export interface HistoryPage {
  /** The newest first. */
  readonly changes: readonly HistoryEntry[];
  /** The `before` of the next page, when there may be one. */
  readonly next?: number;
}

/** Where a page of one change's diff starts. */
export type DetailPosition = readonly [file: number, character: number];

export interface ChangeDetail extends HistoryEntry {
  readonly diff: string;
  readonly next?: DetailPosition;
}

export interface Space {
  readonly changes: number;
  /** What the kept versions take on disk. */
  readonly bytes: number;
}

export interface Purged extends Space {
  /** The other names under which versions of the path were purged. */
  readonly earlierNames: readonly string[];
}

export interface PurgeQuery {
  /** Only changes before this time. */
  readonly before?: number;
  /** Only the versions of this file or folder, under this name and its earlier ones. */
  readonly path?: string;
  /** Refuses, with CONFLICT, if a change after this position concerns the path. */
  readonly asOf?: number;
}
