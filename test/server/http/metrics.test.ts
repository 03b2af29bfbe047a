import { expect, test, vi } from "vitest";
import { LIMITS } from "../../../src/base/limits.js";
import { startBaton } from "../../support/baton.js";
import { startProjects } from "../../support/projects.js";
import type { Site } from "../../support/site.js";

const scrape = (origin: string, token?: string) =>
  fetch(`${origin}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} });
const metricsOf = async (site: Site) => (await scrape(site.origin, await site.token())).text();

test("the metrics need a token without path limits", async () => {
  const baton = await startBaton();
  const tokens = [undefined, "wrong", await baton.token({ name: "docs", paths: ["docs/**"] })];
  for (const [index, token] of tokens.entries()) {
    expect((await scrape(baton.origin, token)).status).toBe([401, 401, 403][index]);
  }
  expect((await scrape(baton.origin, await baton.token({ role: "reader" }))).status).toBe(200);
});

test("the metrics count calls and refusals, and name no path or caller", async () => {
  const baton = await startBaton({ files: { "private-name.txt": "a" } });
  const client = await baton.connect({ name: "private-principal", agent: "private-agent" });
  await client.ok("read_file", { path: "private-name.txt" });
  await client.ok("read_file", { path: "private-name.txt" });
  await client.fails("read_file", { path: "missing.txt" });
  await scrape(baton.origin);

  const response = await scrape(baton.origin, await baton.token());
  expect(response.headers.get("content-type")).toMatch(/^text\/plain;.* version=0\.0\.4/);
  const text = await response.text();
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      'baton_calls_total{tool="read_file",outcome="ok"} 2',
      'baton_calls_total{tool="read_file",outcome="NOT_FOUND"} 1',
      'baton_call_duration_seconds_bucket{le="+Inf",tool="read_file"} 3',
      'baton_call_duration_seconds_count{tool="read_file"} 3',
      'baton_refusals_total{status="401"} 1',
    ]),
  );
  expect(text).not.toContain("private");
});

test("refusals that the audit omits are counted too, and each server counts only its own", async () => {
  const [flooded, other] = [await startBaton(), await startBaton()];
  const refusals = LIMITS.auditedRefusalsPerMinute + 5;
  for (let n = 0; n < refusals; n++) await scrape(flooded.origin);
  expect(await metricsOf(flooded)).toContain(`baton_refusals_total{status="401"} ${refusals}\n`);
  expect(await metricsOf(other)).not.toContain("baton_refusals_total{");
});

test("a total that is kept elsewhere is read anew at each scrape, and not added up", async () => {
  const baton = await startBaton();
  const lostCalls = vi.spyOn(baton.inside.audit, "lostCalls", "get");
  for (const lost of [0, 3, 3, 5]) {
    lostCalls.mockReturnValue(lost);
    expect(await metricsOf(baton)).toContain(`\nbaton_audit_lost_total ${lost}\n`);
  }
});

test("the figures of the whole process go only to a credential that covers every project", async () => {
  const { baton, tokenFor } = await startProjects({ web: {} });
  const token = tokenFor("prometheus", { workspace: { role: "reader" } });
  const read = async () => (await scrape(baton.origin, token)).text();
  const owner = await baton.connect();
  await owner.ok("list_files");
  const before = await read();
  expect(before).toContain('baton_calls_total{tool="list_files",outcome="ok"} 1');
  await owner.ok("list_files", { project: "web" });
  await owner.fails("list_files", { project: "none" });
  await scrape(baton.origin, "wrong");
  expect(await read()).toBe(before);

  await baton.command("token", "grant", "prometheus", "--project", "web");
  expect(await read()).toMatch(
    /project="web"[^]*baton_refusals_total\{status="401"\} 1[^]*\nprocess_cpu_seconds_total /,
  );
});
