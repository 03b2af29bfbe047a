import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../base/clock.js";
import { sha256, shortHash } from "../../base/hash.js";
import { LIMITS } from "../../base/limits.js";
import type { ProjectEntry } from "../../base/project-rights.js";
import { FileLock } from "../../base/store/locks.js";
import { endsWithin } from "../../base/waiting.js";
import type { Project } from "../../project/project.js";
import { type Line, linesFor } from "./lines.js";
import { deliver, type Webhook } from "./webhook.js";

export interface NotifierParts {
  readonly project: Project;
  readonly entry: ProjectEntry;
  /** For a project that opens later than the server: when that began to notify. */
  readonly since?: number | undefined;
  readonly webhook: Webhook;
  /** Where the dashboard is served at this moment, if anywhere. */
  readonly origin: () => string | undefined;
  /** How often the event log is read, how long a burst is gathered, and how long `close` waits. */
  readonly intervalMs?: number;
}

/** What one notification covers. */
interface Batch {
  /** Of the last event. */
  readonly position: number;
  /** The lines that came from `tell`, by subject. */
  readonly ownLines: ReadonlyMap<string, string>;
  readonly lines: readonly Line[];
}

/** Each pause before a retry is this many times the one before. */
const BACKOFF = 4;
const INTERVALS_AFTER_ERROR = 30;

/**
 * Follows a project's event log, which all processes on its state folder write, and tells the owner what needs them. The
 * cursor is in the store, and moves only once a notification is delivered or given up. So a crash may repeat one, and
 * loses none.
 */
export class Notifier {
  /** The name of the cursor. Each address has its own, which begins at the end of the log. */
  private readonly cursorName: string;
  /** This process's copy of the cursor, so that a full disk does not make it send the same again and again. */
  private position: number;
  private readonly intervalMs: number;
  private readonly ownLines = new Map<string, string>();
  private readonly closing = new AbortController();
  private readonly outOfTime = new AbortController();
  private readonly running: Promise<void>;

  constructor(private readonly parts: NotifierParts) {
    const { store, events } = parts.project;
    this.intervalMs = parts.intervalMs ?? LIMITS.notificationIntervalSeconds * SECOND;
    this.cursorName = `notified.${shortHash(sha256(parts.webhook.url))}`;
    const end = String(parts.since === undefined ? events.position() : events.positionBefore(parts.since));
    this.position = Number(store.ifRoom(() => store.ensureMetadata(this.cursorName, () => end)) ?? end);
    this.running = this.run();
  }

  /** Adds a line to the next notification. It replaces an unsent line on the same subject. */
  tell(subject: string, line: string): void {
    this.ownLines.set(subject, line);
  }

  /** Makes one brief attempt to send what is left. Events that it cannot send wait for the next start. */
  async close(): Promise<void> {
    this.closing.abort();
    await endsWithin(this.running, this.intervalMs);
    this.outOfTime.abort();
    await this.running;
  }

  private async run(): Promise<void> {
    const { events, log } = this.parts.project;
    for (let isLast = false; !isLast;) {
      await this.pause(1);
      isLast = this.closing.signal.aborted;
      try {
        if (this.ownLines.size === 0 && events.position() <= this.position) continue;
        await this.pause(1);
        await this.sendUnlessAnotherDoes();
      } catch (error) {
        log.warn({ err: error }, "A notification could not be prepared");
        await this.pause(INTERVALS_AFTER_ERROR);
      }
    }
  }

  private async sendUnlessAnotherDoes(): Promise<void> {
    const lock = new FileLock(join(this.parts.project.store.folder, `${this.cursorName}.lock`));
    try {
      if (lock.tryAcquire()) await this.send();
    } finally {
      lock.close();
    }
  }

  /** Each try looks at the board anew. Giving up drops only the first batch, so that what came later gets all its tries. */
  private async send(): Promise<void> {
    const { project, entry, webhook } = this.parts;
    const title = `Baton: ${entry.name}`;
    const query = entry.isFirst ? "" : `?project=${encodeURIComponent(entry.name)}`;
    let first: Batch | undefined;
    for (let tries = 1; !this.outOfTime.signal.aborted; tries++) {
      const batch = await this.gather();
      first ??= batch;
      if (batch.lines.length === 0) return this.moveBeyond(batch);
      const origin = this.parts.origin();
      // It leads to the most urgent line. The rest are at the top of the board behind that.
      const place = batch.lines.find((line) => line.query)?.query;
      const link = origin && `${origin}/dashboard${query}${place ? `#board?${place}` : ""}`;
      const notification = { title, lines: batch.lines.map(({ text }) => text), link };
      const failure = await deliver(webhook, notification, this.outOfTime.signal);
      if (failure === undefined) return this.moveBeyond(batch);
      if (this.closing.signal.aborted) return;
      if (!failure.retryable || tries === LIMITS.notificationTries) {
        project.log.warn({ reason: failure.reason, tries }, "A notification was dropped. Run `baton doctor`");
        return this.moveBeyond(first);
      }
      await this.pause(BACKOFF ** (tries - 1));
    }
  }

  private async gather(): Promise<Batch> {
    const { project } = this.parts;
    const after = Math.max(this.position, Number(project.store.metadata(this.cursorName) ?? 0));
    const { board, position } = await project.snapshot();
    const events = project.events.between(after, position);
    const own = [...this.ownLines.values()].map((text) => ({ text }));
    const lines = [...own, ...linesFor(board, events, project.runs.hasReviewer())];
    return { position, ownLines: new Map(this.ownLines), lines };
  }

  private moveBeyond({ position, ownLines }: Batch): void {
    const { store } = this.parts.project;
    for (const [subject, line] of ownLines) if (this.ownLines.get(subject) === line) this.ownLines.delete(subject);
    this.position = position;
    store.ifRoom(() => store.setMetadata(this.cursorName, String(position)));
  }

  /** Ends at once when the notifier closes. */
  private async pause(intervals: number): Promise<void> {
    await sleep(intervals * this.intervalMs, undefined, { signal: this.closing.signal }).catch(() => {});
  }
}
