import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";

const scrape = (origin: string, token?: string) =>
  fetch(`${origin}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} });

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
      'baton_call_duration_seconds_bucket{tool="read_file",le="+Inf"} 3',
      'baton_call_duration_seconds_count{tool="read_file"} 3',
      'baton_refusals_total{status="401"} 1',
    ]),
  );
  expect(text).not.toContain("private");
});
