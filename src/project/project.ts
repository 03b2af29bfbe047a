import { type Call, signatureOf } from "../base/caller.js";
import { type Clock, SECOND } from "../base/clock.js";
import { DASHBOARD_LABEL, dashboardSignature } from "../base/labels.js";
import type { Log } from "../base/log.js";
import { isDiskFull } from "../base/store/sqlite.js";
import type { Store } from "../base/store/store.js";
import type { Exclusive } from "../files/changes/changes.js";
import { Board } from "./board.js";
import { KnownCheckTable, ProjectCheck } from "./checks.js";
import { AgentTable } from "./claims/agents.js";
import { type Claim, ClaimTable } from "./claims/claim-table.js";
import { claimGuard } from "./claims/enforcement.js";
import { renewOrLapse } from "./claims/renewal.js";
import { STATUS_INTENT, statusRecovery } from "./claims/settling.js";
import { EventLog } from "./events.js";
import { type WorktreeParts, Worktrees } from "./isolation/worktrees.js";
import { Landings } from "./landing/landings.js";
import { Marks } from "./landing/marks.js";
import { News } from "./news/news.js";
import { CHECKPOINT_INTENT, checkpointRecovery } from "./operations/checkpoint-record.js";
import { LongPolls } from "./operations/wait.js";
import { OwnCallTable } from "./own-tools/own-calls.js";
import type { Pause } from "./pause.js";
import { shortcutGuard } from "./shortcut-guard.js";
import { highestNumber, type Signature, timestamp } from "./record/ids.js";
import { RecordFiles } from "./record/record-files.js";
import { RunTable } from "./runs/run-table.js";
import { type CheckServices, hasServers, runsCommand, type WorkingCopy } from "./working-copy.js";

export interface ProjectSettings {
  readonly leaseSeconds: number;
  readonly defaultEncoding?: string;
  readonly isolateTasks: boolean;
  readonly runWaitSeconds: number;
}

export interface ProjectParts extends CheckServices, WorktreeParts {
  readonly settings: ProjectSettings;
  readonly store: Store;
  readonly pause: Pause;
  readonly workingCopy: WorkingCopy;
  readonly clock: Clock;
  readonly log: Log;
}

/** A call, with the project and the working copy that the pipeline resolved for it. */
export interface CallScope {
  readonly project: Project;
  readonly workingCopy: WorkingCopy;
  readonly call: Call;
}

export interface BoardSnapshot {
  readonly board: Board;
  /** The position of the last event that the board reflects. */
  readonly position: number;
  /** False if some of its events are still to be announced. */
  readonly isAnnounced: boolean;
}

type IdSeries = "task" | "checkpoint" | "decision" | "question";

/** How long a read waits for the write lock in order to announce new events. The next read tries again. */
const ANNOUNCE_WAIT_MS = SECOND / 2;

/**
 * One plan and those who work on it. The four files are the record, and the store adds the claims and events. Its lock
 * is that of its own folder, and is taken before any other working copy's.
 */
export class Project {
  readonly settings: ProjectSettings;
  readonly store: Store;
  readonly pause: Pause;
  /** The project's own folder, which holds the four files. */
  readonly workingCopy: WorkingCopy;
  readonly clock: Clock;
  readonly log: Log;
  readonly recordFiles: RecordFiles;
  readonly claims: ClaimTable;
  readonly agents: AgentTable;
  readonly ownCalls: OwnCallTable;
  readonly events: EventLog;
  readonly news: News;
  readonly runs: RunTable;
  readonly checks: KnownCheckTable;
  readonly longPolls: LongPolls;
  readonly projectCheck: ProjectCheck;
  readonly marks: Marks;
  readonly landings: Landings;
  readonly worktrees: Worktrees;
  readonly services: CheckServices;

  private constructor(parts: ProjectParts) {
    const { settings, store, pause, workingCopy, clock, log } = parts;
    this.settings = settings;
    this.store = store;
    this.pause = pause;
    this.workingCopy = workingCopy;
    this.clock = clock;
    this.log = log;
    this.recordFiles = new RecordFiles(workingCopy.workspace, settings.defaultEncoding);
    this.claims = new ClaimTable(store, clock, settings.leaseSeconds * SECOND);
    this.agents = new AgentTable(store, clock);
    this.ownCalls = new OwnCallTable(store);
    this.events = new EventLog(store, clock);
    this.news = new News(this);
    this.runs = new RunTable(store, clock);
    this.checks = new KnownCheckTable(store);
    this.longPolls = new LongPolls(this);
    this.projectCheck = new ProjectCheck(store);
    this.marks = new Marks(store, workingCopy.git);
    this.landings = new Landings(this);
    this.worktrees = new Worktrees(this, parts);
    this.services = parts;
  }

  static async open(parts: ProjectParts): Promise<Project> {
    const project = new Project(parts);
    const { changes, workspace } = project.workingCopy;
    changes.addGuard(claimGuard(project));
    changes.addGuard(shortcutGuard(project));
    changes.addRecovery(CHECKPOINT_INTENT, checkpointRecovery(project));
    changes.addRecovery(STATUS_INTENT, statusRecovery(project));
    // The first reply after a crash must not show a checkpoint half made.
    await changes.recover().catch((error: unknown) => project.log.error({ err: error }, "Recovery failed"));
    if (!workspace.mounts.root.readOnly) project.worktrees.recover();
    return project;
  }

  /** Whether closing it would end something that a call has begun. */
  get isBusy(): boolean {
    const { workingCopy, landings, worktrees } = this;
    return runsCommand(workingCopy) || hasServers(workingCopy) || landings.isBusy || worktrees.isBusy;
  }

  /** Closes the project's working copy too. The store is left to whoever opened it. */
  async close(): Promise<void> {
    await this.longPolls.close();
    await this.landings.close();
    await this.worktrees.close();
    await this.workingCopy.close();
  }

  /** The board, if a claim may hold in this working copy. Claims reserve files only in the project's own folder. */
  async boardIfClaimed(workingCopy: WorkingCopy): Promise<Board | undefined> {
    return workingCopy === this.workingCopy && this.claims.live().length > 0 ? this.board() : undefined;
  }

  async board(): Promise<Board> {
    const record = await this.recordFiles.read();
    // The files of a folder that is away read as an empty plan, which a long poll would announce.
    await this.workingCopy.presence.check();
    const marks = await this.marks.confirm(record.plan.content, record.archive.content);
    const read = (): Board =>
      new Board(record, {
        claims: this.claims.all(),
        leastNumber: this.highestUsed("task") + 1,
        knownChecks: this.checks.all(),
        worktrees: this.worktrees.table.all(),
        marks,
      });
    const board = read();
    const isDue = ({ taskId, isWaiting, expires }: Claim): boolean =>
      expires <= this.clock.now() || isWaiting !== (board.openQuestionOn(taskId) !== undefined);
    const due = board.claims.filter((claim) => claim.state === "live" && isDue(claim));
    if (due.length === 0) return board;
    await renewOrLapse(this, board, due);
    return read();
  }

  /** Takes the write lock only when the board has events that are not yet announced. */
  async snapshot(waitMs = ANNOUNCE_WAIT_MS): Promise<BoardSnapshot> {
    // Taken first, so that it never covers an event that the board does not show.
    const position = this.events.position();
    const board = await this.board();
    if (!this.events.isBehind(board)) return { board, position, isAnnounced: true };
    const signal = AbortSignal.timeout(waitMs);
    try {
      return await this.store.lock.hold(async () => {
        return { board: await this.announce(), position: this.events.position(), isAnnounced: true };
      }, signal);
    } catch (error) {
      if (signal.aborted || isDiskFull(error)) return { board, position, isAnnounced: false };
      throw error;
    }
  }

  /** Runs work under the write lock, and announces what it changed as the caller's doing. */
  locked<T>(call: Call, work: (board: Board, held: Exclusive) => Promise<T>): Promise<T> {
    return this.workingCopy.changes.exclusive(call, async (held) => {
      const result = await work(await this.announce(), held);
      await this.announce(call).catch((error: unknown) => {
        this.log.warn({ err: error }, "A change to the handoff was not announced");
      });
      return result;
    });
  }

  signature({ caller }: Call): Signature {
    const author = caller.agent === DASHBOARD_LABEL ? dashboardSignature(caller.principal) : signatureOf(caller);
    return { author, time: timestamp(this.clock.now()) };
  }

  /** The highest number that this state folder has ever seen in a series, whatever has been deleted since. */
  highestUsed(series: IdSeries): number {
    return Number(this.store.metadata(`handoff.highest.${series}`) ?? 0);
  }

  noteUsed(series: IdSeries, number: number): void {
    if (number > this.highestUsed(series)) this.store.setMetadata(`handoff.highest.${series}`, String(number));
  }

  /** Frees a number that was set aside and never used. */
  releaseUnused(series: IdSeries, number: number): void {
    if (number === this.highestUsed(series)) this.store.setMetadata(`handoff.highest.${series}`, String(number - 1));
  }

  private async announce(call?: Call): Promise<Board> {
    const board = await this.board();
    this.noteNumbers(board);
    // A task is still the same under a title that a handoff tool gave it, or that it got while it was held.
    this.checks.learn(board.tasks, (id) => call !== undefined || board.liveClaimOn(id) !== undefined);
    this.events.announce(board, call?.caller);
    return board;
  }

  private noteNumbers({ record: { plan, checkpoints, decisions, archive }, questions }: Board): void {
    this.noteUsed("question", highestNumber([...questions, ...archive.content.questions].map(({ id }) => id)));
    this.noteUsed("task", plan.content.nextNumber - 1);
    this.noteUsed("checkpoint", checkpoints.content.highest.checkpoint);
    this.noteUsed("decision", highestNumber([...decisions.content.sections.keys()]));
  }
}
