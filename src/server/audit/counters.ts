import type { CallRecord } from "../../base/audit-event.js";
import { SECOND } from "../../base/clock.js";

/** The upper ends of the duration buckets, in seconds. */
export const DURATION_BOUNDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, Infinity];

export class ToolCounters {
  readonly byOutcome = new Map<string, number>();
  /** Calls by the first of DURATION_BOUNDS that they fit. */
  readonly byDuration = DURATION_BOUNDS.map(() => 0);
  seconds = 0;
  replyBytes = 0;
}

/** What this process has served since it started. No key is a caller's to choose, so their number is small. */
export class Counters {
  readonly tools = new Map<string, ToolCounters>();
  readonly refusalsByStatus = new Map<number, number>();

  countCall({ tool, outcome, durationMs, replyBytes }: CallRecord): void {
    let counters = this.tools.get(tool);
    if (counters === undefined) this.tools.set(tool, (counters = new ToolCounters()));
    const seconds = durationMs / SECOND;
    const bucket = DURATION_BOUNDS.findIndex((bound) => seconds <= bound);
    counters.byOutcome.set(outcome, (counters.byOutcome.get(outcome) ?? 0) + 1);
    counters.byDuration[bucket] = (counters.byDuration[bucket] ?? 0) + 1;
    counters.seconds += seconds;
    counters.replyBytes += replyBytes;
  }

  countRefusal(status: number): void {
    this.refusalsByStatus.set(status, (this.refusalsByStatus.get(status) ?? 0) + 1);
  }
}
