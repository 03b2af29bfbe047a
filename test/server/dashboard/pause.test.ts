import { expect, test, vi } from "vitest";
import { startBaton } from "../../support/baton.js";
import { connectOverStdio } from "../../support/client.js";
import { act, eventually, view } from "./owner.js";

const PAUSED = { code: "FORBIDDEN", details: { paused: true } };
const write = { path: "a.txt", content: "new\n" };

test("a pause stops every agent's writes, whatever its token or label, but no read and not the owner", async () => {
  const baton = await startBaton({ files: { "a.txt": "old\n" } });
  const agent = await baton.connect({ agent: "dashboard" });
  const { changeId } = await agent.ok("write_file", write);
  await act(baton, "pause", { paused: true });

  expect(await agent.fails("undo", { changeId })).toMatchObject(PAUSED);
  expect(await agent.fails("git_commit", { message: "Work" })).toMatchObject(PAUSED);
  expect(await agent.fails("update_plan", { goal: "Other" })).toMatchObject(PAUSED);
  expect((await agent.ok("read_file", { path: "a.txt" })).content).toContain("new");
  expect((await act(baton, "undo", { changeId })).status).toBe(200);
  expect(baton.tree()).toEqual({ "a.txt": "old\n" });

  await act(baton, "pause", { paused: false });
  await agent.ok("write_file", { path: "b.txt", content: "b" });
});

test("a pause holds in a process that serves stdio, outlasts a restart, and can be ended at the terminal", async () => {
  const baton = await startBaton({ files: { "a.txt": "old\n" } });
  const server = { command: process.execPath, args: baton.nodeArguments("--stdio"), env: baton.env };
  const local = await connectOverStdio(server, 2025);
  await local.ok("write_file", { path: "b.txt", content: "b" });
  await act(baton, "pause", { paused: true });
  expect(await local.fails("write_file", write)).toMatchObject(PAUSED);

  await baton.restart();
  expect(baton.server!.banner().map(([label]) => label)).toContain("Paused");
  expect(await (await baton.connect()).fails("write_file", write)).toMatchObject(PAUSED);

  expect((await baton.command("dashboard", "--resume")).exitCode).toBe(0);
  await local.ok("write_file", write);
});

test.for([
  ["write_file", write],
  ["git_commit", { message: "Work" }],
  ["claim_task", {}],
] as const)("a pause stops %s that was already waiting for the lock", async ([tool, args]) => {
  const baton = await startBaton({ files: { "a.txt": "old\n" } });
  const agent = await baton.connect({ role: "builder" });
  await agent.ok("git_commit", { message: "First" });
  await agent.ok("update_plan", { tasks: [{ title: "One" }] });
  const before = baton.tree();
  const { lock } = baton.inside.store;

  const { refused, pausing } = await lock.hold(async () => {
    const waits = vi.spyOn(lock, "hold");
    const refused = agent.fails(tool, args);
    await eventually(() => waits.mock.calls.length).toBeGreaterThan(0);
    const pausing = act(baton, "pause", { paused: true });
    await eventually(async () => (await view(baton, "pulse")).json.pausedAt).not.toBeNull();
    return { refused, pausing };
  });
  expect(await refused).toMatchObject(PAUSED);
  expect((await pausing).status).toBe(200);
  expect(baton.tree()).toEqual(before);
  expect((await agent.ok("git_log")).commits).toHaveLength(1);
});
