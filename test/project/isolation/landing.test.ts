import { expect, test } from "vitest";
import { needsPosix } from "../../support/programs.js";
import { DONE, GATE, isolate, notesOf, REVIEW, settled, started, startLanding, write } from "../landing/landing.js";

const files = { "a.js": "exports.old = () => 1;\n", "notes.md": "Notes\n" };
const tasks = [{ title: "Rename it" }, { title: "Use it" }];
const accept = { tasks: [{ id: "T1", status: "done" }] };

test("a task lands as one merge, with every checkpoint reachable, and the next starts from it", async () => {
  const { planner, first, second, repo } = await startLanding({
    files,
    tasks: [
      { id: "a", title: "One" },
      { title: "Two", dependsOn: ["a"] },
    ],
  });
  const { copy } = await isolate(first);
  await first.ok("write_file", write("b.js"));
  const saved = await first.ok("checkpoint", { summary: "Half" });
  expect(repo.exists("b.js")).toBe(false);
  copy.commit("With its own git", { "c.js": "" });
  copy.write({ "PLAN_LOG.md": "mine" });

  const { commit, committed, ready, notes } = await first.ok("checkpoint", DONE);
  expect([committed, ready, repo.status(), copy.exists(".")]).toEqual([["b.js", "c.js"], ["T2"], [], false]);
  expect([notes.join(), repo.read("PLAN_LOG.md")]).toEqual([
    expect.stringContaining("edits of PLAN_LOG.md are dropped"),
    expect.stringContaining("[x] Task 1"),
  ]);
  expect(repo.git("rev-list", `${commit}^1..${commit}^2`)).toContain(saved.commit);
  expect((await planner.ok("git_diff", { taskId: "T1" })).files.map(({ path }) => path)).toEqual(["b.js", "c.js"]);
  expect((await planner.ok("history", { by: "builder-1", path: "b.js" })).changes).toHaveLength(1);
  expect((await isolate(second)).copy.exists("c.js")).toBe(true);
});

test("two tasks that pass alone and merge cleanly do not break the branch together", async (t) => {
  needsPosix(t);
  const { first, second, repo } = await startLanding({
    files,
    tasks,
    check: 'for f in *.js; do node "$f" || exit; done',
  });
  await isolate(first);
  await isolate(second);
  await first.ok("write_file", write("a.js", "exports.renamed = () => 1;\n"));
  await second.ok("write_file", write("b.js", "require('./a.js').old();\n"));
  await first.ok("checkpoint", DONE);
  expect(await second.fails("checkpoint", DONE)).toMatchObject({
    code: "CHECK_FAILED",
    message: expect.stringContaining("old is not a function"),
  });
  expect(repo.tracked()).not.toContain("b.js");

  await second.ok("git_branch", { action: "merge", name: "main" });
  expect((await second.call("read_file", { path: "a.js" })).text).toContain("renamed");
  await second.ok("write_file", write("b.js", "require('./a.js').renamed();\n"));
  expect((await second.ok("checkpoint", DONE)).committed).toEqual(["b.js"]);
});

test.for(["worktree", "branch"])(
  "what changes in the %s during the check is checked too, and lands",
  async (where, t) => {
    needsPosix(t);
    const { first, repo, signals } = await startLanding({ files, tasks, check: GATE });
    const { copy } = await isolate(first);
    copy.write({ "b.js": "" });
    const landing = settled(first, "checkpoint", DONE);
    await started(signals);
    if (where === "worktree") copy.write({ "late.js": "" });
    else repo.commit("Meanwhile", { "late.js": "" });
    signals.write({ go: "" });
    const { commit } = await landing;
    expect([repo.git("ls-tree", "--name-only", commit, "b.js", "late.js"), signals.read("runs")]).toEqual([
      "b.js\nlate.js",
      "run\nrun\n",
    ]);
  },
);

test.for(["-diff", "conflict-marker-size=32"])("markers do not land in a file with the attribute %s", async (set) => {
  const { first, second } = await startLanding({ files: { ...files, ".gitattributes": `a.js ${set}\n` }, tasks });
  await isolate(first);
  await isolate(second);
  await first.ok("write_file", write("a.js", "first\n"));
  await second.ok("write_file", write("a.js", "second\n"));
  await first.ok("checkpoint", DONE);
  expect((await second.fails("checkpoint", DONE)).message).not.toContain("no markers");
  expect((await second.fails("checkpoint", DONE)).message).toContain("a.js still has markers");
});

test("a banner of arrows is no marker", async () => {
  const { first } = await startLanding({ files, tasks });
  await isolate(first);
  await first.ok("write_file", write("a.js", ">>>>>>>>>>>> start\n<<<<<<<<<<<< end\n"));
  expect((await first.ok("checkpoint", DONE)).status).toBe("done");
});

test("a conflict goes back to the worktree as markers, which never reach the branch", async () => {
  const { first, second, repo } = await startLanding({ files, tasks });
  await isolate(first);
  const { copy } = await isolate(second);
  await first.ok("write_file", write("a.js", "first\n"));
  await first.ok("write_file", write("other.js"));
  await second.ok("write_file", write("a.js", "second\n"));
  await first.ok("checkpoint", { ...DONE, summary: "Gave it a better name" });

  const expected = {
    code: "CONFLICT",
    details: { files: ["a.js"] },
    message: expect.stringContaining('T1 (Rename it): "Gave it a better name"'),
  };
  expect(await second.fails("checkpoint", DONE)).toMatchObject(expected);
  expect([copy.read("a.js"), copy.exists("other.js"), copy.exists("PLAN_LOG.md")]).toEqual([
    expect.stringMatching(/^<{7}.*\nsecond\n={7}\nfirst\n>{7}/),
    true,
    false,
  ]);
  expect((await second.ok("history")).changes[0].paths.toSorted()).toEqual(["a.js", "other.js"]);
  await second.ok("checkpoint", { summary: "A break" });
  expect(await second.fails("checkpoint", { ...DONE, force: true })).toMatchObject(expected);

  copy.write({ "a.js": "both\n" });
  await second.ok("checkpoint", DONE);
  expect([repo.read("a.js"), repo.git("log", "-m", "--format=%H", "-G^<<<<<<<")]).toEqual(["both\n", ""]);
});

test("a landing steps aside for a person's edit and for a claim, and goes through afterwards", async () => {
  const { first, second, repo } = await startLanding({
    files,
    tasks: [{ title: "One" }, { title: "Two", files: ["a.js"] }],
  });
  await isolate(first);
  await first.ok("write_file", write("a.js", "landed\n"));
  repo.write({ "a.js": "a person's\n" });
  expect(await first.fails("checkpoint", DONE)).toMatchObject({
    code: "CONFLICT",
    retryable: true,
    message: expect.stringMatching(/a\.js.*uncommitted/),
  });
  expect(repo.read("a.js")).toBe("a person's\n");

  repo.git("checkout", "a.js");
  await second.ok("claim_task");
  expect(await first.fails("checkpoint", DONE)).toMatchObject({ code: "CLAIMED", details: { holder: "builder-2" } });
  await second.ok("claim_task", { release: true });
  repo.write({ "notes.md": "Elsewhere\n" });
  await first.ok("checkpoint", DONE);
  expect([repo.read("a.js"), repo.status()]).toEqual(["landed\n", [" M notes.md"]]);
});

test("what happens while its holder is away is told before it can write or land", async (t) => {
  needsPosix(t);
  const team = await startLanding({ files: { "logo.png": "\0" }, tasks, check: GATE, env: { RUN_WAIT_SECONDS: "1" } });
  const { planner, first, second, signals, repo } = team;
  for (const [number, builder] of [first, second].entries()) {
    await isolate(builder);
    await builder.ok("write_file", { path: "logo.png", content: btoa(`\0${number}`), encoding: "base64" });
  }
  for (const builder of [first, second]) expect((await builder.fails("checkpoint", DONE)).code).toBe("TIMEOUT");
  signals.write({ go: "" });
  await expect.poll(async () => (await planner.ok("resume")).landings, { timeout: 60_000 }).toEqual([]);

  expect((await second.ok("resume")).notes.join()).toContain("T2 did not land");
  expect((await first.fails("write_file", write("late.js"))).message).toContain("no longer hold T1");
  expect((await settled(second, "checkpoint", DONE)).error).toMatchObject({ details: { files: ["logo.png"] } });
  const [, ref] = /discards the branch's side.* ref (\w+)/.exec((await second.fails("checkpoint", DONE)).message)!;
  await second.ok("undo", { ref, path: "logo.png" });
  expect((await settled(second, "checkpoint", DONE)).status).toBe("done");
  expect(repo.read("logo.png")).toBe("\u00000");
});

async function submitted(options = {}) {
  const check = 'echo run >> "$SIGNALS/runs"';
  const team = await startLanding({
    files,
    tasks: [
      { id: "a", title: "One", check },
      { title: "Two", dependsOn: ["a"] },
    ],
    ...options,
  });
  const builder = await team.baton.connect({ role: "builder", agent: "ada" });
  const { copy } = await isolate(builder);
  await builder.ok("write_file", write("a.js", "submitted\n"));
  const { commit } = await builder.ok("checkpoint", REVIEW);
  return { ...team, builder, copy, commit, reviewer: await team.baton.connect({ role: "planner" }) };
}

test("acceptance lands what was submitted, with the submitter's rights, after its token has ended", async (t) => {
  needsPosix(t);
  const { baton, reviewer, repo, copy, commit, signals, task } = await submitted();
  expect([await task("T1"), repo.read("a.js")]).toMatchObject([
    { status: "review", verifiedCommit: commit },
    files["a.js"],
  ]);
  copy.write({ "late.js": "" });
  await baton.command("token", "revoke", "builder");

  const { ready, notes } = await reviewer.ok("update_plan", accept);
  expect([ready, repo.read("a.js"), repo.exists("late.js"), signals.read("runs")]).toEqual([
    ["T2"],
    "submitted\n",
    false,
    "run\nrun\n",
  ]);
  expect([notes.join(), repo.tracked("baton/T1")]).toEqual([
    expect.stringContaining("on the branch baton/T1"),
    expect.arrayContaining(["late.js"]),
  ]);
  const { verifiedCommit } = await task("T1");
  expect(repo.git("log", "-1", "--first-parent", "--merges", "--format=%H %an")).toBe(`${verifiedCommit} ada`);
  expect(repo.read("PLAN_LOG.md")).toContain("(Completed by ada)");
});

test("a branch that a person has merged shows only its own task's work", async (t) => {
  needsPosix(t);
  const { planner, builder, reviewer, repo } = await submitted();
  repo.commit("Meanwhile", { "other.js": "" });
  await builder.ok("claim_task", { taskId: "T1" });
  await builder.ok("checkpoint", REVIEW);
  repo.git("merge", "--quiet", "--no-edit", "baton/T1");
  await reviewer.ok("update_plan", accept);
  expect((await planner.ok("git_diff", { taskId: "T1" })).files.map(({ path }) => path)).toEqual(["a.js"]);
});

test("a check that is replaced during the review does not run, and needs a new submission", async (t) => {
  needsPosix(t);
  const { reviewer, signals, repo } = await submitted();
  await reviewer.ok("update_plan", { tasks: [{ id: "T1", check: 'touch "$SIGNALS/planted"' }] });
  expect((await reviewer.fails("update_plan", accept)).message).toContain("new submission");
  expect([signals.exists("planted"), repo.read("a.js")]).toEqual([false, files["a.js"]]);
});

test("a box that is ticked by hand frees nothing until the work has landed", async (t) => {
  needsPosix(t);
  const { baton, reviewer, task } = await submitted();
  baton.write({ "PLAN_LOG.md": baton.read("PLAN_LOG.md").replace("[ ]", "[x]") });
  expect((await reviewer.ok("resume")).problems).toEqual([expect.stringContaining("has not landed")]);
  expect([(await task("T1")).verified, (await task("T2")).ready]).toEqual([false, false]);
  expect((await reviewer.ok("claim_task")).next).toContain("ticked, but not landed: T1");
  await reviewer.ok("update_plan", accept);
  expect([baton.read("a.js"), (await task("T2")).ready]).toEqual(["submitted\n", true]);
});

test("a conflict at acceptance sends the task back, with the reason and the markers", async (t) => {
  needsPosix(t);
  const { reviewer, repo, copy, task } = await submitted();
  repo.commit("Meanwhile", { "a.js": "a person's\n" });
  expect((await reviewer.fails("update_plan", accept)).details.files).toEqual(["a.js"]);
  const sentBack = await task("T1");
  expect([sentBack.status, notesOf(sentBack), copy.read("a.js")]).toEqual([
    "todo",
    expect.stringContaining("Meanwhile"),
    expect.stringContaining("<<<<<<<"),
  ]);
});

test("a planner cannot land work that was never submitted, by any way", async () => {
  const { baton, first, repo } = await startLanding({ files, tasks });
  await isolate(first);
  await first.ok("write_file", write("a.js"));
  await first.ok("checkpoint", { summary: "Stuck", status: "blocked" });
  const planner = await baton.connect({ role: "planner", agent: "lead" });
  for (const status of ["done", "review"]) {
    expect((await planner.fails("update_plan", { tasks: [{ id: "T1", status }] })).code).toBe("FORBIDDEN");
    expect((await planner.fails("checkpoint", { ...DONE, status, taskId: "T1" })).code).toBe("FORBIDDEN");
  }
  await planner.ok("claim_task", { taskId: "T1" });
  expect((await planner.fails("checkpoint", DONE)).code).toBe("FORBIDDEN");
  expect(repo.read("a.js")).toBe(files["a.js"]);
});

test.for(["done", "review"])(
  "a commit that a person has removed does not come back with a task that began at it (%s)",
  async (status) => {
    const { planner, first, repo } = await startLanding({ files, tasks, check: "exit 0" });
    await planner.ok("checkpoint", { summary: "Plan" });
    const removed = repo.commit("Oops", { "oops.txt": "" });
    await isolate(first);
    await first.ok("write_file", write("b.js"));
    await first.ok("checkpoint", { summary: "Half" });
    repo.git("rebase", "--quiet", "--onto", `${removed}~1`, removed);
    expect((await planner.ok("git_diff", { taskId: "T1" })).files.map(({ path }) => path)).toEqual(["b.js"]);

    expect((await first.ok("checkpoint", { ...DONE, status })).committed).toEqual(["b.js"]);
    await planner.ok("update_plan", accept);
    expect([repo.exists("b.js"), repo.exists("oops.txt"), repo.git("rev-list", "HEAD").includes(removed)]).toEqual([
      true,
      false,
      false,
    ]);

    // Once it is taken out, its old branch must not bring it back.
    await planner.ok("undo", { taskId: "T1" });
    await planner.ok("update_plan", { tasks: [{ id: "T1", status: "todo" }] });
    expect((await isolate(first)).copy.exists("b.js")).toBe(false);
    expect((await first.fails("checkpoint", DONE)).message).toContain("taken out");
    expect(repo.git("branch", "--list", "baton/T1-*")).toContain("before-rebase");
  },
);

test("a task that landed on another branch is not verified on this one", async (t) => {
  needsPosix(t);
  const { reviewer, repo, task } = await submitted();
  repo.git("switch", "--quiet", "--create", "other");
  expect((await reviewer.ok("update_plan", accept)).notes.join()).toMatch(/branch main.*branch other/);
  repo.git("switch", "--quiet", "main");
  expect((await reviewer.ok("update_plan", accept)).notes.join()).toContain("not on the current branch");
  expect((await task("T1")).verified).toBe(false);
});

test("undoing all that an agent did names the worktree that it leaves", async () => {
  const { planner, first } = await startLanding({ files, tasks });
  await isolate(first);
  await first.ok("write_file", write("b.js"));
  expect((await planner.fails("undo", { by: "builder-1" })).suggestion).toContain("worktree of T1");
});
