import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { spread } from "../race.js";
import { atMost, type Row } from "../report.js";
import { batonOverHttp } from "../servers/servers.js";

const PROJECTS = 100;
const STARTS = 7;
/** Any burst of work grows the engine's young heap for good, so both servers get one. */
const WARM_UP_READS = 3000;
/** Long enough for a project to close, and for the engine to give back what it no longer needs. */
const SETTLE_MS = 30_000;

export const idleProjects: Row = async (stage) => {
  const parent = stage.folder();
  const [first = "", ...names] = Array.from({ length: PROJECTS + 1 }, (_, number) => `project-${number}`);
  for (const name of [first, ...names]) {
    mkdirSync(join(parent, name));
    writeFileSync(join(parent, name, "name.txt"), name);
  }

  const measure = async (further: readonly string[]) => {
    const list = further.map((name) => `${name}=${join(parent, name)}`).join(",");
    const settings = { PROJECTS: list, STATE_DIR: stage.folder(), PROJECT_IDLE_SECONDS: "1" };
    const server = await batonOverHttp(stage, join(parent, first), settings);
    const unusedMb = server.program.memoryMb();
    const client = await server.client();
    for (const project of [...Array<string>(WARM_UP_READS).fill(first), ...further]) {
      const { content } = await client.call<{ content: string }>("read_file", { project, path: "name.txt" });
      assert.equal(content, project);
    }
    await setTimeout(SETTLE_MS);
    const idle = { memoryMb: server.program.memoryMb(), descriptors: server.program.descriptors() };
    await server.program.stop();

    const times = [];
    for (let round = 0; round < STARTS; round++) {
      const started = performance.now();
      const { program } = await batonOverHttp(stage, join(parent, first), settings);
      times.push(performance.now() - started);
      await program.stop();
    }
    return { unusedMb, ...idle, ...spread(times) };
  };

  const [one, many] = [await measure([]), await measure(names)];
  return {
    figures: [
      { name: "Start with one project", medianMs: one.medianMs, peakMb: one.memoryMb },
      { name: `Start with ${PROJECTS} more`, medianMs: many.medianMs, peakMb: many.memoryMb },
    ],
    verdicts: [
      atMost(`Memory that ${PROJECTS} idle projects add`, many.unusedMb - one.unusedMb, 50, " MB"),
      atMost("Memory that they add after use, to a server in use", many.memoryMb - one.memoryMb, 50, " MB"),
      atMost("Descriptors that they add after use", many.descriptors - one.descriptors, 100, ""),
      atMost("Time to start, against one project", many.medianMs / one.medianMs, 2),
    ],
  };
};
