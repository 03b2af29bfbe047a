import { execFile } from "node:child_process";
import { promisify } from "node:util";

export type Job = () => Promise<unknown>;

export interface Contender {
  readonly name: string;
  /** One for each client. Each is called again as soon as it ends, and checks the reply that it gets. */
  readonly jobs: readonly Job[];
  readonly program?: { cpuMs(): number; peakMb?(): number };
}

export interface Figures {
  readonly name: string;
  /** Calls a second, in the median round. */
  readonly rate?: number;
  readonly medianMs?: number;
  readonly p99Ms?: number;
  /** The server's CPU time for one call. Other work on the machine moves it far less than the other figures. */
  readonly cpuMs?: number;
  readonly peakMb?: number;
}

export type Measured = Figures & Required<Pick<Figures, "rate" | "medianMs" | "p99Ms">>;

const ROUNDS = 5;
export const ROUND_MS = 1_000 * Number(process.env.BENCH_ROUND_SECONDS ?? 1);

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? NaN;
}

export async function timed(job: Job): Promise<number> {
  const started = performance.now();
  await job();
  return performance.now() - started;
}

export function timeCommand(cwd: string, command: string, ...args: string[]): Promise<number> {
  return timed(() => promisify(execFile)(command, args, { cwd, maxBuffer: Infinity }));
}

/** Runs each job once, then for as long as the condition holds. Gives the time of every call. */
export async function repeat(jobs: readonly Job[], goesOn: () => boolean): Promise<number[]> {
  const times: number[] = [];
  const loop = async (job: Job): Promise<void> => {
    do times.push(await timed(job));
    while (goesOn());
  };
  await Promise.all(jobs.map(loop));
  return times;
}

export function lasting(ms: number): () => boolean {
  const end = performance.now() + ms;
  return () => performance.now() < end;
}

/** Warms each contender up, then gives them turns, so that a slow spell of the machine falls on all alike. */
export async function race<const Field extends readonly Contender[]>(
  contenders: Field,
): Promise<{ [Place in keyof Field]: Measured }> {
  for (const { jobs } of contenders) await repeat(jobs, lasting(3 * ROUND_MS));
  const tallies = contenders.map((one) => ({ ...one, rates: [] as number[], rounds: [] as number[][], cpuMs: 0 }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const tally of tallies) {
      const cpuBefore = tally.program?.cpuMs() ?? 0;
      const started = performance.now();
      const times = await repeat(tally.jobs, lasting(ROUND_MS));
      tally.rates.push((1_000 * times.length) / (performance.now() - started));
      tally.rounds.push(times);
      tally.cpuMs += (tally.program?.cpuMs() ?? 0) - cpuBefore;
    }
  }
  return tallies.map(({ name, program, rates, rounds, cpuMs }): Measured => {
    const times = rounds.flat();
    const usage = program && { cpuMs: cpuMs / times.length, peakMb: program.peakMb?.() };
    return { name, rate: quantile(rates, 0.5), ...spread(times), ...usage };
  }) as { [Place in keyof Field]: Measured };
}

export function spread(times: readonly number[]): { medianMs: number; p99Ms: number } {
  return { medianMs: quantile(times, 0.5), p99Ms: quantile(times, 0.99) };
}
