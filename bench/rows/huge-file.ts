import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "../downloads.js";
import { type Contender, race } from "../race.js";
import { atMost, type Row } from "../report.js";
import { MB, sourceCode } from "../samples/text.js";
import { batonOverHttp } from "../servers/servers.js";

const MEGABYTES = { "2 MB": 2, "2 GB": 2_048 };
const LINES = 200;

export const hugeFile: Row = async (stage) => {
  const block = sourceCode("log", MB);
  const root = cached("logs", MEGABYTES, (folder) => {
    for (const [name, size] of Object.entries(MEGABYTES)) {
      for (let written = 0; written < size; written++) appendFileSync(join(folder, `${name}.log`), block);
    }
  });
  const baton = await batonOverHttp(stage, root);
  const client = await baton.client();
  const lines = block.split(/(?<=\n)/);
  const part = (end: "Head" | "Tail", size: keyof typeof MEGABYTES): Contender => {
    const args = { path: `${size}.log`, ...(end === "Tail" && { tail: LINES }) };
    const expected = (end === "Head" ? lines.slice(0, LINES) : lines.slice(-LINES)).join("");
    const job = async (): Promise<void> => assert.equal((await client.call("read_file", args)).content, expected);
    return { name: `${end} of ${size}`, jobs: [job], program: { cpuMs: () => baton.program.cpuMs() } };
  };

  // Taken first, since the garbage of thousands of calls would hide what one read holds.
  const before = baton.program.memoryMb();
  baton.program.resetPeak();
  for (const job of [...part("Head", "2 GB").jobs, ...part("Tail", "2 GB").jobs]) await job();
  const addedMb = baton.program.peakMb() - before;

  const figures = await race([part("Head", "2 MB"), part("Head", "2 GB"), part("Tail", "2 MB"), part("Tail", "2 GB")]);
  return {
    figures,
    verdicts: [
      atMost("Time for the head of 2 GB against 2 MB", figures[1].medianMs / figures[0].medianMs, 3),
      atMost("Time for the tail of 2 GB against 2 MB", figures[3].medianMs / figures[2].medianMs, 3),
      atMost("Memory added by reading both", addedMb, 50, " MB"),
    ],
  };
};
