import { rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../base/clock.js";
import { BatonError, shuttingDown } from "../../base/errors.js";
import { CLOCK_LAG_MS, TICK_MS } from "../../base/fingerprint.js";
import { exists, removeGently } from "../../base/host-files.js";
import { shortId } from "../../base/ids.js";
import { lazyImport } from "../../base/lazy.js";
import { KeptOpen } from "../../base/store/kept-open.js";
import { WriteLock } from "../../base/store/locks.js";
import { explainSystemError, unlessMissing } from "../../base/system-errors.js";
import { allFinished, unlessAborted } from "../../base/waiting.js";
import { relocate, spellingsOfRoot } from "../../execution/sandbox/relocation.js";
import type { Guard } from "../../files/changes/types.js";
import { linkedFoldersOf } from "../../git/checkouts/linked.js";
import type { WorktreeRequest } from "../../git/checkouts/worktrees.js";
import type { Repository } from "../../git/repository.js";
import type { Project } from "../project.js";
import { isRecordFile, RECORD_FILES } from "../record/record-files.js";
import { serverCall } from "../server-call.js";
import { isWarm, runsCommand, type WorkingCopy } from "../working-copy.js";
import { KEPT, type Worktree, WorktreeTable } from "./worktree-table.js";

export interface WorktreeParts {
  /** Makes the folder that holds the project's worktrees, and gives its real path. */
  readonly worktreeFolder: () => Promise<string>;
  /** Opens a worktree as a working copy with a journal of its own. */
  readonly openWorktree: (folder: string, stateFolder: string) => Promise<WorkingCopy>;
}

const DISCARDED = ".baton-discarded";
const IDLE_MS = 2 * SECOND;
const WARM_IDLE_MS = 5 * MINUTE;
const loadLeftovers = lazyImport(() => import("./leftovers.js"));

/** Makes, opens and removes the worktrees of isolated tasks. Its lock may be taken under the project's, never before it. */
export class Worktrees {
  readonly table: WorktreeTable;
  /** By folder. One that lies idle is closed, with all its programs. */
  private readonly copies: KeptOpen<WorkingCopy>;
  private readonly journals: string;
  private readonly stopping = new AbortController();
  private readonly pending = new Set<Promise<unknown>>();
  /** By task, the removals whose notes nobody has fetched yet. */
  private readonly begun = new Map<string, Promise<string[]>>();
  private deleting = Promise.resolve();
  private lock: WriteLock | undefined;

  constructor(
    private readonly project: Project,
    private readonly parts: WorktreeParts,
  ) {
    this.table = new WorktreeTable(project.store);
    this.copies = new KeptOpen(
      { idleMs: (copy) => (isWarm(copy) ? WARM_IDLE_MS : IDLE_MS), isBusy: runsCommand },
      project.log,
    );
    this.journals = join(project.store.folder, "worktrees");
  }

  get isBusy(): boolean {
    return this.copies.size > 0 || this.pending.size > 0;
  }

  /** Runs work in a task's working copy, or gives undefined where the task has none on disk. */
  async ifPresent<T>(taskId: string, work: (copy: WorkingCopy) => Promise<T>): Promise<T | undefined> {
    const folder = await presentFolder(this.table.find(taskId));
    return folder === undefined ? undefined : this.open(taskId, folder, work);
  }

  /** Runs work in a task's working copy. If someone has deleted that, it is made again, and this call says so instead. */
  async use<T>(taskId: string, signal: AbortSignal, work: (copy: WorkingCopy) => Promise<T>): Promise<T> {
    const { folder, loss } = await unlessAborted(this.ensure(taskId), signal);
    if (loss !== undefined)
      throw new BatonError("CONFLICT", loss, "See what is missing, and then call again.", { retryable: true });
    return this.open(taskId, folder, work);
  }

  /** Makes a task's folder unless it is there. `loss` tells of one that was deleted, and `unlent` of what the new one lacks. */
  async ensure(taskId: string): Promise<{ folder: string; loss?: string; unlent?: readonly string[] }> {
    this.begun.delete(taskId);
    const ready = await presentFolder(this.table.find(taskId));
    if (ready !== undefined) return { folder: ready };
    return this.locked(async (repository) => {
      const worktree = this.table.find(taskId);
      if (worktree === undefined)
        throw new BatonError("CONFLICT", `${taskId} has no worktree any more.`, "Call resume.");
      const salvaged = await salvage(repository, worktree);
      const made = await presentFolder(worktree);
      if (made !== undefined) return { folder: made };

      const { branch, head, readyAt } = worktree;
      if (worktree.folder !== undefined) await this.discard(repository, worktree.folder);
      const folder = join(await this.parts.worktreeFolder(), shortId(taskId));
      this.table.update(taskId, { folder, readyAt: undefined });
      const unlent = await this.fill(repository, { folder, branch, start: head, without: RECORD_FILES });
      // The times of files lag the clock by a tick, and must tell what is written from now on from what was copied.
      this.table.update(taskId, { readyAt: await sleep(CLOCK_LAG_MS, Date.now()) });
      this.settleLater(taskId);
      const loss = `The worktree of ${taskId} was deleted, and has been made again from ${branch}, which holds all that was committed. history lists later edits, which undo with putBack brings back.`;
      return { folder, unlent, loss: readyAt === undefined ? undefined : [loss, ...salvaged].join(" ") };
    });
  }

  /**
   * Removes the worktree of a task that has landed or is dropped, once all in it is saved. It never rejects.
   * @returns Notes on where any work that has not landed is now.
   */
  async tidy(taskId: string): Promise<string[]> {
    const begun = this.begun.get(taskId);
    this.begun.delete(taskId);
    if (begun !== undefined) return begun;
    const worktree = this.table.find(taskId);
    if (worktree === undefined || worktree.state === "open") return [];
    return this.locked((repository) => this.remove(repository, taskId)).catch((error: unknown) => {
      this.warn(error, { taskId }, "A worktree could not be removed yet");
      return [
        `The worktree of ${taskId}, on ${worktree.branch}, stays for now.${error instanceof BatonError ? ` ${error.message}` : ""}`,
      ];
    });
  }

  /** Starts what the next `tidy` waits for, so that a worktree goes while its task's record is being committed. */
  beginToTidy(taskId: string): void {
    if (this.table.find(taskId)?.state === "landed") this.begun.set(taskId, this.tidy(taskId));
  }

  /** Finishes, in the background, the removals that a crash or a stop has cut short. */
  recover(): void {
    for (const { taskId, folder } of this.table.all()) if (folder !== undefined) void this.tidy(taskId);
    for (const folder of this.table.discarded()) this.deleteLater(folder);
  }

  async close(): Promise<void> {
    this.stopping.abort(shuttingDown());
    await Promise.allSettled(this.pending);
    await this.copies.closeAll();
    this.lock?.close();
  }

  private async fill(repository: Repository, request: WorktreeRequest): Promise<readonly string[]> {
    const { workspace } = this.project.workingCopy;
    const lender = await this.project.services.lender();
    const [, { loans, unlent }] = await allFinished([
      repository.addWorktree(request),
      repository.head().then((tip) => lender.offer(repository, tip, request.start)),
    ]);
    const relocated = (text: string): string => relocate(text, spellingsOfRoot(workspace), request.folder);
    await lender.copy(loans, request.folder, { skips: () => false, relocate: relocated, signal: this.stopping.signal });
    return unlent;
  }

  /** It only saves time, so a failure is of no account. */
  private settleLater(taskId: string): void {
    const settle = async (repository: Repository): Promise<void> => {
      const folder = await presentFolder(this.table.find(taskId));
      if (folder !== undefined) await repository.settleWorktree(folder);
    };
    sleep(TICK_MS, settle, { signal: this.stopping.signal })
      .then((work) => this.locked(work))
      .catch(() => {});
  }

  private async remove(repository: Repository, taskId: string): Promise<string[]> {
    const worktree = this.table.find(taskId);
    if (worktree === undefined || worktree.state === "open") return [];
    const { folder, branch } = worktree;
    const notes = await this.save(repository, worktree);
    const isClaimedAgain = this.project.store.transaction(() => {
      if (this.table.find(taskId)?.state === "open") return true;
      this.table.update(taskId, { readyAt: undefined });
      return false;
    });
    if (isClaimedAgain) return notes;
    if (folder !== undefined) await this.discard(repository, folder);

    const isDeleted = await repository.deleteIfMerged(branch);
    // A branch that landed without a merge would land a second time if the task were claimed again.
    const isRebased =
      !isDeleted && worktree.state === "landed" && !(await repository.isAncestor(worktree.base, "HEAD"));
    const kept = isRebased ? await repository.keepBranch(branch) : undefined;
    if (!isDeleted && !(kept && (await repository.deleteIfMerged(branch, kept)))) {
      this.table.update(taskId, { folder: undefined, head: (await repository.branchTip(branch)) ?? worktree.head });
      return [
        `The commits of ${taskId} that the current branch lacks stay on the branch ${branch}, from which a new claim would go on.`,
        ...notes,
      ];
    }
    await rm(join(this.journals, taskId), { recursive: true, force: true });
    this.table.removeIfClosed(taskId);
    return kept === undefined ? notes : [`Its own commits stay on the branch ${kept}.`, ...notes];
  }

  /** After this, deleting the worktree's folder loses nothing. */
  private async save(repository: Repository, worktree: Worktree): Promise<string[]> {
    const salvaged = await salvage(repository, worktree);
    const folder = await presentFolder(worktree);
    if (folder === undefined) return salvaged;
    const { saveLeftovers } = await loadLeftovers();
    const notes = await this.open(worktree.taskId, folder, (copy) => saveLeftovers(this.project, copy, worktree));
    if (notes !== false) return notes;
    await this.copies.close(folder);
    return [
      `The worktree of ${worktree.taskId} holds files that cannot be read or moved, and is kept as ${await keepWhole(folder)} in the owner's WORKTREE_DIR.`,
    ];
  }

  /** Deleting a large folder takes seconds, so it is moved aside and goes later. */
  private async discard(repository: Repository, folder: string): Promise<void> {
    await this.copies.close(folder);
    await unlessMissing(rename(folder, folder + DISCARDED));
    this.table.addDiscarded(folder + DISCARDED);
    this.deleteLater(folder + DISCARDED);
    await repository.forgetWorktree(folder);
  }

  /** Closing stops it, and the next start goes on. */
  private deleteLater(folder: string): void {
    const deletion = this.deleting
      .then(() => removeGently(folder, this.stopping.signal))
      .then(() => this.table.removeDiscarded(folder))
      .catch((error: unknown) => this.warn(error, { folder }, "A worktree was not deleted"));
    this.deleting = this.track(deletion);
  }

  /** What closing has cut short is no fault. */
  private warn(err: unknown, about: object, message: string): void {
    if (!this.stopping.signal.aborted) this.project.log.warn({ err, ...about }, message);
  }

  private open<T>(taskId: string, folder: string, work: (copy: WorkingCopy) => Promise<T>): Promise<T> {
    const open = async (): Promise<WorkingCopy> => {
      const copy = await this.parts.openWorktree(folder, join(this.journals, taskId));
      copy.changes.addGuard(recordGuard(copy));
      return copy;
    };
    return this.copies.use(folder, open, work);
  }

  /** The work outlives the call that began it, since copying packages may take longer than a call. */
  private locked<T>(work: (repository: Repository) => Promise<T>): Promise<T> {
    const run = async (): Promise<T> => {
      await this.project.store.makeFolder("worktrees");
      this.lock ??= new WriteLock(this.journals);
      return this.lock.hold(async () => work(await this.repository()), this.stopping.signal);
    };
    return this.track(run()).catch((error: unknown) => {
      throw explainSystemError(error, "make or remove a worktree");
    });
  }

  private track<T>(work: Promise<T>): Promise<T> {
    this.pending.add(work);
    return work.finally(() => this.pending.delete(work));
  }

  private repository(): Promise<Repository> {
    return this.project.workingCopy.git.open(serverCall("claim_task", this.stopping.signal));
  }
}

async function presentFolder({ folder, readyAt }: Partial<Worktree> = {}): Promise<string | undefined> {
  const linked = readyAt === undefined || folder === undefined ? undefined : await linkedFoldersOf(folder);
  return linked !== undefined && (await exists(linked.gitDir)) ? folder : undefined;
}

/** Links a folder to its repository again, as after that has moved. One that git has forgotten is set aside, with a note. */
async function salvage(repository: Repository, worktree: Worktree): Promise<string[]> {
  const { folder, readyAt } = worktree;
  if (readyAt === undefined || folder === undefined || !(await exists(folder)) || (await presentFolder(worktree)))
    return [];
  await repository.repairWorktree(folder);
  if (await presentFolder(worktree)) return [];
  return [`Git no longer knew its folder, which is kept as ${await keepWhole(folder)} in the owner's WORKTREE_DIR.`];
}

/** Sets a worktree aside. Gives its new name, after that of any folder which already holds some of its files. */
async function keepWhole(folder: string): Promise<string> {
  const kept = folder + KEPT;
  const target = (await exists(kept)) ? shortId(folder) + KEPT : kept;
  await rename(folder, target);
  return target === kept ? basename(kept) : `${basename(kept)} and ${basename(target)}`;
}

/** The plan has one copy, in the project's own folder. */
function recordGuard({ workspace }: WorkingCopy): Guard {
  return ({ files }) => {
    const file = files.find(({ path, action }) => action !== "deleted" && isRecordFile(workspace.mounts, path));
    if (file === undefined) return undefined;
    throw new BatonError(
      "FORBIDDEN",
      `${file.path} is no part of an isolated task's worktree.`,
      "Change it with update_plan, record_decision or checkpoint.",
    );
  };
}
