import { cpus, release, totalmem } from "node:os";
import type { Figures } from "./race.js";
import type { Stage } from "./stage.js";

export interface Verdict {
  readonly target: string;
  readonly found: string;
  readonly isMet: boolean;
}

export interface Outcome {
  readonly figures: readonly Figures[];
  readonly verdicts: readonly Verdict[];
}

/** pm2's cap in ecosystem.config.cjs. */
export const MEMORY_CAP_MB = 512;

export type Row = (stage: Stage) => Promise<Outcome>;

/** Three digits, or a whole number. */
export function show(value: number | undefined): string {
  if (value === undefined) return "";
  return value.toLocaleString("en", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

export function atLeast(what: string, found: number, least: number, unit = "×"): Verdict {
  return { target: `${what}: at least ${show(least)}${unit}`, found: show(found) + unit, isMet: found >= least };
}

export function atMost(what: string, found: number, most: number, unit = "×"): Verdict {
  return { target: `${what}: at most ${show(most)}${unit}`, found: show(found) + unit, isMet: found <= most };
}

function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function machine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  return `${cpus().length} cores of ${cpus()[0]?.model}, ${memory}, Linux ${release()}, Node ${process.versions.node}`;
}

/** As Markdown, in the form that docs/performance.md has. */
export function report(outcomes: ReadonlyMap<string, Outcome>): string {
  const verdicts = [...outcomes].flatMap(([row, outcome]) =>
    outcome.verdicts.map(({ target, found, isMet }) => [row, target, found, isMet ? "yes" : "**no**"]),
  );
  const figures = [...outcomes].flatMap(([row, outcome]) =>
    outcome.figures.map(({ name, rate, medianMs, p99Ms, cpuMs, peakMb }) => [
      row,
      name,
      ...[rate, medianMs, p99Ms, cpuMs, peakMb].map(show),
    ]),
  );
  return [
    machine(),
    table(["Row", "Target", "Found", "Met"], verdicts),
    table(["Row", "What", "Calls a second", "Median ms", "p99 ms", "CPU ms a call", "Peak MB"], figures),
  ].join("\n\n");
}
