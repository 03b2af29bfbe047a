// What a landing works with, whether it is of a task in the shared folder, an isolated one, or one that is taken out.

import type { Call, Caller } from "../../base/caller.js";
import { identityKey } from "../../base/identity.js";
import type { Script } from "../../execution/run/commands.js";
import type { ChangeResult, Exclusive } from "../../files/changes/types.js";
import type { Combination } from "../../git/branches/combine.js";
import type { Repository } from "../../git/repository.js";
import type { CommitMessage, Committed, ExpectedFiles, FileStatus } from "../../git/types.js";
import type { Board } from "../board.js";
import type { Adoption } from "../git/adoptions.js";
import type { CheckpointResult } from "../operations/checkpoint-record.js";
import type { Project } from "../project.js";
import type { MissingFile } from "./missing-work.js";

export interface Check extends Script {
  readonly owner: "task" | "project";
}

/** An isolated task's work merged with the tip. All in it follows from the three commits. */
export interface Merge extends Combination {
  readonly of: Readonly<Record<"base" | "side" | "tip", string>>;
  /** What it changes on the tip, and the files to which it adds the markers of a conflict. */
  readonly files: readonly FileStatus[];
  readonly marked: readonly string[];
  /** The last commit that the side and the tip share, unless the tip has lost the base. */
  readonly fork: string | undefined;
}

/** What the branch would become. */
export interface Candidate {
  readonly taskId: string;
  /** As `taskVersionOf` gives it. */
  readonly taskVersion: string;
  readonly checks: readonly Check[];
  /** The commit, and the tip that it builds on. Absent where there is no single repository, and checks run in place. */
  readonly commits: { readonly commit: string; readonly tip: string | null; readonly merge?: Merge } | undefined;
  /** The journal's position. */
  readonly position: number;
  /** The task's own work that git does not take, and others' uncommitted files. A check sees neither. */
  readonly missing: readonly string[];
  readonly absent: readonly string[];
}

/** That a candidate passed its checks. */
export interface Proof {
  readonly candidate: Candidate;
  /** On what the checks changed. The first call starts to work them out. It never rejects. */
  readonly notes: () => Promise<readonly string[]>;
  /** To be told, and recorded on the task. */
  readonly remarks: readonly string[];
}

/** A checkpoint that has been worked out under the lock. It is valid only while that is held. */
export interface Proposal {
  /** What has to pass first. */
  readonly checks: readonly Check[];
  readonly movesBranch: boolean;
  draft(): Promise<Candidate>;
  /** Throws `Outdated`, and changes nothing, if the proof is not of what would be committed. */
  commit(proof?: Proof): Promise<CheckpointResult>;
}

/** A call that holds the project's lock. */
export interface LockedCall {
  readonly project: Project;
  readonly board: Board;
  readonly held: Exclusive;
  readonly call: Call;
  /** What the same landing last proposed. */
  readonly earlier?: Candidate;
}

export type Propose = (locked: LockedCall) => Promise<Proposal>;

/** What one kind of checkpoint commits. */
export interface Work {
  /** Absent where there is none to commit to. */
  readonly repository: Repository | undefined;
  /** The branch that gets the commit, if that is not the current one. */
  readonly branch?: string | undefined;
  /** Where that branch is now. */
  readonly head: string | null;
  /** Whether it has anything new to commit. */
  readonly isNew: boolean;
  /** Whose rights and name it lands with, if not the caller's. */
  readonly submitter?: Caller;
  readonly missing: readonly MissingFile[];
  readonly absent: readonly string[];
  readonly adopted: readonly Adoption[];
  /** Why the task can be finished only with `force`. */
  readonly objections: readonly string[];
  readonly notes: readonly string[];
  /** The commit that would result, on no branch. Absent where there is no single repository. */
  readonly draft?: (() => Promise<NonNullable<Candidate["commits"]>>) | undefined;
  /** @param expected What was checked. With it, a commit is made even where no file has changed. */
  commit(message: CommitMessage, expected: ExpectedFiles | undefined): Promise<Landed | undefined>;
}

export interface Landed extends Pick<Committed, "commit" | "head" | "files" | "leftOut" | "notes"> {
  /** What it wrote in the project's folder. */
  readonly change?: ChangeResult | undefined;
}

/** Differs once a task has another status, holder or checkpoint. */
export function taskVersionOf(board: Board, taskId: string): string {
  const claim = board.lastClaimOn(taskId);
  const holder = claim !== undefined && claim.state !== "ended" && identityKey(claim);
  return JSON.stringify([board.find(taskId)?.status, holder, board.checkpointsOf(taskId).length]);
}

/** Call it once the lock is free, since removing a worktree takes time. */
export async function withWorktreeRemoved({ worktrees }: Project, result: CheckpointResult): Promise<CheckpointResult> {
  return result.taskId === null
    ? result
    : { ...result, notes: [...result.notes, ...(await worktrees.tidy(result.taskId))] };
}

/** What comes of a proposal: the checkpoint is made, or there is something to check. */
export type Step =
  { readonly result: CheckpointResult } | { readonly result?: undefined; readonly candidate: Candidate };
