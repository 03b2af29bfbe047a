import { pace } from "../../base/pace.js";
import type { SampleSet } from "./samples.js";

const MOST_STEPS = 1_000;

export interface Period {
  /** Milliseconds since 1970. Calls that began at `from` or `to` count. */
  readonly from: number;
  readonly to: number;
  /** How many equal parts the series has: 60 by default, and at most 1,000. */
  readonly steps?: number;
  /** Only the calls in these projects, by their labels. */
  readonly projects?: readonly (string | undefined)[];
}

/** Percentiles are exact, by nearest rank. With no calls, every figure is 0. */
export interface Measures {
  readonly calls: number;
  readonly errors: number;
  readonly p50Ms: number;
  readonly p95Ms: number;
  readonly meanReplyBytes: number;
}

export interface Figures {
  readonly total: Measures;
  /** The most called first. */
  readonly tools: readonly (Measures & { readonly tool: string })[];
  /** The oldest first, each with the time at which its step begins. */
  readonly series: readonly (Measures & { readonly time: number })[];
  /** Why calls of the editing tools failed, the commonest first. */
  readonly failedEdits: readonly { readonly code: string; readonly calls: number }[];
  /** Whether the period reaches past the calls that were read: the newest 300,000 or so. */
  readonly truncated: boolean;
}

class Tally {
  private readonly durations: number[] = [];
  private errors = 0;
  private replyBytes = 0;

  add(outcome: string, durationMs: number, replyBytes: number): void {
    this.durations.push(durationMs);
    this.replyBytes += replyBytes;
    if (outcome !== "ok") this.errors += 1;
  }

  measures(): Measures {
    const sorted = Float64Array.from(this.durations).sort();
    const calls = sorted.length;
    const percentile = (percent: number): number => sorted[Math.ceil((calls * percent) / 100) - 1] ?? 0;
    const meanReplyBytes = Math.round(this.replyBytes / Math.max(calls, 1));
    return { calls, errors: this.errors, p50Ms: percentile(50), p95Ms: percentile(95), meanReplyBytes };
  }
}

export async function figuresOf(samples: SampleSet, period: Period, editTools: ReadonlySet<string>): Promise<Figures> {
  const { from, to } = period;
  const steps = Array.from({ length: Math.max(1, Math.min(period.steps ?? 60, MOST_STEPS)) }, () => new Tally());
  const stepMs = Math.max(1, to - from) / steps.length;
  const total = new Tally();
  const tools = new Map<string, Tally>();
  const failures = new Map<string, number>();

  for (const columns of samples.files) {
    columns.time.forEach((time, row) => {
      if (!(time >= from && time <= to) || period.projects?.includes(columns.project[row]) === false) return;
      const tool = columns.tool[row] ?? "";
      const outcome = columns.outcome[row] ?? "";
      if (!tools.has(tool)) tools.set(tool, new Tally());
      const step = steps[Math.min(Math.floor((time - from) / stepMs), steps.length - 1)];
      for (const tally of [total, tools.get(tool), step]) {
        tally?.add(outcome, columns.durationMs[row] ?? 0, columns.replyBytes[row] ?? 0);
      }
      if (outcome !== "ok" && editTools.has(tool)) failures.set(outcome, (failures.get(outcome) ?? 0) + 1);
    });
    await pace();
  }

  const mostFirst = (a: { calls: number }, b: { calls: number }): number => b.calls - a.calls;
  return {
    total: total.measures(),
    tools: [...tools].map(([tool, tally]) => ({ tool, ...tally.measures() })).toSorted(mostFirst),
    series: steps.map((tally, step) => ({ time: Math.round(from + step * stepMs), ...tally.measures() })),
    failedEdits: [...failures].map(([code, calls]) => ({ code, calls })).toSorted(mostFirst),
    truncated: samples.truncated,
  };
}
