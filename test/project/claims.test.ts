import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { commitAll, filesIn, git, LEASE, startTeam } from "./team.js";

const write = (path: string) => ({ path, content: `${path}\n` });
const three = [{ title: "A", files: ["src/a/**"] }, { title: "B" }, { title: "C" }];

test("tasks go out by priority, to whom they suit, and dirty no file", async () => {
  const { baton, planner, first, second } = await startTeam({
    tasks: [
      { title: "A", assignee: "Builder" },
      { title: "B", assignee: "Builder", priority: 1 },
      { title: "C", assignee: "Builder" },
    ],
  });
  commitAll(baton);
  expect(await planner.ok("claim_task")).toMatchObject({ task: null, reason: "assigned_to_others" });
  expect(await second.ok("claim_task")).toMatchObject({
    agent: "builder-2",
    task: { id: "T2", status: "in_progress", claimedBy: "builder-2" },
  });
  expect((await first.ok("claim_task")).task.id).toBe("T1");
  expect((await planner.ok("claim_task", { taskId: "T3" })).task.claimedBy).toBe("planner");
  expect(git(baton, "status", "--porcelain")).toBe("");
});

test("with no task to give, the reason says why", async () => {
  const { planner, first, second } = await startTeam();
  expect((await first.ok("claim_task")).reason).toBe("no_tasks");
  await planner.ok("update_plan", {
    tasks: [
      { id: "a", title: "A" },
      { title: "B", dependsOn: ["a"] },
    ],
  });
  await first.ok("claim_task");
  expect(await second.ok("claim_task")).toMatchObject({
    task: null,
    reason: "waiting",
    next: expect.stringContaining("held: T1"),
  });
  expect((await second.fails("claim_task", { taskId: "T2" })).message).toBe("T2 waits on T1.");
  await first.ok("update_plan", { tasks: [{ id: "T1", status: "dropped" }] });
  expect((await second.ok("claim_task")).task).toBeNull();
  expect((await second.ok("resume")).problems).toEqual([expect.stringContaining("depends on T1, which is dropped")]);
  await planner.ok("update_plan", { tasks: [{ id: "T2", status: "done" }] });
  expect((await second.ok("claim_task")).reason).toBe("all_done");
});

test("three builders under one label get three tasks and three labels", async () => {
  const { first } = await startTeam({ tasks: three });
  const claims = await Promise.all(three.map(() => first.ok("claim_task", { agent: "builder" })));
  expect(claims.map(({ agent }) => agent).toSorted()).toEqual(["builder", "builder-2", "builder-3"]);
  expect(claims.map(({ task }) => task.id).toSorted()).toEqual(["T1", "T2", "T3"]);
});

test("of eight unlabelled callers, one wins a task, and can finish it without its label", async () => {
  const { baton } = await startTeam({ tasks: three });
  const client = await baton.connect({ era: 2026 });
  const results = await Promise.all(Array.from({ length: 8 }, () => client.call("claim_task", { taskId: "T1" })));
  expect(results.map(({ structuredContent }) => structuredContent.error?.code ?? "won").toSorted()).toEqual([
    ...Array(7).fill("CLAIMED"),
    "won",
  ]);
  await client.ok("write_file", write("loose.txt"));
  expect(await client.ok("checkpoint", { summary: "s", status: "done" })).toMatchObject({
    taskId: "T1",
    committed: ["loose.txt"],
  });
});

test("a task is not handed out while one that shares its files is held", async () => {
  const { first, second } = await startTeam({ tasks: [three[0], { title: "B", files: ["src/a/b.ts"] }] });
  await first.ok("claim_task");
  expect((await second.ok("claim_task")).task).toBeNull();
  expect((await second.fails("claim_task", { taskId: "T2" })).code).toBe("CLAIMED");
  await first.ok("checkpoint", { summary: "s", status: "review" });
  expect((await second.ok("claim_task")).task.id).toBe("T2");
});

test("a claim keeps others off its files and its status, and warns a caller who may be the holder", async () => {
  const { baton, first, second } = await startTeam({ tasks: three, files: { "src/a/old.ts": "" } });
  const { expires } = (await first.ok("claim_task")).task.claim;
  await first.ok("write_file", write("src/a/x.ts"));
  const error = await second.fails("write_file", { ...write("src/a/y.ts"), force: true });
  expect(error).toMatchObject({ code: "CLAIMED", details: { taskId: "T1", holder: "builder-1" } });
  expect(error.message).toContain(expires.slice(0, 10));
  const stranger = await baton.connect({ name: "other", agent: "builder-1" });
  for (const [tool, args] of [
    ["write_file", write("src/a/y.ts")],
    ["move_file", { source: "src", destination: "lib" }],
    ["update_plan", { tasks: [{ id: "T1", status: "done" }] }],
    ["checkpoint", { summary: "s", taskId: "T1" }],
    ["claim_task", { taskId: "T1", takeOver: true }],
    ["claim_task", { taskId: "T1", takeOver: true, release: true }],
  ] as const) {
    expect((await stranger.fails(tool, args)).code, tool).toBe("CLAIMED");
  }
  await second.ok("write_file", write("src/b.ts"));
  expect((await second.ok("git_commit", { message: "Mine" })).commit).not.toBeNull();
  expect(git(baton, "status", "--porcelain")).toBe("?? src/a/x.ts");
  const unlabelled = await baton.connect();
  expect((await unlabelled.ok("write_file", write("src/a/y.ts"))).notes.join()).toContain('send agent "builder-1"');
});

test("the holder's calls renew a lease, which outlasts a restart", async () => {
  const { baton, clock, first, task } = await startTeam({ tasks: three });
  await first.ok("claim_task");
  clock.advance(LEASE * 0.9);
  await first.ok("list_files");
  await baton.restart();
  clock.advance(LEASE * 0.9);
  expect((await task("T1")).claimedBy).toBe("builder-1");
  clock.advance(LEASE * 0.2);
  expect(await task("T1")).toMatchObject({ claimedBy: null, ready: true });
});

test("a change on disk to the task's files renews its lease", async () => {
  const { baton, clock, first, task } = await startTeam({ tasks: three });
  await first.ok("claim_task");
  clock.advance(LEASE * 0.9);
  utimesSync(baton.write({ "src/a/x.ts": "" }).path("src/a/x.ts"), clock.now() / 1000, clock.now() / 1000);
  clock.advance(LEASE * 0.9);
  expect((await task("T1")).claimedBy).toBe("builder-1");
  clock.advance(LEASE * 0.2);
  expect((await task("T1")).claimedBy).toBeNull();
});

test("an expired holder may finish, until someone else claims", async () => {
  const { clock, first, second, planner } = await startTeam({ tasks: three });
  await first.ok("claim_task");
  await second.ok("claim_task");
  clock.advance(LEASE * 2);
  await planner.ok("claim_task", { taskId: "T2" });
  expect(await first.ok("checkpoint", { summary: "s", status: "done" })).toMatchObject({
    taskId: "T1",
    status: "done",
  });
  expect((await second.fails("checkpoint", { summary: "s", status: "done" })).message).toContain(
    "You no longer hold T2",
  );
});

test("a newcomer under a vanished agent's label finds its task free", async () => {
  const { clock, first } = await startTeam({ tasks: three });
  await first.ok("claim_task", { taskId: "T3" });
  clock.advance(LEASE * 2);
  await first.ok("resume");
  expect(await first.ok("claim_task")).toMatchObject({
    agent: "builder-1",
    task: { id: "T3" },
    leftBehind: { how: "lease expired" },
  });
});

test("a new chat is offered takeOver, which brings the old one's uncommitted files", async () => {
  const { baton, first } = await startTeam({ tasks: [three[0]] });
  await first.ok("claim_task");
  await first.ok("write_file", write("notes.txt"));
  const chat = await baton.connect();
  expect(await chat.ok("resume")).toMatchObject({
    tasks: [{ claimedBy: "builder-1" }],
    next: expect.stringContaining("takeOver"),
  });
  const { agent, leftBehind } = await chat.ok("claim_task", { takeOver: true });
  expect(leftBehind).toEqual({ by: "builder-1", how: "taken over", files: ["notes.txt"], fileCount: 1 });
  expect((await first.fails("write_file", write("src/a/x.ts"))).details.holder).toBe(agent);
  expect(filesIn(baton, (await chat.ok("checkpoint", { agent, summary: "s", status: "done" })).commit)).toEqual([
    "notes.txt",
  ]);
});

test("a holder releases its task, and the owner frees anyone's", async () => {
  const { baton, first, planner, task } = await startTeam({ tasks: three });
  await first.ok("claim_task");
  expect(await first.ok("claim_task", { release: true })).toMatchObject({ task: null, reason: "released" });
  await (await baton.connect({ name: "other" })).ok("claim_task", { taskId: "T1" });
  expect((await planner.fails("claim_task", { taskId: "T1", release: true })).code).toBe("CLAIMED");
  await planner.ok("claim_task", { taskId: "T1", release: true, takeOver: true });
  expect(await task("T1")).toMatchObject({ status: "todo", ready: true });
});

test("once a holder uses the label that it was given, an unlabelled checkpoint is someone else's", async () => {
  const { baton } = await startTeam({ tasks: three });
  const client = await baton.connect({ era: 2026 });
  const { agent } = await client.ok("claim_task");
  await client.ok("write_file", { ...write("src/a/x.ts"), agent });
  expect(await client.ok("checkpoint", { summary: "Plan" })).toMatchObject({ taskId: null, leftOut: ["src/a/x.ts"] });
  expect((await client.fails("checkpoint", { summary: "s", status: "done" })).message).toContain(`T1 by ${agent}`);
});

test("whoever takes a task is shown the directives for its assignee", async () => {
  const { planner, first } = await startTeam({ tasks: [{ title: "A", assignee: "tester" }] });
  await planner.ok("update_plan", { handoffTo: "tester", directives: "Use fakes." });
  expect((await first.ok("claim_task", { taskId: "T1" })).directives).toMatchObject([{ text: "Use fakes." }]);
});

test("a task's folder with brackets in its name reserves that folder alone", async () => {
  const files = { "app/[slug]/page.tsx": "a", "app/u/page.tsx": "b" };
  const { baton } = await startTeam({ files, tasks: [{ title: "Slug", files: ["app/[slug]/**"] }] });
  const [holder, other] = [await baton.connect({ agent: "holder" }), await baton.connect({ agent: "other" })];
  await holder.ok("claim_task");
  await other.ok("write_file", { path: "app/u/new.tsx", content: "c" });
  expect((await other.fails("write_file", { path: "app/[slug]/new.tsx", content: "c" })).code).toBe("CLAIMED");
});

test("a reply says when a status leaves a claim in place, and when there was none to release", async () => {
  const { first, planner } = await startTeam({ tasks: [{ title: "One" }] });
  await first.ok("claim_task");
  const { notes } = await planner.ok("update_plan", { tasks: [{ id: "T1", status: "todo" }] });
  expect(notes).toEqual([expect.stringContaining("builder-1 holds T1, so it stays in progress")]);
  await first.ok("checkpoint", { summary: "Finished", status: "done" });
  expect((await first.ok("claim_task", { taskId: "T1", release: true })).next).toMatch(/^T1 is done, so nobody/);
});
