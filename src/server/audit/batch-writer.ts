import type { Clock } from "../../base/clock.js";
import type { Log } from "../../base/log.js";
import { Semaphore } from "../../base/semaphore.js";
import { isoTime, type OmissionEntry } from "./entries.js";
import type { Segments } from "./segments.js";

const DELAY_MS = 200;
const RETRY_MS = 5_000;
const MOST_WAITING = 10_000;
const LINES_AT_ONCE = 500;

/** Gathers entries and writes them a moment later, so that no call waits for the disk or fails with it. */
export class BatchWriter {
  /** Entries that were given up because too many waited for the disk. */
  lost = 0;
  private readonly waiting: object[] = [];
  private timer: NodeJS.Timeout | undefined;
  private readonly writing = new Semaphore(1);
  private unreported = 0;
  private isFailing = false;
  private isClosed = false;

  constructor(
    private readonly segments: Segments,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  add(entry: object): void {
    if (this.waiting.length < MOST_WAITING) {
      this.waiting.push(entry);
    } else {
      this.lost += 1;
      this.unreported += 1;
    }
    this.schedule(DELAY_MS);
  }

  /** Never rejects. What cannot be written waits for the next try. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    return this.writing.run(() => this.write());
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.flush();
    this.segments.close();
  }

  private schedule(delayMs: number): void {
    if (!this.isClosed) this.timer ??= setTimeout(() => void this.flush(), delayMs).unref();
  }

  private async write(): Promise<void> {
    if (this.unreported > 0 && this.waiting.length <= MOST_WAITING) {
      this.waiting.push({ time: isoTime(this.clock.now()), omitted: this.unreported } satisfies OmissionEntry);
      this.unreported = 0;
    }
    try {
      for (let due = this.waiting.length; due > 0; due -= LINES_AT_ONCE) {
        const some = this.waiting.slice(0, Math.min(due, LINES_AT_ONCE));
        await this.segments.append(some.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
        this.waiting.splice(0, some.length);
      }
      this.isFailing = false;
      if (this.unreported > 0) await this.write();
    } catch (error) {
      if (!this.isFailing) this.log.error({ err: error }, "The audit cannot be written. Calls are still served");
      this.isFailing = true;
      this.schedule(RETRY_MS);
    }
  }
}
