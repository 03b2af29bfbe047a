import { expect, test } from "vitest";
import { act } from "../server/dashboard/owner.js";
import { windowOf } from "./own-tools/hooks.js";
import { LEASE, startTeam } from "./team.js";

const files = { "a.js": "let a;\n", "b.js": "let b;\n", "c.js": "let c;\n" };
const tasks = [{ title: "One", files: ["a.js"] }, { title: "Two" }];
const newsOf = async (client) => (await client.ok("list_files")).news;
const saying = (...texts: (string | RegExp)[]) => texts.map((text) => expect.stringMatching(text));

test("a holder hears once of notes and changes on its task, in both forms, in errors and after a restart", async () => {
  const { baton, planner, first, second } = await startTeam({ files, tasks });
  await planner.ok("update_plan", { tasks: [{ id: "T1", note: "From before" }] });
  await first.ok("claim_task");
  await second.ok("claim_task");
  expect(await newsOf(first)).toBeUndefined();

  expect((await planner.ok("update_plan", { tasks: [{ id: "T1", note: "Use tabs" }] })).news).toBeUndefined();
  const read = await first.call("read_file", { path: "a.js" });
  expect(read.structuredContent.news).toEqual(["A note on your task T1, from planner: Use tabs"]);
  expect(read.text).toMatch(/\nNews: A note on your task T1, from planner: Use tabs$/);
  await first.ok("update_plan", { tasks: [{ id: "T1", note: "My own" }] });
  expect([await newsOf(first), await newsOf(second)]).toEqual([undefined, undefined]);

  await planner.ok("update_plan", { tasks: [{ id: "T1", details: "Now in red" }] });
  const failed = await first.call("read_file", { paht: "a.js" });
  expect(failed.structuredContent.news).toEqual(saying("T1 changed. details: Now in red"));
  expect(failed.text).toMatch(/^INVALID_ARGUMENT.*\nNews: .*Now in red$/s);

  baton.write({ "PLAN_LOG.md": baton.read("PLAN_LOG.md").replace("- [ ] Task 2", "  - Note: By hand\n- [ ] Task 2") });
  await baton.restart();
  const again = await baton.connect({ agent: "builder-1" });
  expect([await newsOf(again), await newsOf(again)]).toEqual([["A note on your task T1: By hand"], undefined]);

  await act(baton, "claim_task", { taskId: "T1", release: true, takeOver: true });
  expect(await newsOf(again)).toEqual(["You no longer hold T1."]);
});

test("a holder hears of a new goal and that its task was dropped, and nothing of a plan that is being saved", async () => {
  const { baton, clock, planner, first } = await startTeam({ tasks });
  await first.ok("claim_task");
  const plan = baton.read("PLAN_LOG.md");
  baton.write({ "PLAN_LOG.md": "" });
  expect(await newsOf(first)).toBeUndefined();
  baton.write({ "PLAN_LOG.md": plan });
  await planner.ok("update_plan", { goal: "Another" });
  expect(await newsOf(first)).toEqual(saying("goal or the blueprint has changed"));

  clock.advance(2 * LEASE);
  await planner.ok("update_plan", { tasks: [{ id: "T1", status: "dropped", note: "Stop" }] });
  expect(await newsOf(first)).toEqual(["You no longer hold T1, which is dropped. Its last note: Stop"]);
});

test("long news is cut and comes in parts, and a holder without a label is known by its session", async () => {
  const { baton, planner } = await startTeam({ tasks });
  const [holder, other] = [await baton.connect({ era: 2025 }), await baton.connect({ era: 2025 })];
  const digits = Array.from("123456");
  await holder.ok("claim_task");
  await planner.ok("update_plan", { tasks: digits.map((digit) => ({ id: "T1", note: digit.repeat(5_000) })) });

  // Some clients open a session for each call, so this may be the holder too. It takes nothing away.
  expect(await newsOf(other)).toHaveLength(3);
  const parts = [await newsOf(holder), await newsOf(holder)];
  expect(parts.flat()).toEqual(saying(...digits.map((digit) => `: ${digit}{600}… .resume with taskId T1`)));
  expect(parts[0]).toHaveLength(3);
});

test.each(["checkpoint", "update_plan"])(
  "%s that finishes a task leads with the note that was unseen",
  async (tool) => {
    const { planner, first, task } = await startTeam({ files, tasks });
    await first.ok("claim_task");
    await planner.ok("update_plan", { tasks: [{ id: "T1", note: "Use tabs" }] });

    const args =
      tool === "checkpoint" ? { summary: "Built", status: "done" } : { tasks: [{ id: "T1", status: "done" }] };
    const { text, structuredContent } = await first.call(tool, args);
    expect(text).toMatch(/^News: A note on your task T1, from planner: Use tabs\n\n/);
    expect(Object.keys(structuredContent)[0]).toBe("news");
    expect((await task("T1")).notes.at(-1).text).toMatch(/^Handed on with this unseen: .*Use tabs$/);
  },
);

test("a directive reaches those whom it addresses and who may read it, unless it has been replaced", async () => {
  const { baton, planner, first } = await startTeam({ files, tasks });
  const narrow = await baton.connect({ role: "reader", paths: ["*.js"], agent: "builder-9" });
  const reviewer = await baton.connect({ agent: "reviewer" });
  for (const client of [first, narrow, reviewer]) await newsOf(client);

  await planner.ok("update_plan", { handoffTo: "builder", directives: "Old" });
  await planner.ok("update_plan", { handoffTo: "builder", directives: "No new packages" });
  expect(await newsOf(first)).toEqual(["For builder, from planner: No new packages"]);
  expect([await newsOf(narrow), await newsOf(reviewer)]).toEqual([undefined, undefined]);
});

test("a holder hears once for each read that someone changed a file that it read for its task", async () => {
  const { baton, first, second } = await startTeam({ files, tasks });
  await first.ok("claim_task");
  await first.ok("read_files", { paths: ["a.js", "b.js"] });
  await first.ok("write_file", { path: "a.js", content: "mine" });
  await second.ok("write_file", { path: "c.js", content: "never read" });
  expect(await newsOf(first)).toBeUndefined();

  await second.ok("write_file", { path: "b.js", content: "theirs" });
  expect(await newsOf(first)).toEqual(saying(/: builder-2 changed b\.js\.$/));
  await second.ok("write_file", { path: "b.js", content: "theirs again" });
  await baton.restart();
  const again = await baton.connect({ agent: "builder-1" });
  expect(await newsOf(again)).toBeUndefined();

  await again.ok("read_file", { path: "b.js" });
  baton.write({ "b.js": "in an editor" });
  expect(await newsOf(again)).toEqual(saying(/: someone outside Baton changed b\.js\.$/));
});

test("changes by more authors than one reply names come with the next", async () => {
  const paths = ["1.js", "2.js", "3.js", "4.js"];
  const { baton, first } = await startTeam({ files: Object.fromEntries(paths.map((path) => [path, "old"])), tasks });
  await first.ok("claim_task");
  await first.ok("read_files", { paths });
  for (const [n, path] of paths.entries())
    await (await baton.connect({ agent: `other-${n}` })).ok("write_file", { path, content: "new" });
  const told = `${await newsOf(first)} ${await newsOf(first)}`;
  expect(told.match(/\d\.js/g)?.toSorted()).toEqual(paths);
});

test("a client's hook passes on the news after its own tool", async () => {
  const { baton, planner, second } = await startTeam({ files, tasks });
  const window = await windowOf(baton, "one");
  await window.call("claim_task");
  await window.call("read_file", { path: "b.js" });
  await planner.ok("update_plan", { tasks: [{ id: "T1", note: "Use tabs" }] });

  expect(await window.run(() => baton.write({ "b.js": "mine" }))).toBe(
    "A note on your task T1, from planner: Use tabs",
  );
  expect((await window.call("list_files")).news).toBeUndefined();
  await second.ok("write_file", { path: "b.js", content: "theirs", force: true });
  expect(await window.run(() => {})).toMatch(/builder-2 changed b\.js/);
});

test("a task that is reopened or added wakes those who wait, though it is not ready", async () => {
  const plan = [
    { id: "a", title: "A" },
    { title: "B", dependsOn: ["a"], status: "blocked" },
  ];
  const { planner, first, second } = await startTeam({ tasks: plan });
  await second.ok("claim_task");
  const heard = async (client) =>
    (await client.ok("wait_for_handoff", { timeoutSeconds: 0 })).events.map(({ text }) => text);
  for (const client of [planner, first]) await heard(client);

  await planner.ok("update_plan", { tasks: [{ id: "T2", status: "todo" }] });
  await second.ok("update_plan", { tasks: [{ title: "C", dependsOn: ["T1"] }] });
  expect(await heard(first)).toEqual(["T2 (B) is to do again."]);
  expect(await heard(planner)).toEqual(["T3 (C) was added."]);
});

test("two credentials that use one label have two names, and both get that label's tasks", async () => {
  const plan = [1, 2].map((number) => ({ title: `Job ${number}`, assignee: "builder", files: [`${number}.js`] }));
  const { baton, planner } = await startTeam({ tasks: plan });
  const [laptop, desktop] = await Promise.all(
    ["laptop", "desktop"].map((name) => baton.connect({ role: "builder", name })),
  );

  expect((await laptop.ok("claim_task", { agent: "builder" })).agent).toBe("builder");
  expect((await desktop.ok("claim_task", { agent: "Builder" })).agent).toBe("desktop/Builder");
  const write = { path: "2.js", content: "x", agent: "builder" };
  expect((await laptop.fails("write_file", write)).message).toContain("which desktop/Builder holds");
  await desktop.ok("write_file", write);
  await desktop.ok("checkpoint", { summary: "Done", status: "done", agent: "desktop/Builder" });
  expect((await planner.ok("resume")).checkpoints).toMatchObject([{ author: "desktop/Builder", taskId: "T2" }]);
});
