import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { reading } from "../jobs.js";
import { lasting, repeat, ROUND_MS, spread, timed } from "../race.js";
import { atMost, type Row } from "../report.js";
import { agedProject, upTo } from "../samples/aged-project.js";
import { batonOverHttp } from "../servers/servers.js";

const WAITERS = 200;
/** Nearly all of the wait. A short stretch would depend on whether V8's collection after the reads falls within it. */
const WAITING_MS = 40_000;

export const waiting: Row = async (stage) => {
  const root = agedProject(stage, 1_000);
  const baton = await batonOverHttp(stage, root);
  const add = stage.filesIn(root);
  const readers = (await baton.clients(16)).map((client, index) => reading(client, add, `read${index}`));
  const waiters = await Promise.all(upTo(WAITERS).map((number) => baton.client(2025, `builder-${number}`)));
  const planner = await baton.client();
  await planner.call("resume");
  await repeat(readers, lasting(3 * ROUND_MS));
  const quiet = { name: "Reads beside nothing", ...spread(await repeat(readers, lasting(ROUND_MS))) };

  const reads = repeat(readers, lasting(ROUND_MS));
  const replies = Promise.all(
    waiters.map((client) => client.call<{ events: { kind: string }[] }>("wait_for_handoff", { timeoutSeconds: 45 })),
  );
  const loaded = { name: `Reads as ${WAITERS} agents begin to wait`, ...spread(await reads) };

  const cpuBefore = baton.program.cpuMs();
  await sleep(WAITING_MS);
  const percent = (100 * (baton.program.cpuMs() - cpuBefore)) / WAITING_MS;
  const wakingMs = await timed(async () => {
    await planner.call("update_plan", { tasks: [{ title: "Wake up" }] });
    for (const { events } of await replies) assert.ok(events.some(({ kind }) => kind === "ready"));
  });
  return {
    figures: [quiet, loaded, { name: "From a new task until all have heard of it", medianMs: wakingMs }],
    verdicts: [
      atMost(`${loaded.name}, p99 against quiet`, loaded.p99Ms / quiet.p99Ms, 10),
      atMost("CPU while they wait", percent, 2, "% of a core"),
    ],
  };
};
