import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cleanUp } from "../support/clean-up.js";
import { send } from "../support/raw-http.js";
import { Site } from "../support/site.js";
import { demandOk, freePort, PROJECT, run } from "./programs.js";

async function startUnderPm2() {
  const port = await freePort();
  const site = new Site({ env: { PORT: `${port}`, LOG_LEVEL: "info" } });
  site.origin = `http://127.0.0.1:${port}`;
  const quiet = { PM2_DISCRETE_MODE: "true", PM2_DISABLE_VERSION_CHECK: "true", PM2_NO_INTERACTION: "true" };
  const env = { ...site.env, ...quiet, PM2_HOME: site.outside.path("pm2") };
  const pm2 = (...args: string[]) =>
    run(process.execPath, [join(PROJECT, "node_modules/pm2/bin/pm2"), ...args], { env });
  cleanUp(() => pm2("kill"));
  await run("npm", ["run", "pm2:start"], { env });
  return { site, pm2, app: async () => JSON.parse(await pm2("jlist"))[0] };
}

/** Eight agents that append numbered lines without a pause. Each returns the lines that were acknowledged. */
async function startLoad(site: Site) {
  const load = { isOn: true, calls: 0, failures: [] as string[] };
  const clients = await Promise.all(
    [...Array(8).keys()].map((n) => site.connect({ name: `agent-${n}`, era: n % 2 ? 2025 : 2026 })),
  );
  const work = clients.map(async (client, agent) => {
    const lines: string[] = [];
    for (let n = 0; load.isOn; n++) {
      try {
        await client.ok(
          "write_file",
          { path: `${agent}.txt`, mode: "append", content: `${n}\n` },
          { signal: AbortSignal.timeout(20_000) },
        );
        lines.push(`${n}`);
        load.calls++;
      } catch (error: any) {
        load.failures.push(`${error.message} ${error.cause?.code ?? ""}`);
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
    }
    return lines;
  });
  const moreCalls = (goal = load.calls + 200) => vi.waitFor(() => expect(load.calls).toBeGreaterThan(goal), 120_000);
  const stop = () => ((load.isOn = false), Promise.all(work));
  cleanUp(stop);
  return { failures: load.failures, moreCalls, stop };
}

const linesOf = (site: Site, agent: number) => site.read(`${agent}.txt`).trimEnd().split("\n");

test("pm2 waits for the ready signal, caps memory, keeps the log and stops Baton cleanly", async () => {
  const { site, pm2, app } = await startUnderPm2();
  await demandOk(`${site.origin}/health`);
  expect((await app()).pm2_env).toMatchObject({ status: "online", max_memory_restart: 512 * 2 ** 20 });
  await send(site.url, {}, { headers: { authorization: undefined } });
  await (await site.connect()).ok("list_files");
  await pm2("stop", "ecosystem.config.cjs");
  expect((await app()).pm2_env).toMatchObject({ status: "stopped", exit_code: 0 });
  expect(site.outside.read("state/audit/calls-000001.jsonl")).toContain("list_files");
  expect(await pm2("logs", "baton", "--nostream", "--raw", "--out")).toContain("is serving");
  expect(site.outside.read((await app()).pm2_env.pm_err_log_path.slice(site.outside.root.length))).toContain(
    '"status":401',
  );
});

test("after kill -9 under load, pm2 brings Baton back with every acknowledged write, token and session", async () => {
  const { site, app } = await startUnderPm2();
  const load = await startLoad(site);
  await load.moreCalls();
  const { pid } = await app();
  process.kill(pid, "SIGKILL");
  await vi.waitFor(async () => expect([0, pid]).not.toContain((await app()).pid), { timeout: 60_000, interval: 500 });
  await load.moreCalls();

  for (const [agent, acknowledged] of (await load.stop()).entries()) {
    const lines = linesOf(site, agent);
    expect(lines).toEqual(expect.arrayContaining(acknowledged));
    // The one call that the kill cut off may have been applied without its reply.
    expect(lines.length - acknowledged.length).toBeLessThanOrEqual(1);
  }
  const owner = await site.connect();
  const { changes } = await owner.ok("history", { path: "0.txt", limit: 1 });
  const before = linesOf(site, 0);
  await owner.ok("undo", { changeId: changes[0].changeId });
  expect(linesOf(site, 0)).toEqual(before.slice(0, -1));
});

test("reloads under load fail no call", async () => {
  const { site, pm2, app } = await startUnderPm2();
  const load = await startLoad(site);
  const pids = new Set([(await app()).pid]);
  for (let round = 0; round < 3; round++) {
    await load.moreCalls();
    await pm2("reload", "ecosystem.config.cjs", "--update-env");
    pids.add((await app()).pid);
  }
  await load.moreCalls();
  const acknowledged = await load.stop();
  expect(pids.size).toBe(4);
  expect(load.failures).toEqual([]);
  for (const [agent, lines] of acknowledged.entries()) expect(linesOf(site, agent)).toEqual(lines);
});
