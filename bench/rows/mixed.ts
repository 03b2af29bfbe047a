import { setTimeout } from "node:timers/promises";
import { sourceTree } from "../downloads.js";
import { heavyJobs } from "../heavy-jobs.js";
import { lasting, quantile, repeat } from "../race.js";
import { atMost, MEMORY_CAP_MB, type Outcome, type Row, type Verdict } from "../report.js";
import { RestlessAgent } from "../restless-agent.js";
import { batonOverHttp } from "../servers/servers.js";
import type { Stage } from "../stage.js";

const AGENTS = 50;
const HEAVY_PAUSE_MS = 5_000;
/** The process that converts documents ends 5 seconds after its last job. */
const CONVERTER_IDLE_MS = 6_000;

interface Sample {
  readonly memory: number;
  readonly descriptors: number;
  readonly children: number;
}

/** A wrong reply, any status from 300 on, or a lost edit throws. */
async function underLoad(stage: Stage, seconds: number): Promise<Outcome & { samples: Sample[] }> {
  const root = sourceTree();
  const add = stage.filesIn(root);
  const server = await batonOverHttp(stage, root);
  const { program } = server;
  const agents = Array.from({ length: AGENTS }, (_, number) => new RestlessAgent(server, add, number));
  const heavy = Object.values(heavyJobs(await server.client(), add));
  const samples: Sample[] = [];
  const sample = async (): Promise<void> => {
    const children = program.children().length;
    samples.push({ memory: program.memoryMb(), descriptors: program.descriptors(), children });
    await setTimeout(1_000);
  };

  const goesOn = lasting(seconds * 1_000);
  const [done] = await Promise.all([
    Promise.all(agents.map((agent) => agent.work(goesOn))),
    repeat([sample, ...heavy.map((job) => () => job().then(() => setTimeout(HEAVY_PAUSE_MS)))], goesOn),
  ]);
  for (const { file } of agents) file.checkOnDisk(root);
  const calls = done.reduce((sum, amount) => sum + amount);
  const peakMb = program.peakMb();
  await setTimeout(CONVERTER_IDLE_MS);
  return {
    samples,
    figures: [{ name: `${AGENTS} agents`, rate: calls / seconds, cpuMs: program.cpuMs() / calls, peakMb }],
    verdicts: [
      atMost("Peak memory", peakMb, MEMORY_CAP_MB, " MB"),
      atMost("Child processes left at the end", program.children().length, 0, ""),
    ],
  };
}

export const mixed: Row = (stage) => underLoad(stage, 30);

export const soak: Row = async (stage) => {
  const { samples, figures, verdicts } = await underLoad(stage, 600);
  const quarter = Math.floor(samples.length / 4);
  const levelsOff = (what: keyof Sample, margin: number, unit: string): Verdict => {
    const medianFrom = (start: number): number =>
      quantile(
        samples.slice(start, start + quarter).map((sample) => sample[what]),
        0.5,
      );
    const growth = medianFrom(samples.length - quarter) - medianFrom(quarter);
    return atMost(`Growth in ${what} from the second quarter to the last`, growth, margin, unit);
  };
  const levels = [levelsOff("memory", 15, " MB"), levelsOff("descriptors", 10, ""), levelsOff("children", 1, "")];
  return { figures, verdicts: [...verdicts, ...levels] };
};
