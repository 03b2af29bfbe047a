import { existsSync, readdirSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Caller, Principal, RunGrant } from "../../base/caller.js";
import { type Clock, MINUTE } from "../../base/clock.js";
import type { BatonError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { secretId, shortId } from "../../base/ids.js";
import { LIMITS } from "../../base/limits.js";
import { FileLock } from "../../base/store/locks.js";
import type { Store } from "../../base/store/store.js";
import { shorten } from "../wording.js";

/** `failed` and `sent back` use an attempt. */
export type RunOutcome = "done" | "review" | "blocked" | "sent back" | "failed" | "asked" | "stepped aside" | "stopped";

/** One start of a builder or a reviewer on one task. */
export interface Run extends RunGrant {
  readonly client: string;
  readonly attempt: number;
  /** The `baton build` that watches it. */
  readonly watcher: string;
  /** In the environment of all that it starts. */
  readonly marker: string;
  readonly started: number;
  /** How many checkpoints and notes the task had then, to tell whether it has changed since. */
  readonly entries?: number;
  /** How often it has called Baton, and what it began last. */
  readonly calls?: number;
  readonly action?: string;
  readonly cost?: number | undefined;
  /** Why its last call to finish the task was refused. */
  readonly refusal?: RunRefusal | undefined;
  /** Who has asked its watcher to end it. */
  readonly stoppedBy?: string;
  readonly ended?: number;
  readonly outcome?: RunOutcome;
  readonly reason?: string | undefined;
  /** Whether it used the last attempt, so that the count begins anew. */
  readonly wasLast?: boolean;
}

export interface RunRefusal {
  readonly message: string;
  /** Set if the landing stepped aside for someone's work in the project's folder: these files, or a merge or the like. */
  readonly inTheWay?: readonly string[] | undefined;
}

/** All runs are labels of this principal, so that a claim passes from one to the next. No token can have its name. */
export const BUILD: Principal = { name: "[build]", role: "builder" };

export const RUN_SECRET_PREFIX = "baton_run_";
const FOLDER = "runs";
const LONGEST_REFUSAL = 4_000;

export function callerOf({ id, job, taskId, agent }: RunGrant): Caller {
  return {
    principal: { ...BUILD, role: job === "build" ? "builder" : "planner", run: { id, job, taskId, agent } },
    agent,
  };
}

/** The runs of every `baton build` on the state folder, and their credentials. A watcher lives while it holds its file lock. */
export class RunTable {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  /** @param reviews Whether it starts a reviewer for each task in review. */
  async addWatcher(reviews: boolean): Promise<{ name: string; remove(): Promise<void> }> {
    await this.store.makeFolder(FOLDER);
    await this.removeStaleLocks();
    const name = `${shortId(reviews ? "reviews" : "builds")}.lock`;
    const lock = new FileLock(this.pathOf(name));
    await lock.acquire();
    const remove = (): Promise<void> => {
      lock.close();
      return rm(this.pathOf(name), { force: true });
    };
    return { name, remove };
  }

  hasReviewer(): boolean {
    return this.lockFiles("reviews").some((path) => FileLock.isHeld(path));
  }

  isWatched({ watcher }: Run): boolean {
    return FileLock.isHeld(this.pathOf(watcher));
  }

  /** Undefined if the task has a run already. The secret is not kept. */
  begin(
    fields: Pick<Run, "job" | "taskId" | "client" | "attempt" | "watcher" | "entries">,
  ): { run: Run; secret: string } | undefined {
    const secret = RUN_SECRET_PREFIX + secretId();
    const data = JSON.stringify({ ...fields, marker: shortId("run"), started: this.clock.now() });
    const { changes, lastInsertRowid } = this.store
      .sql("INSERT OR IGNORE INTO runs (task_id, token, data) VALUES (?, ?, ?)")
      .run(fields.taskId, sha256(secret), data);
    return changes === 0 ? undefined : { run: toRun({ id: Number(lastInsertRowid), data }), secret };
  }

  /** Takes over the runs whose watcher has died. */
  adopt(watcher: string): Run[] {
    const orphans = (): Run[] => this.underWay().filter((run) => run.watcher !== watcher && !this.isWatched(run));
    if (orphans().length === 0) return [];
    return this.store.transaction(() =>
      orphans().map((run) => {
        this.revoke(run);
        return this.update(run, { watcher });
      }),
    );
  }

  /** Whom a secret stands for. Undefined for one that was never a run's, and `lapsed` once its run or its watcher has ended. */
  verify(secret: string): Principal | "lapsed" | undefined {
    if (!secret.startsWith(RUN_SECRET_PREFIX)) return undefined;
    const holder = (): Run | undefined => this.select("token = ?", sha256(secret)).find((run) => this.isWatched(run));
    const run = holder();
    return run === undefined ? "lapsed" : { ...callerOf(run).principal, isRevoked: () => holder() === undefined };
  }

  revoke({ id }: Run): void {
    this.store.sql("UPDATE runs SET token = NULL WHERE id = ?").run(id);
  }

  /** Ends a run's credential, and leaves word for its watcher. Undefined if it is not under way. */
  requestStop(id: number, by: string): Run | undefined {
    return this.store.transaction(() => {
      const [run] = this.select("id = ? AND data ->> 'ended' IS NULL", id).filter((one) => this.isWatched(one));
      if (run === undefined) return undefined;
      this.revoke(run);
      return this.update(run, { stoppedBy: by });
    });
  }

  /** A run whose `baton build` was killed has ended with it, although no later one has recorded that yet. */
  settled(run: Run): Run {
    const isOrphan = run.ended === undefined && !this.isWatched(run);
    return isOrphan ? { ...run, outcome: "stopped", reason: "Its baton build was killed." } : run;
  }

  /** The run as it is stored now. */
  current<Known extends RunGrant>(run: Known): Known & Partial<Run> {
    return { ...run, ...this.select("id = ?", run.id)[0] };
  }

  update<Known extends RunGrant>(run: Known, change: Partial<Run>): Known {
    return this.store.transaction(() => {
      const next = { ...this.current(run), ...change };
      this.store.sql("UPDATE runs SET data = ? WHERE id = ?").run(JSON.stringify(next), run.id);
      return next;
    });
  }

  /** @param action Absent for a client's hook, whose client says better what it does. */
  noteCall(run: RunGrant, action: string | undefined): void {
    this.store.ifRoom(() => this.update(run, { calls: (this.current(run).calls ?? 0) + 1, ...(action && { action }) }));
  }

  noteRefusal(run: RunGrant, error: BatonError): void {
    const { code, message, retryable, details } = error;
    // The landing goes on, and notes its own failure.
    if (code === "TIMEOUT") return;
    const stepsAside = retryable && (code === "CONFLICT" || code === "CLAIMED") && Array.isArray(details?.files);
    const refusal = {
      message: shorten(`${code}: ${message}`, LONGEST_REFUSAL),
      inTheWay: stepsAside ? (details.files as string[]) : details?.inProgress ? [] : undefined,
    };
    this.store.ifRoom(() => this.update(run, { refusal }));
  }

  /** Also forgets the oldest runs beyond the limit. */
  async end(run: Run, ending: Pick<Run, "outcome" | "reason" | "wasLast">): Promise<Run> {
    this.revoke(run);
    // No attempt follows one that the owner has stopped.
    const wasLast = this.current(run).stoppedBy !== undefined || ending.wasLast;
    const ended = this.update(run, { ...ending, wasLast, ended: this.clock.now() });
    for (const old of this.select("id <= ? AND data ->> 'ended' NOT NULL", run.id - LIMITS.runsKept)) {
      await rm(this.logOf(old), { force: true });
      this.store.sql("DELETE FROM runs WHERE id = ?").run(old.id);
    }
    return ended;
  }

  underWay(): Run[] {
    return this.select("data ->> 'ended' IS NULL");
  }

  /** The latest first. */
  all(): Run[] {
    return this.select("true");
  }

  of(taskId: string): Run[] {
    return this.select("task_id = ?", taskId);
  }

  logOf({ id }: Run): string {
    return this.pathOf(`${id}.log`);
  }

  /** Those that a killed watcher has left. A new one's exists for a moment before it is held. */
  private async removeStaleLocks(): Promise<void> {
    for (const path of this.lockFiles()) {
      const isOld = (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < Date.now() - MINUTE;
      if (isOld && !FileLock.isHeld(path)) await rm(path, { force: true });
    }
  }

  private lockFiles(prefix = ""): string[] {
    const names = existsSync(this.pathOf("")) ? readdirSync(this.pathOf("")) : [];
    return names.filter((name) => name.startsWith(prefix) && name.endsWith(".lock")).map((name) => this.pathOf(name));
  }

  private select(condition: string, ...values: (string | number)[]): Run[] {
    const sql = `SELECT id, data FROM runs WHERE ${condition} ORDER BY id DESC`;
    return this.store
      .sql<{ id: number; data: string }>(sql)
      .all(...values)
      .map(toRun);
  }

  private pathOf(name: string): string {
    return join(this.store.folder, FOLDER, name);
  }
}

function toRun({ id, data }: { id: number; data: string }): Run {
  const run = JSON.parse(data) as Run;
  return { ...run, id, agent: `${run.job === "build" ? "run" : "review"}-${id}` };
}
