import type { Caller, Principal } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { foldName, type Identity } from "../../base/identity.js";
import type { Store } from "../../base/store/store.js";

/** What acceptance lands, and with whose rights. It outlasts the submitter's credential. */
export interface Submission {
  readonly commit: string;
  readonly check: string | null;
  readonly caller: Caller;
}

/** The last merge that failed, and was handed back to the worktree. */
export interface Conflict {
  readonly files: readonly string[];
  readonly message: string;
  /** The task's commit at the time, and the files that cannot have markers: binary ones, and those that a side deleted. */
  readonly side: string;
  readonly unmarked: readonly string[];
  /** Whether a reply has said so. */
  readonly isTold?: boolean;
}

/** An isolated task's branch and folder. It is stored as JSON. */
export interface Worktree {
  readonly taskId: string;
  readonly branch: string;
  /** The commit that it was made from, or last brought up to. */
  readonly base: string;
  /** The branch that it was made from. Null for a detached HEAD. */
  readonly onto: string | null;
  /** The branch's last commit that Baton knows of, from which it is made again if someone deletes it. */
  readonly head: string;
  /** Once it is not `open`, the folder is removed. The row stays if the branch holds other work, for a later claim. */
  readonly state: "open" | "dropped" | "landed";
  /** A new one each time that it is made. */
  readonly folder?: string | undefined;
  /** When the folder was complete, by the system's clock. Until then it holds nobody's work. */
  readonly readyAt?: number | undefined;
  readonly conflict?: Conflict | undefined;
  readonly submission?: Submission | undefined;
}

/** Ends the name of a folder with files that a removed worktree held and git did not take. */
export const KEPT = "-kept";
const DISCARDED_KEY = "worktrees.discarded";

export class WorktreeTable {
  constructor(private readonly store: Store) {}

  all(): Worktree[] {
    return this.store
      .sql<{ data: string }>("SELECT data FROM worktrees")
      .all()
      .map(({ data }) => JSON.parse(data) as Worktree);
  }

  find(taskId: string): Worktree | undefined {
    const row = this.store.sql<{ data: string }>("SELECT data FROM worktrees WHERE task_id = ?").get(taskId);
    return row && (JSON.parse(row.data) as Worktree);
  }

  save(worktree: Worktree): void {
    this.store.sql("INSERT OR REPLACE INTO worktrees VALUES (?, ?)").run(worktree.taskId, JSON.stringify(worktree));
  }

  /** Does nothing for a task that has no worktree. */
  update(taskId: string, change: Partial<Worktree>): void {
    this.store.transaction(() => {
      const old = this.find(taskId);
      if (old !== undefined) this.save({ ...old, ...change });
    });
  }

  removeIfClosed(taskId: string): void {
    this.store.sql("DELETE FROM worktrees WHERE task_id = ? AND data ->> 'state' != 'open'").run(taskId);
  }

  /** The folders that are moved aside, and not yet deleted. */
  discarded(): string[] {
    return JSON.parse(this.store.metadata(DISCARDED_KEY) ?? "[]") as string[];
  }

  addDiscarded(folder: string): void {
    this.store.transaction(() => this.saveDiscarded([...this.discarded(), folder]));
  }

  removeDiscarded(folder: string): void {
    this.store.transaction(() => this.saveDiscarded(this.discarded().filter((other) => other !== folder)));
  }

  /** The labels of a principal that were last told that they work in a task's worktree. */
  usersOf({ name }: Principal): { agent: string; taskId: string }[] {
    const sql = "SELECT agent, task_id AS taskId FROM worktree_users WHERE principal = ?";
    return this.store.sql<{ agent: string; taskId: string }>(sql).all(name);
  }

  addUser({ principal, agent = "" }: Identity, taskId: string): void {
    this.store.sql("INSERT OR REPLACE INTO worktree_users VALUES (?, ?, ?)").run(principal, foldName(agent), taskId);
  }

  /** Call it once an agent knows that it has left a task's worktree. */
  removeUser({ principal, agent = "" }: Identity, taskId: string): void {
    const sql = "DELETE FROM worktree_users WHERE principal = ? AND agent = ? AND task_id = ?";
    this.store.sql(sql).run(principal, foldName(agent), taskId);
  }

  private saveDiscarded(folders: readonly string[]): void {
    this.store.setMetadata(DISCARDED_KEY, JSON.stringify(folders));
  }
}

export class HandedBack extends BatonError {
  constructor(
    readonly taskId: string,
    { files, message }: Pick<Conflict, "files" | "message">,
    suggestion = "Edit those files so that both sides' work stands and no marker is left. Then call again.",
  ) {
    super("CONFLICT", message, suggestion, { details: { files: files.slice(0, 100) } });
  }
}
