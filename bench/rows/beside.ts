import { sourceTree } from "../downloads.js";
import { heavyJobs } from "../heavy-jobs.js";
import { reading } from "../jobs.js";
import { type Figures, type Job, lasting, repeat, ROUND_MS, spread } from "../race.js";
import { atMost, MEMORY_CAP_MB, type Row } from "../report.js";
import { batonOverHttp } from "../servers/servers.js";

export const beside: Row = async (stage) => {
  const root = sourceTree();
  const add = stage.filesIn(root);
  const baton = await batonOverHttp(stage, root);
  const readers = (await baton.clients(16)).map((client, index) => reading(client, add, `read${index}`));
  const heavy = heavyJobs(await baton.client(), add);

  async function readBeside(name: string, jobs: readonly Job[]): Promise<Figures & { p99Ms: number }> {
    baton.program.resetPeak();
    const inTime = lasting(4 * ROUND_MS);
    let isBusy = jobs.length > 0;
    const started = performance.now();
    const [times] = await Promise.all([
      repeat(readers, () => isBusy || inTime()),
      repeat(jobs, inTime).finally(() => (isBusy = false)),
    ]);
    const rate = (1_000 * times.length) / (performance.now() - started);
    return { name: `Reads beside ${name}`, rate, ...spread(times), peakMb: baton.program.peakMb() };
  }

  await readBeside("the warm-up", []);
  const quiet = await readBeside("nothing", []);
  const loaded = [];
  for (const [name, job] of Object.entries(heavy)) loaded.push(await readBeside(name, [job]));
  loaded.push(await readBeside("all four", Object.values(heavy)));
  return {
    figures: [quiet, ...loaded],
    verdicts: [
      ...loaded.map(({ name, p99Ms }) => atMost(`${name}, p99 against quiet`, p99Ms / quiet.p99Ms, 10)),
      atMost("Peak memory", Math.max(...loaded.map(({ peakMb = 0 }) => peakMb)), MEMORY_CAP_MB, " MB"),
    ],
  };
};
