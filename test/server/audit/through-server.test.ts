import { expect, test, vi } from "vitest";
import { spawnBaton, startBaton } from "../../support/baton.js";
import { connectOverStdio } from "../../support/client.js";
import { INITIALIZE, send } from "../../support/raw-http.js";
import { SignIn } from "../../support/sign-in.js";
import { OWNER_TOKEN } from "../../support/site.js";
import { auditLines } from "./lines.js";

test("calls and refusals are recorded without content or credentials", async () => {
  const baton = await startBaton();
  const builder = await baton.connect({ role: "builder", name: "ci", agent: "night" });
  const { changeId } = await builder.ok("write_file", { path: "a.txt", content: "CONTENT-1" });
  await builder.fails("str_replace", { path: "a.txt", old_str: "CONTENT-2", new_str: "CONTENT-3" });
  await builder.ok("search_files", { query: "CONTENT-1" });
  await (await baton.connect({ role: "reader" })).fails("write_file", { path: "b.txt", content: "CONTENT-4" });
  await send(`${baton.url}?token=SECRET-1`, INITIALIZE, { headers: { authorization: "Bearer SECRET-2" } });
  await send(`${baton.url}/SECRET-3`, INITIALIZE);
  await send(`${baton.origin}/SECRET-4/mcp`, INITIALIZE);
  await baton.stop();

  const [calls, refusals] = [auditLines(baton.stateFolder, "calls"), auditLines(baton.stateFolder, "refusals")];
  expect(calls[0]).toEqual({
    time: expect.stringMatching(/^\d{4}-.*Z$/),
    principal: "ci",
    role: "builder",
    agent: "night",
    tool: "write_file",
    paths: ["a.txt"],
    outcome: "ok",
    durationMs: expect.any(Number),
    replyBytes: expect.any(Number),
    changeId,
  });
  expect(calls.map(({ outcome }) => outcome)).toEqual(["ok", "NO_MATCH", "ok", "FORBIDDEN"]);
  expect(refusals).toMatchObject([
    { status: 401, route: "/mcp", address: "127.0.0.1" },
    { status: 404, route: "/mcp", principal: "owner" },
    { status: 404, route: "other" },
  ]);
  const all = JSON.stringify([calls, refusals]);
  for (const secret of [
    "CONTENT",
    "SECRET",
    OWNER_TOKEN,
    await baton.token({ name: "ci" }),
    builder.transport.sessionId,
  ]) {
    expect(all).not.toContain(secret);
  }
});

test("calls of unknown tools and failed sign-ins are recorded once, without what the caller sent", async () => {
  const baton = await startBaton();
  await expect((await baton.connect({ role: "reader" })).call("SECRET-1")).rejects.toThrow(/Unknown tool/);
  const client = new SignIn(baton);
  await client.open();
  await client.submit({ secret: "SECRET-2" });
  await client.redeem("SECRET-3");
  await client.visit("/oauth/SECRET-4");
  await send(`${baton.origin}/dashboard/api/sign-in`, { token: "SECRET-5" });
  await client.complete();
  await baton.stop();

  const [calls, refusals] = [auditLines(baton.stateFolder, "calls"), auditLines(baton.stateFolder, "refusals")];
  expect(calls).toMatchObject([{ principal: "reader", tool: "(unknown)", outcome: "UNAVAILABLE" }]);
  expect(refusals).toMatchObject([
    { status: 403, route: "/oauth", reason: "A sign-in failed at approve.", address: "127.0.0.1" },
    { status: 400, route: "/oauth", reason: "A sign-in failed at token." },
    { status: 404, route: "/oauth" },
    { status: 401, route: "/dashboard" },
  ]);
  expect(JSON.stringify([calls, refusals])).not.toContain("SECRET");
});

test("HTTP, stdio and commands share one audit, from processes of their own", async () => {
  const baton = await startBaton({ files: { "a.txt": "a" } });
  const other = await spawnBaton({ beside: baton });
  const stdio = { command: process.execPath, args: baton.nodeArguments("--stdio"), env: baton.env };
  const clients = await Promise.all([baton.connect(), other.connect(), connectOverStdio(stdio, 2025)]);
  const { changeId } = await clients[0].ok("write_file", { path: "b.txt", content: "b" });
  const work = clients.map(async (client, index) => {
    for (let n = 0; n < 50; n++) await client.ok("read_file", { path: "a.txt", agent: `agent-${index}` });
  });
  await Promise.all([...work, baton.command("undo", changeId)]);

  const { audit } = baton.inside;
  await vi.waitFor(async () => expect((await audit.recent({ limit: 500 })).calls).toHaveLength(152), 30_000);
  for (const agent of ["agent-0", "agent-1", "agent-2"]) expect((await audit.recent({ agent })).calls).toHaveLength(50);
  expect((await audit.recent({ tool: "undo" })).calls).toMatchObject([{ principal: "owner", paths: ["b.txt"] }]);
  expect(auditLines(baton.stateFolder, "calls")).toHaveLength(152);
});
