// What git by hand does to a task's commits.
import { expect, test } from "vitest";
import { needsPosix } from "../../support/programs.js";
import { DONE, isolate, REVIEW, startLanding, write } from "./landing.js";

const tasks = [{ title: "One" }, { title: "Two" }];
const revert = (repo, ...args: string[]) => repo.git("revert", "--no-edit", ...args);

test("work that is amended into the record's commit is the task's", async () => {
  const { planner, first, second, repo } = await startLanding({ tasks });
  await second.ok("claim_task", { taskId: "T2" });
  await second.ok("checkpoint", { summary: "Begun" });
  await first.ok("claim_task", { taskId: "T1" });
  await first.ok("write_file", write("a.js"));
  repo.git("add", "a.js");
  repo.git("commit", "--quiet", "--amend", "--no-edit");
  await first.ok("checkpoint", DONE);
  expect((await planner.ok("git_diff", { taskId: "T1" })).files).toMatchObject([{ path: "a.js" }]);
  expect((await planner.ok("git_diff", { taskId: "T2" })).files).toEqual([]);
  await planner.ok("undo", { taskId: "T1" });
  expect(repo.exists("a.js")).toBe(false);
});

test("a task whose work was reverted is not finished, by its builder or a reviewer, until that is back", async () => {
  const { planner, first, second, repo } = await startLanding({ tasks });
  await first.ok("claim_task", { taskId: "T1" });
  await first.ok("write_file", write("a.js"));
  revert(repo, (await first.ok("checkpoint", REVIEW)).commit);
  const accept = { tasks: [{ id: "T1", status: "done" }] };
  expect(await planner.fails("update_plan", accept)).toMatchObject({
    code: "GUARDED",
    message: expect.stringContaining("has been reverted"),
  });
  revert(repo, "HEAD");
  await planner.ok("update_plan", accept);

  await second.ok("claim_task", { taskId: "T2" });
  await second.ok("write_file", write("b.js"));
  revert(repo, (await second.ok("checkpoint", { summary: "So far" })).commit);
  expect((await second.fails("checkpoint", DONE)).message).toContain("has been reverted");
});

test("work that was reverted is missed also when the task was reopened, and no row names its commit", async () => {
  const { clock, planner, first, repo } = await startLanding({ tasks });
  await first.ok("claim_task", { taskId: "T1" });
  await first.ok("write_file", write("a.js"));
  const { commit } = await first.ok("git_commit", { message: "Work", paths: ["a.js"] });
  repo.commit("By a person");
  await first.ok("checkpoint", DONE);
  revert(repo, commit);
  await planner.ok("update_plan", { tasks: [{ id: "T1", status: "todo" }] });
  clock.advance(5_000);
  await first.ok("claim_task", { taskId: "T1" });
  expect((await first.fails("checkpoint", DONE)).message).toContain("has been reverted");
});

test.each([false, true])(
  "a revert is seen though the lines have changed since (reverted in turn: %s)",
  async (isBack) => {
    const { clock, planner, first, repo } = await startLanding({ tasks, files: { "a.js": "old\n" } });
    await first.ok("claim_task", { taskId: "T1" });
    await first.ok("str_replace", { path: "a.js", old_str: "old", new_str: "new" });
    revert(repo, (await first.ok("checkpoint", DONE)).commit);
    if (isBack) revert(repo, "HEAD");
    repo.commit("Other", { "a.js": "other\n" });
    await planner.ok("update_plan", { tasks: [{ id: "T1", status: "todo" }] });
    clock.advance(5_000);
    await first.ok("claim_task", { taskId: "T1" });
    expect((await first.call("checkpoint", DONE)).text).toContain(isBack ? "T1 is done" : "has been reverted");
  },
);

test("an isolated task does not land without the part that was merged and reverted", async () => {
  const { first, repo } = await startLanding({ tasks });
  await isolate(first, "T1");
  await first.ok("write_file", write("a.js"));
  await first.ok("checkpoint", { summary: "So far" });
  repo.git("merge", "--no-ff", "--no-edit", "baton/T1");
  revert(repo, "-m", "1", "HEAD");
  await first.ok("write_file", write("b.js"));
  expect((await first.fails("checkpoint", DONE)).message).toContain(
    "Its change to a.js was merged earlier and then reverted",
  );
  revert(repo, "HEAD");
  await first.ok("checkpoint", DONE);
  expect([repo.exists("a.js"), repo.exists("b.js")]).toEqual([true, true]);
});

test("a task that was taken out comes back as the refusal says, and can be taken out again", async () => {
  const { planner, first, repo } = await startLanding({ tasks });
  await first.ok("claim_task", { taskId: "T1" });
  await first.ok("write_file", write("a.js"));
  await first.ok("checkpoint", DONE);
  await planner.ok("undo", { taskId: "T1" });
  const finish = { tasks: [{ id: "T1", status: "done" }] };
  revert(repo, /git revert (\w+)/.exec((await planner.fails("update_plan", finish)).message)![1]);
  await planner.ok("update_plan", finish);
  await planner.ok("undo", { taskId: "T1" });
  expect(repo.exists("a.js")).toBe(false);
});

test("a checkpoint that is repeated says what the first one did", async () => {
  const { first } = await startLanding({ tasks });
  await first.ok("claim_task", { taskId: "T1" });
  await first.ok("write_file", write("a.js"));
  const outcome = `left T1 done, at commit ${(await first.ok("checkpoint", DONE)).commit.slice(0, 7)}`;
  expect((await first.fails("checkpoint", { ...DONE, taskId: "T1" })).message).toContain(outcome);
  expect((await first.ok("checkpoint", DONE)).notes.join()).toContain(outcome);
});

test("a failure that only the tip causes says how to see it in the worktree", async (context) => {
  needsPosix(context);
  const { planner, first, second } = await startLanding({ tasks, check: "! { test -e a.js && test -e b.js; }" });
  await isolate(first, "T1");
  await first.ok("write_file", write("a.js"));
  await first.ok("checkpoint", REVIEW);
  await second.ok("claim_task", { taskId: "T2" });
  await second.ok("write_file", write("b.js"));
  await second.ok("checkpoint", DONE);
  expect((await planner.fails("update_plan", { tasks: [{ id: "T1", status: "done" }] })).suggestion).toContain(
    "Send the task back",
  );

  await planner.ok("update_plan", { tasks: [{ id: "T1", status: "todo" }] });
  await first.ok("claim_task", { taskId: "T1" });
  const { message } = await first.fails("checkpoint", DONE);
  await first.ok("git_branch", { action: "merge", name: /worktree lacks: T2\. .* name (\w+)/.exec(message)![1] });
  await first.ok("read_file", { path: "b.js" });
});

test("a conflict that a stash left is named before any check runs", async () => {
  const { first, repo } = await startLanding({ tasks, check: "exit 1" });
  repo.commit("Base", { "notes.txt": "base\n" });
  repo.write({ "notes.txt": "stashed\n" }).git("stash");
  repo.commit("Other", { "notes.txt": "other\n" });
  expect(() => repo.git("stash", "pop")).toThrow("stash pop");
  await first.ok("claim_task", { taskId: "T1" });
  await first.ok("write_file", write("a.js"));
  expect((await first.fails("checkpoint", DONE)).message).toContain("unresolved conflicts");
});
