import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";
import { act, view } from "./owner.js";

test("actions are audited and work with their tools switched off, and looking is not audited", async () => {
  const baton = await startBaton({ files: { "a.txt": "old\n" }, env: { TOOLSETS: "basic" } });
  const agent = await baton.connect({ role: "builder" });
  const { changeId } = await agent.ok("write_file", { path: "a.txt", content: "new\n" });
  await view(baton, "board");
  await act(baton, "undo", { changeId });
  const missing = await act(baton, "revoke", { name: "nobody" });

  expect(baton.read("a.txt")).toBe("old\n");
  expect([missing.status, missing.json.error.code]).toEqual([404, "NOT_FOUND"]);
  expect((await view(baton, "calls")).json.calls).toMatchObject([
    { tool: "revoke", agent: "dashboard", principal: "owner", outcome: "NOT_FOUND" },
    { tool: "undo", agent: "dashboard", outcome: "ok", paths: ["a.txt"] },
    { tool: "write_file", agent: "builder" },
  ]);
  await expect(agent.call("pause", { paused: true })).rejects.toThrow(/pause/);
});

test("the board takes neither the dashboard nor the doctor for an agent", async () => {
  const baton = await startBaton({ files: { "a.txt": "a" } });
  await (await baton.connect({ role: "reader" })).ok("read_file", { path: "a.txt" });
  await act(baton, "pause", { paused: false });
  await baton.command("doctor");
  expect((await view(baton, "calls?agent=doctor")).json.calls).toHaveLength(1);
  expect((await view(baton, "board")).json.agents).toMatchObject([{ name: "reader" }]);
});

test("a read-only server changes no file for the dashboard, but still revokes", async () => {
  const baton = await startBaton({ env: { READ_ONLY: "true" } });
  await baton.token({ role: "reader" });
  expect((await act(baton, "update_plan", { directives: "Stop" })).status).toBe(403);
  expect((await act(baton, "purge", { path: "a.txt" })).status).toBe(403);
  expect((await act(baton, "revoke", { name: "reader" })).json.ended).toBe(1);
  expect(baton.tree()).toEqual({});
});

test("bad requests are refused by name, and a purge never means everything", async () => {
  const baton = await startBaton();
  await (await baton.connect()).ok("write_file", { path: "a.txt", content: "a" });
  for (const query of ["board?limit=many", "calls?before=-1", "figures?hours=0", "changes?deleted=perhaps"]) {
    const { status, json } = await view(baton, query);
    expect([status, json.error.message]).toEqual([400, expect.stringContaining(query.split(/[?=]/)[1]!)]);
  }
  for (const path of [".", "", "./", "a/.."]) expect((await act(baton, "purge", { path })).status).toBe(400);
  expect((await act(baton, "write_file", { path: "b.txt", content: "b" })).status).toBe(404);
  expect((await view(baton, "space")).json.changes).toBe(1);
});

test("the board of 1,000 tasks is small, and its filter finds any of them", async () => {
  const tasks = Array.from({ length: 1_000 }, (_, index) => `- [ ] Task ${index + 1}: Port module m${index + 1}x\n`);
  const baton = await startBaton({ files: { "PLAN_LOG.md": `## Objectives\n\n${tasks.join("")}` } });
  const { json, text } = await view(baton, "board");
  expect([json.counts.todo, json.columns.todo.total, json.columns.todo.items.length]).toEqual([1_000, 1_000, 20]);
  expect(text.length).toBeLessThan(10_000);
  expect((await view(baton, "board?filter=M987X+port")).json.columns.todo.items).toMatchObject([{ id: "T987" }]);
});

test("an agent that forgets its label is still shown once, with its task", async () => {
  const baton = await startBaton();
  await act(baton, "update_plan", { tasks: [{ title: "One" }] });
  const builder = await baton.connect({ role: "builder" });
  const { agent } = await builder.ok("claim_task");
  await builder.ok("list_files");
  expect((await view(baton, "board")).json.agents).toMatchObject([
    { name: agent, task: { id: "T1" }, lastCall: { tool: "list_files" } },
  ]);
});

test("a session can be ended, and no secret is listed", async () => {
  const baton = await startBaton();
  await baton.connect({ role: "builder" });
  const { json, text } = await view(baton, "access");
  expect(text).not.toContain(await baton.token({ role: "builder" }));
  await act(baton, "end_session", { id: json.sessions.items[0].id });
  expect([json.sessions.total, (await view(baton, "access")).json.sessions.total]).toEqual([1, 0]);
});
