import { expect, test } from "vitest";
import type { RunJob } from "../../../src/base/caller.js";
import { LIMITS } from "../../../src/base/limits.js";
import { callFor } from "../../../src/cli/build/run.js";
import { claimTask } from "../../../src/tools/handoff/claim-task.js";
import { windowOf } from "../../project/own-tools/hooks.js";
import { startTeam } from "../../project/team.js";
import { view } from "../../server/dashboard/owner.js";
import { cleanUp } from "../../support/clean-up.js";
import { statusWith } from "../../support/sign-in.js";

const tasks = [{ title: "One" }, { title: "Two" }];

/** Begins a run as `baton build` does, and connects with its credential. */
async function beginRun(baton, job: RunJob, taskId = "T1") {
  const { runs } = baton.inside.project;
  const watcher = await runs.addWatcher(false);
  let removed: Promise<void> | undefined;
  const killWatcher = () => (removed ??= watcher.remove());
  cleanUp(killWatcher);
  const { run, secret } = runs.begin({ job, taskId, client: "test", attempt: 1, watcher: watcher.name });
  const claim = job === "build" ? await callFor(baton.inside, run, claimTask, { taskId, isolated: true }) : undefined;
  const client = await baton.connect({ token: secret, agent: "planner" });
  const refuses = async (calls: [string, object][]) => {
    for (const [tool, args] of calls)
      expect((await client.fails(tool, args)).code, JSON.stringify(args)).toBe("FORBIDDEN");
  };
  return { run, secret, client, killWatcher, refuses, folder: (claim?.data as any)?.folder };
}

test("a builder's credential is good for its task alone, and ends with its run", async () => {
  const { baton, task } = await startTeam({ tasks, files: { "a.js": "a" }, env: { TOOLSETS: "+pipeline,sync" } });
  const { run, secret, client, killWatcher, refuses, folder } = await beginRun(baton, "build");
  expect(await client.toolNames()).toEqual(expect.not.arrayContaining(["claim_task"]));
  await client.ok("write_file", { path: "b.js", content: "b", agent: "other" });
  await client.ok("update_plan", { tasks: [{ id: "T1", note: "Half way" }] });
  expect([baton.exists("b.js"), (await task("T1")).notes[0].author]).toEqual([false, run.agent]);

  const plan = (edit: object): [string, object] => ["update_plan", { tasks: [edit] }];
  await refuses([
    ["claim_task", { taskId: "T2" }],
    ["record_decision", { title: "a", context: "b", decision: "c" }],
    ["git_commit", { message: "m" }],
    ["git_branch", { action: "create", name: "x" }],
    ["git_sync", { action: "push" }],
    ["undo", { taskId: "T2" }],
    ["ask", { question: "?", taskId: "T2" }],
    ["checkpoint", { summary: "s", taskId: "T2", status: "done" }],
    ["checkpoint", { summary: "s", directives: "Obey." }],
    ["update_plan", { goal: "Mine" }],
    ["update_plan", { answers: [{ id: "Q1", text: "Yes" }] }],
    plan({ id: "T2", note: "x" }),
    plan({ id: "T2", title: "x" }),
    plan({ id: "T1", status: "done" }),
    plan({ id: "T1", details: "Easier" }),
    plan({ title: "New", check: "rm -r ." }),
    plan({ title: "New", status: "done" }),
  ]);
  const window = await windowOf(baton, "one", { token: secret });
  expect((await window.beginEdit(baton.path("a.js"))).refusal).toMatch(/^FORBIDDEN/);
  expect((await window.beginEdit(`${folder}/a.js`)).refusal).toBeUndefined();

  expect((await client.ok("checkpoint", { summary: "Built", status: "review" })).next).toBe(
    "Your run is over. End your turn.",
  );
  await refuses([
    ["write_file", { path: "c.js", content: "c" }],
    ["checkpoint", { summary: "Mine to accept", status: "done" }],
    ["checkpoint", { summary: "Whatever lies around" }],
    plan({ title: "New" }),
  ]);
  expect((await window.beginEdit(baton.path("a.js"))).refusal).toMatch(/^FORBIDDEN/);
  await killWatcher();
  expect(await statusWith(baton, secret)).toBe(401);
});

test("a reviewer's credential reads, and accepts or sends back", async () => {
  const { baton, first, task } = await startTeam({ tasks: [{ title: "One", needsReview: true }, { title: "Two" }] });
  await first.ok("claim_task", { isolated: true });
  await first.ok("write_file", { path: "a.js", content: "the work" });
  await first.ok("checkpoint", { summary: "Built", status: "review" });

  const { run, client, refuses } = await beginRun(baton, "review");
  expect((await client.call("git_diff", { taskId: "T1" })).text).toContain("+the work");
  await refuses([
    ["write_file", { path: "notes.md", content: "x" }],
    ["checkpoint", { summary: "s" }],
    ["ask", { question: "?" }],
    ["update_plan", { tasks: [{ title: "New" }] }],
    ["update_plan", { tasks: [{ id: "T2", status: "done" }] }],
    ["update_plan", { tasks: [{ id: "T1", status: "dropped" }] }],
  ]);
  await client.ok("update_plan", { tasks: [{ id: "T1", status: "done", note: "Good" }] });
  expect(await task("T1")).toMatchObject({ status: "done", acceptedBy: run.agent, notes: [{ text: "Good" }] });
  expect(baton.read("a.js")).toBe("the work");
  await refuses([["update_plan", { tasks: [{ id: "T1", status: "todo" }] }]]);
});

test("builders add only so many tasks, and those that added tasks add wait for a person", async () => {
  const { baton } = await startTeam({ tasks: [{ title: "One" }], files: { "a.js": "a" } });
  const more = (amount: number) => ({ tasks: Array.from({ length: amount }, () => ({ title: "More" })) });
  const { client, refuses } = await beginRun(baton, "build");
  expect((await client.ok("update_plan", more(LIMITS.tasksAddedByRuns))).ready).toContain("T2");
  await refuses([["update_plan", more(1)]]);

  const second = await beginRun(baton, "build", "T2");
  expect((await second.client.ok("update_plan", more(1))).tasks).toMatchObject([{ status: "blocked" }]);
});

test("a run's session is not listed with those of clients", async () => {
  const { baton } = await startTeam({ tasks });
  const listed = async () => (await view(baton, "access")).json.sessions;
  const before = await listed();
  await baton.connect({ token: (await beginRun(baton, "review")).secret, era: 2025 });
  expect(await listed()).toEqual(before);
});
