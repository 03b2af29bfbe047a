import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../clients/client.js";
import { cached } from "../downloads.js";
import { type AddFile, EditedFile } from "../jobs.js";
import { type Figures, type Job, quantile, repeat, timed } from "../race.js";
import { atMost, MEMORY_CAP_MB, type Row, show, type Verdict } from "../report.js";
import { MB } from "../samples/text.js";
import { batonOverHttp } from "../servers/servers.js";
import type { Stage } from "../stage.js";

/** Ten times, and half as much again for noise and for sorting. */
const MOST_GROWTH = 15;
const CALLS = 7;

interface Dimension {
  readonly what: string;
  readonly usual: number;
  readonly root?: (size: number) => string;
  readonly prepare: (client: Client, add: AddFile, size: number) => Job | Promise<Job>;
}

const upTo = (length: number): number[] => Array.from({ length }, (_, index) => index);

const DIMENSIONS: readonly Dimension[] = [
  {
    what: "files to search",
    usual: 10_000,
    root: (size) =>
      cached("files", size, (folder) => {
        for (const index of upTo(size)) {
          const parent = join(folder, `package${Math.floor(index / 1_000)}`, `module${Math.floor(index / 20)}`);
          mkdirSync(parent, { recursive: true });
          writeFileSync(join(parent, `file${index}.ts`), `export const ${index % 100 === 0 ? "rare" : "usual"} = 1;\n`);
        }
      }),
    prepare: (client, _, size) => async () => {
      assert.equal((await client.call("search_files", { query: "rare" })).totalFiles, size / 100);
    },
  },
  {
    what: "MB in a file to edit",
    usual: 1.5,
    prepare(client, add, size) {
      const file = new EditedFile(add, "long.ts", size * MB);
      return () => file.editWithBaton(client);
    },
  },
  {
    what: "changes in the journal",
    usual: 500,
    async prepare(client, add, size) {
      const files = upTo(20).map((index) => new EditedFile(add, `journaled${index}.ts`));
      let made = 0;
      await repeat(
        files.map((file) => () => file.editWithBaton(client)),
        () => ++made < size,
      );
      const file = new EditedFile(add, "undone.ts");
      return async () => {
        await file.editWithBaton(client);
        const { changes } = await client.call<{ changes: { changeId: string }[] }>("history", { path: file.path });
        await client.call("undo", { changeId: changes[0]?.changeId });
        file.revision--;
      };
    },
  },
  {
    what: "tasks in the plan",
    usual: 200,
    async prepare(client, _, size) {
      const tasks = upTo(size).map((index) => ({ title: `Task ${index}`, files: [`src/part${index}/**`] }));
      await client.call("update_plan", { goal: "Grow", tasks });
      return async () => {
        await client.call("resume");
        const { task } = await client.call<{ task: { id: string } }>("claim_task", { agent: "builder" });
        await client.call("update_plan", { agent: "builder", tasks: [{ id: task.id, status: "done" }] });
      };
    },
  },
  {
    what: "edits in one call",
    usual: 500,
    prepare(client, add, size) {
      const lineOf = (index: number, revision: number): string => `item ${index} is at revision ${revision}.\n`;
      const path = add(
        "items.txt",
        upTo(size)
          .map((index) => lineOf(index, 0))
          .join(""),
      );
      let revision = 0;
      return async () => {
        const change = (index: number) => ({ old_str: lineOf(index, revision), new_str: lineOf(index, revision + 1) });
        const edits = upTo(size).map((index) => ({ op: "replace", path, ...change(index) }));
        assert.ok((await client.call("edit_files", { edits, force: true })).changeId);
        revision++;
      };
    },
  },
];

async function measure(
  stage: Stage,
  dimension: Dimension,
  size: number,
): Promise<Required<Omit<Figures, "rate" | "cpuMs">>> {
  const root = dimension.root?.(size) ?? stage.folder();
  const server = await batonOverHttp(stage, root);
  const job = await dimension.prepare(await server.client(), stage.filesIn(root), size);
  const times: number[] = [];
  while (times.length < CALLS) times.push(await timed(job));
  const peakMb = server.program.peakMb();
  await server.program.stop();
  return { name: `${show(size)} ${dimension.what}`, medianMs: quantile(times, 0.5), p99Ms: Math.max(...times), peakMb };
}

export const scale: Row = async (stage) => {
  const [figures, verdicts]: [Figures[], Verdict[]] = [[], []];
  for (const dimension of DIMENSIONS) {
    const usual = await measure(stage, dimension, dimension.usual);
    const tenfold = await measure(stage, dimension, 10 * dimension.usual);
    figures.push(usual, tenfold);
    verdicts.push(atMost(`Time for ten times the ${dimension.what}`, tenfold.medianMs / usual.medianMs, MOST_GROWTH));
  }
  const peakMb = Math.max(...figures.map((one) => one.peakMb ?? 0));
  return { figures, verdicts: [...verdicts, atMost("Peak memory in any of them", peakMb, MEMORY_CAP_MB, " MB")] };
};
