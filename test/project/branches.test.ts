import { expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { GitFolder } from "../support/git.js";
import { idsOf, startTeam } from "./team.js";

/** The plan is committed on main, and the workspace is on a branch that starts there. */
async function startOnBranch(files = {}) {
  const team = await startTeam({ files, tasks: [{ title: "One" }, { title: "Two" }] });
  await team.planner.ok("checkpoint", { summary: "Plan" });
  const person = new GitFolder(team.baton.root);
  person.git("switch", "--create", "side");
  return { ...team, person };
}

test.each([
  ["Baton", {}],
  ["Notepad", { "PLAN_LOG.md": "\ufeff## Objectives\r\n\r\nKeep this." }],
])("two branches with checkpoints merge, in a plan begun by %s", async (_, files) => {
  const { person, planner, first, clock, task } = await startOnBranch(files);
  const work = async (taskId: string, title: string) => {
    clock.advance(5_000);
    await first.ok("claim_task", { taskId });
    await planner.ok("update_plan", { tasks: [{ title }, { id: "T2", note: `About ${title}` }] });
    await first.ok("write_file", { path: `${taskId}.txt`, content: taskId });
    await planner.ok("record_decision", { title, context: "Why", decision: "So" });
    await first.ok("checkpoint", { summary: title, status: "done" });
  };
  await work("T1", "Three");
  await first.ok("git_branch", { action: "switch", name: "main" });
  await work("T2", "Four");

  expect((await first.ok("git_branch", { action: "merge", name: "side" })).outcome).toBe("merged");
  const { counts, decisions, problems } = await planner.ok("resume");
  expect([counts.total, counts.done, idsOf(decisions), problems]).toEqual([4, 2, ["ADR-002", "ADR-001"], []]);
  expect((await task("T2")).notes.map(({ text }) => text).sort()).toEqual(["About Four", "About Three"]);
  expect(person.read("CHECKPOINTS.md").match(/CP-\d+/g)).toEqual(["CP-001", "CP-002", "CP-003"]);
  expect(person.read("PROJECT_STATE.md")).toContain("Next is T3 (Three)");
  expect(person.read("PLAN_LOG.md")).toContain("next task 5");
  expect(person.read("PLAN_LOG.md").startsWith(files["PLAN_LOG.md"]?.slice(0, 16) ?? "# Plan")).toBe(true);
  expect(person.status()).toEqual([]);
});

test("a task that two branches gave different statuses is a conflict, and only its file is named", async () => {
  const { person, planner } = await startOnBranch();
  await planner.ok("checkpoint", { summary: "Done", taskId: "T1", status: "done" });
  person.git("switch", "main");
  await planner.ok("checkpoint", { summary: "Stuck", taskId: "T1", status: "blocked" });
  const before = person.tree();
  expect(await planner.fails("git_branch", { action: "merge", name: "side" })).toMatchObject({
    code: "CONFLICT",
    details: { conflicts: ["PLAN_LOG.md"] },
  });
  expect(person.tree()).toEqual(before);
});

test("a checkpoint with no work of its own survives a rebase", async () => {
  const { person, first } = await startOnBranch();
  person.commit("Work", { "work.txt": "w\n" });
  const { id } = await first.ok("checkpoint", { summary: "Nothing new" });
  person.git("switch", "main");
  person.commit("Meanwhile", { "other.txt": "o\n" });
  person.git("rebase", "main", "side");

  const now = person.git("rev-parse", "HEAD~");
  expect((await first.ok("git_log", { ref: id, limit: 1 })).commits).toMatchObject([{ commit: now, subject: "Work" }]);
  expect((await first.ok("resume")).problems).toEqual([expect.stringContaining(`it is now ${now.slice(0, 10)}`)]);
});

test("a repository that was once served alone still knows its checkpoints from the folder above", async () => {
  const baton = await startBaton();
  const api = new GitFolder(baton.path("api")).init();
  const work = api.commit("Work", { "a.txt": "a\n" });
  api.commit("Record CP-004\n\nCheckpoint-Record: CP-004");
  const client = await baton.connect();
  expect((await client.ok("git_log", { repo: "api", ref: "CP-004" })).commits).toMatchObject([{ commit: work }]);
});

test("a switch to a name that is no ref is refused as such, also while another agent holds a claim", async () => {
  const { first, second } = await startOnBranch();
  await first.ok("claim_task");
  const switchTo = async (name: string) => (await second.fails("git_branch", { action: "switch", name })).code;
  expect([await switchTo("a b"), await switchTo("main")]).toEqual(["INVALID_ARGUMENT", "CLAIMED"]);
});

test("a credential with path limits is refused a switch or a merge, and not told to wait for a claim", async () => {
  const { baton, first } = await startOnBranch();
  await first.ok("claim_task");
  const narrow = await baton.connect({ role: "builder", name: "narrow", paths: ["src/**"] });
  for (const action of ["switch", "merge"]) {
    expect((await narrow.fails("git_branch", { action, name: "main" })).code).toBe("FORBIDDEN");
  }
});

test("on a branch with an older plan or none, resume names the branch with the newer one", async () => {
  const { baton, person, planner, first } = await startOnBranch();
  const root = person.git("rev-list", "--max-parents=0", "HEAD");
  await first.ok("claim_task");
  await first.ok("write_file", { path: "one.txt", content: "1" });
  await first.ok("checkpoint", { summary: "One", status: "done" });
  await planner.ok("update_plan", { newGoal: true, goal: "Archives T1" });
  await planner.ok("checkpoint", { summary: "Next" });
  const finished = person.head();
  // An export and a task's branch that have the same plan, and hundreds of branches with none. All are more recent.
  const addBranch = (name: string, from: string, message = "Other") =>
    `commit refs/heads/${name}\ncommitter P <p@example.com> 4000000000 +0000\ndata <<END\n${message}\nEND\nfrom ${from}\n`;
  const others = Array.from({ length: 300 }, (_, number) => addBranch(`other-${number}`, root));
  const copies = [addBranch("baton/T9", finished), addBranch("out", finished, "One\n\nAgent: builder-1")];
  person.feed([...others, ...copies].join(""), "fast-import", "--quiet");
  expect((await first.ok("resume")).next).toContain("claim_task to take T2");

  for (const [branch, news] of [
    ["main", "T1 finished"],
    ["other-0", "2 more tasks"],
  ]) {
    await first.ok("git_branch", { action: "switch", name: branch });
    const { next, task, notes } = await first.ok("resume");
    expect([next, task]).toEqual([expect.stringContaining("goes on in the branch side."), undefined]);
    expect(notes).toContain(`The branch side has a newer plan, with ${news}.`);
  }

  person.git("switch", "--quiet", "main");
  const warning = "The branch side has a newer plan, with T1 finished.";
  expect((await baton.command("status")).stdout).toContain(warning);
  expect((await baton.command("build", "--command", "no-such-builder")).stderr).toContain(warning);
  expect((await first.ok("claim_task", { taskId: "T1" })).notes).toContain(warning);
  await first.ok("claim_task", { release: true });
  person.git("checkout", "--quiet", ".");

  // After a squash the other branch still has commits of its own, and yet it is behind.
  person.git("merge", "--quiet", "--squash", "side");
  person.commit("Squashed");
  await planner.ok("update_plan", { tasks: [{ id: "T1", status: "todo" }] });
  const { next, notes = [] } = await first.ok("resume");
  expect([next, notes]).toEqual([expect.stringContaining("claim_task"), []]);
});
