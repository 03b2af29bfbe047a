import { expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { TestClock } from "../support/clock.js";
import { temporaryFolder } from "../support/folder.js";
import { GitFolder } from "../support/git.js";
import { idsOf } from "./team.js";

const pull = { action: "pull" };

/** Two servers, each on its own clone, that share CP-001 and a plan with T1 and T2. */
async function startClones() {
  const clock = new TestClock();
  const remote = new GitFolder(temporaryFolder().root);
  remote.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main");
  const start = async () => {
    const baton = await startBaton({ clock, files: { "a.txt": "a" }, env: { TOOLSETS: "files,git,handoff,sync" } });
    const repo = new GitFolder(baton.root).init();
    repo.git("remote", "add", "origin", remote.root);
    const client = await baton.connect({ agent: "builder" });
    const work = async (taskId: string, name: string, more = {}) => {
      clock.advance(5_000);
      await client.ok("claim_task", { taskId });
      await client.ok("write_file", { path: `${name}.txt`, content: name });
      return (await client.ok("checkpoint", { summary: name, status: "done", ...more })).commit;
    };
    const push = () => repo.git("push", "--quiet", "origin", "main");
    return { baton, repo, client, work, push };
  };
  const [here, there] = await Promise.all([start(), start()]);
  there.repo.commit("First");
  await there.client.ok("update_plan", { goal: "Shop", tasks: [{ title: "One" }, { title: "Two" }] });
  await there.client.ok("checkpoint", { summary: "Plan" });
  there.push();
  here.repo.git("fetch", "--quiet", "origin");
  here.repo.git("reset", "--quiet", "--hard", "origin/main");
  return { here, there, clock };
}

/** The commits that the error for an ambiguous ref offers, each checked by using it. */
async function choicesFor(client, ref: string) {
  const { code, message } = await client.fails("git_log", { ref });
  expect(code).toBe("INVALID_ARGUMENT");
  const found = {};
  for (const [, hash, summary] of message.matchAll(/(\w{10}) \(builder: (\w+)\)/g))
    found[summary] = (await client.ok("git_log", { ref: hash, limit: 1 })).commits[0].commit;
  return found;
}

test("a pull keeps the checkpoints and decisions to which two clones gave the same ids", async () => {
  const { here, there } = await startClones();
  const decide = ({ client }, title: string, more = {}) =>
    client.ok("record_decision", { title, context: "Why", decision: "So", ...more });
  await decide(there, "Tabs");
  await decide(there, "Spaces", { supersedes: "ADR-001" });
  const theirs = await there.work("T1", "theirs", { phase: "Building" });
  there.push();
  await decide(here, "SQLite");
  const ours = await here.work("T2", "ours", { phase: "Testing" });

  const { client, repo } = here;
  expect(await client.ok("git_sync", pull)).toMatchObject({
    outcome: "merged",
    notes: expect.arrayContaining([expect.stringMatching(/stays "Testing".*"Building"/)]),
  });
  const { checkpoints, decisions, counts, phase, problems } = await client.ok("resume");
  expect(idsOf(checkpoints)).toEqual(["CP-002", "CP-002", "CP-001"]);
  expect(decisions.map(({ title }) => title).sort()).toEqual(["SQLite", "Spaces"]);
  expect([counts.done, phase, problems]).toEqual([2, "Testing", [expect.stringContaining("ADR-001 is also the id")]]);
  expect(await choicesFor(client, "CP-002~1")).toEqual({ ours, theirs });
  for (const [taskId, commit] of Object.entries({ T1: theirs, T2: ours }))
    expect((await client.ok("resume", { taskId })).task.commits).toMatchObject([{ commit }]);

  const superseding = { title: "Postgres", context: "Why", decision: "So", supersedes: "ADR-001" };
  expect((await client.fails("record_decision", superseding)).message).toMatch(/SQLite.*Tabs/);
  expect((await decide(here, "Last")).id).toBe("ADR-003");
  expect(repo.read("DECISIONS.md").match(/(?<=ADR-\d+: )\w+/g)).toEqual(["SQLite", "Tabs", "Spaces", "Last"]);

  // Both go on, and meet again.
  await client.ok("undo", { taskId: "T1" });
  expect([repo.exists("theirs.txt"), repo.exists("ours.txt")]).toEqual([false, true]);
  await there.client.ok("checkpoint", { summary: "More" });
  there.push();
  await client.ok("git_sync", pull);
  expect(repo.read("CHECKPOINTS.md").match(/(?<=CP-00)\d/g)).toEqual(["1", "2", "2", "3", "3"]);
});

test.each(["merge", "rebase"])("after a person's %s that keeps both rows, each finds its own commit", async (how) => {
  const { here, there } = await startClones();
  const theirs = await there.work("T1", "theirs");
  const theirIdle = (await there.client.ok("checkpoint", { summary: "theirs" })).commit;
  there.push();
  await here.work("T2", "ours");
  await here.client.ok("checkpoint", { summary: "ours" });

  const { client, repo } = here;
  repo.write({ ".git/info/attributes": "CHECKPOINTS.md merge=union\nPLAN_LOG.md merge=text\n" });
  repo.git("fetch", "--quiet", "origin");
  repo.git(how, "--quiet", "--strategy-option=ours", "origin/main");
  const ours = repo.git("log", "--format=%H", "--grep=^ours");
  const ourIdle = repo.git("log", "--format=%H", "--grep=^Record CP-002", "--topo-order", "origin/main..HEAD");
  expect(await choicesFor(client, "CP-002")).toEqual({ ours, theirs });
  expect(await choicesFor(client, "CP-003")).toEqual({ ours: ourIdle, theirs: theirIdle });
  const moved = how === "merge" ? [] : [ourIdle, ours];
  expect((await client.ok("resume")).problems).toEqual(
    moved.map((commit) => expect.stringContaining(`it is now ${commit.slice(0, 10)}`)),
  );
});

test("two tasks with one id are a conflict, whose advice gives each its own work", async () => {
  const { here, there } = await startClones();
  await there.client.ok("update_plan", { tasks: [{ title: "Cart" }, { title: "Search" }, { title: "Help" }] });
  await there.work("T3", "cart");
  await there.client.ok("update_plan", { newGoal: true, goal: "Archives T3" });
  await there.client.ok("checkpoint", { summary: "Next" });
  there.push();
  const { client, repo } = here;
  await client.ok("update_plan", {
    tasks: [
      { id: "a", title: "Login" },
      { title: "Logout", dependsOn: ["a"] },
    ],
  });
  await client.ok("claim_task", { taskId: "T3" });
  await client.ok("write_file", { path: "form.txt", content: "form" });
  await client.ok("git_commit", { message: "Form" });
  expect((await client.fails("git_sync", pull)).suggestion).toContain("First finish T3,");
  await client.ok("write_file", { path: "login.txt", content: "login" });
  await client.ok("checkpoint", { summary: "login", status: "done" });

  const { code, message, suggestion } = await client.fails("git_sync", pull);
  expect([code, message]).toEqual(["CONFLICT", expect.stringContaining('T3 is "Login" here and "Cart" there')]);
  expect(suggestion).toMatch(
    /T3 to T6, T4 to T7\. .*"Task 3:" becomes "Task 6:".*Depends on.*"\*\*T3 " in CHECKPOINTS/,
  );
  for (const [path, old_str, new_str] of [
    ["PLAN_LOG.md", "Task 3:", "Task 6:"],
    ["PLAN_LOG.md", "Task 4:", "Task 7:"],
    ["PLAN_LOG.md", ": T3", ": T6"],
    ["CHECKPOINTS.md", "**T3 ", "**T6 "],
  ])
    await client.ok("str_replace", { path, old_str, new_str });
  await client.ok("git_commit", { message: /message "(.*?)"/.exec(suggestion)[1] });
  expect((await client.ok("git_sync", pull)).outcome).toBe("merged");

  const { tasks, problems } = await client.ok("resume");
  expect([tasks.length, problems]).toEqual([6, []]);
  expect(tasks.find(({ title }) => title === "Logout")).toMatchObject({ id: "T7", dependsOn: ["T6"], ready: true });
  const filesOf = async (taskId: string) => (await client.ok("git_diff", { taskId })).files.map(({ path }) => path);
  expect([await filesOf("T3"), await filesOf("T6")]).toEqual([["cart.txt"], ["form.txt", "login.txt"]]);
  repo.git("config", "user.name", "Person");
  repo.git("config", "user.email", "person@example.com");
  await client.ok("git_branch", { action: "export", name: "out", from: "CP-001" });
  expect(repo.git("log", "--format=%s", "out", "--", "login.txt")).toBe("Login");
  await client.ok("undo", { taskId: "T3" });
  expect(["cart.txt", "form.txt", "login.txt"].filter((name) => repo.exists(name))).toEqual(["form.txt", "login.txt"]);
});

test("after a person's merge of two tasks with one id, taking one out does not take both unasked", async () => {
  const { here, there } = await startClones();
  for (const [{ client, work }, title] of [
    [there, "cart"],
    [here, "login"],
  ] as const) {
    await client.ok("update_plan", { tasks: [{ title }] });
    await work("T3", title);
    await work("T1", `one-${title}`);
  }
  there.push();
  const { client, repo } = here;
  repo.git("pull", "--quiet", "--no-rebase", "--strategy-option=ours", "origin", "main");
  expect((await client.fails("undo", { taskId: "T3" })).message).toContain("each added a T3");
  // T1 is one task, on which both have worked.
  await client.ok("undo", { taskId: "T1" });
  const names = ["cart", "login", "one-cart", "one-login"];
  expect(names.filter((name) => repo.exists(`${name}.txt`))).toEqual(["cart", "login"]);
});

test("another clone's record cannot be lost by a merge into an isolated task", async () => {
  const { here, there } = await startClones();
  await there.work("T1", "theirs");
  there.push();
  const { baton, client } = here;
  await client.ok("claim_task", { taskId: "T2", isolated: true });
  await client.ok("git_sync", { action: "fetch" });
  const merge = { action: "merge", name: "origin/main" };
  expect((await client.fails("git_branch", merge)).suggestion).toContain("in the project's folder");

  await (await baton.connect({ role: "builder", name: "other" })).ok("git_sync", pull);
  await client.ok("git_branch", merge);
  await client.ok("write_file", { path: "ours.txt", content: "ours" });
  await client.ok("checkpoint", { summary: "ours", status: "done" });
  expect((await client.ok("resume")).counts.done).toBe(2);
});

test("a pull keeps both clones' questions, answers and directives", async () => {
  const { here, there, clock } = await startClones();
  const { client, repo } = here;
  await there.client.ok("ask", { question: "Tabs?" });
  await there.client.ok("checkpoint", { summary: "Asked", directives: "An agent's" });
  there.push();
  repo.write({ "PROJECT_STATE.md": `${repo.read("PROJECT_STATE.md")}\n### For everyone (from Ann)\n\nA person's\n` });
  clock.advance(5_000);
  await client.ok("ask", { question: "Spaces?" });
  await client.ok("checkpoint", { summary: "Asked" });
  await client.ok("git_sync", pull);
  const { directives } = await client.ok("resume");
  expect(directives.map(({ text }) => text).sort()).toEqual(["A person's", "An agent's"]);
  expect(repo.read("PROJECT_STATE.md").match(/## Questions|Q1/g)).toEqual(["## Questions", "Q1", "Q1"]);
  const answers = [{ id: "Q1", text: "Yes" }];
  expect((await client.fails("update_plan", { answers })).code).toBe("CONFLICT");

  await there.client.ok("update_plan", { answers });
  await there.client.ok("checkpoint", { summary: "Answered" });
  there.push();
  await client.ok("git_sync", pull);
  const { questions } = await client.ok("resume");
  expect(questions.map(({ question, answer }) => `${question} ${answer}`).sort()).toEqual([
    "Spaces? null",
    "Tabs? Yes",
  ]);
});

test("two clones that each closed the goal keep both parts of the archive", async () => {
  const { here, there } = await startClones();
  for (const [{ client, work }, taskId] of [
    [there, "T1"],
    [here, "T2"],
  ] as const) {
    await work(taskId, taskId);
    await client.ok("update_plan", { newGoal: true, goal: "Blog" });
    await client.ok("checkpoint", { summary: "Next" });
  }
  there.push();
  await here.client.ok("git_sync", pull);
  expect(here.repo.read("PLAN_LOG.archive.md").match(/Closed|Task \d/g)).toEqual([
    "Closed",
    "Task 1",
    "Closed",
    "Task 2",
  ]);
  expect((await here.client.ok("resume")).counts.total).toBe(0);
});
