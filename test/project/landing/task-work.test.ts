import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../support/folder.js";
import { GitFolder } from "../../support/git.js";
import { needsPosix } from "../../support/programs.js";
import { DONE, notesOf, REVIEW, startLanding, write } from "./landing.js";

const tasks = [
  { title: "One", files: ["a.js"] },
  { title: "Two", files: ["b.js", "lib"] },
];
const files = { "a.js": "a\n", "b.js": "b\n", ".gitignore": "*.local\n" };
const pathsIn = async (client, taskId: string) =>
  (await client.ok("git_diff", { taskId })).files.map(({ path }) => path);

/** Commits only these files, as a builder's own git does. */
function commitOnly(repo, changed: Record<string, string>) {
  repo.write(changed).git("add", "--", ...Object.keys(changed));
  repo.git("commit", "--quiet", "--message", "With git");
  return repo.head();
}

test("commits that a builder makes with git are its task's, also once it is done", async () => {
  const { planner, second, repo } = await startLanding({ files, tasks });
  await second.ok("claim_task", { taskId: "T2" });
  commitOnly(repo, { "b.js": "new\n", "helper with  spaces.js": "" });
  commitOnly(repo, { "unrelated.txt": "" });
  repo.write({ "lib/late.js": "" });
  const all = ["b.js", "helper with  spaces.js", "lib/late.js"];
  expect(await pathsIn(planner, "T2")).toEqual(all);

  expect((await second.ok("checkpoint", REVIEW)).notes.join()).toContain("may be a person's");
  await planner.ok("update_plan", { tasks: [{ id: "T2", status: "done" }] });
  expect(await pathsIn(planner, "T2")).toEqual(all);
  expect((await planner.fails("undo", { taskId: "T2" })).code).toBe("GUARDED");
  await planner.ok("undo", { taskId: "T2", force: true });
  expect([repo.read("b.js"), repo.exists("lib/late.js"), repo.exists("unrelated.txt")]).toEqual(["b\n", false, true]);
});

test("a commit of a task that names no files is adopted through paths", async () => {
  const { first, repo } = await startLanding({ tasks: [{ title: "Anything" }] });
  await first.ok("claim_task");
  commitOnly(repo, { "x.js": "" });
  expect((await first.ok("checkpoint", { summary: "So far" })).notes.join()).toContain("name its files in paths");
  await first.ok("checkpoint", { ...DONE, paths: ["x.js"] });
  expect(await pathsIn(first, "T1")).toEqual(["x.js"]);
});

test.for(["done", "dropped"])("its builder's commits stay with a task that update_plan sets to %s", async (status) => {
  const { planner, first, repo } = await startLanding({ files, tasks });
  await first.ok("claim_task");
  commitOnly(repo, { "a.js": "new\n" });
  await first.ok("update_plan", { tasks: [{ id: "T1", status }] });
  expect(await pathsIn(planner, "T1")).toEqual(["a.js"]);
  await planner.ok("checkpoint", { summary: "Later" });
  expect(repo.git("log", "-1", "--format=%B")).toContain("Task-Commit: T1");
});

test("a commit under a builder's name goes to the task that it holds, with the files that no claim covers", async () => {
  const { planner, first, second, repo } = await startLanding({ files, tasks: [...tasks, { title: "Three" }] });
  await second.ok("claim_task", { taskId: "T3" });
  await second.ok("checkpoint", REVIEW);
  await second.ok("claim_task", { taskId: "T2" });
  await first.ok("claim_task", { taskId: "T1" });
  repo.write({ "a.js": "new\n", "unlisted.js": "" }).git("add", "*.js");
  repo.git("commit", "--quiet", "--author", "builder-2 <b@example.com>", "--message", "All");
  await first.ok("checkpoint", DONE);
  expect(await Promise.all(["T1", "T2", "T3"].map((id) => pathsIn(planner, id)))).toEqual([
    ["a.js"],
    ["unlisted.js"],
    [],
  ]);
});

test("a pulled commit is never the task's", async () => {
  const { first, repo } = await startLanding({ files, tasks });
  const other = new GitFolder(temporaryFolder().root);
  other.git("clone", "--quiet", repo.root, ".");
  await first.ok("claim_task");
  other.commit("Theirs", { "a.js": "theirs\n" });
  repo.git("pull", "--quiet", other.root, "main");
  expect(await pathsIn(first, "T1")).toEqual([]);
});

test.for([
  ["first", "second"],
  ["second", "first"],
])(
  "a commit -a that sweeps in another's file is told to both, and each diff shows its part (%s ends first)",
  async (order) => {
    const team = await startLanding({ files, tasks });
    await team.first.ok("claim_task", { taskId: "T1" });
    await team.second.ok("claim_task", { taskId: "T2" });
    await team.first.ok("write_file", write("a.js"));
    team.repo.write({ "b.js": "new\n" }).git("commit", "--quiet", "--all", "--message", "Everything");
    for (const who of order)
      expect((await team[who].ok("checkpoint", DONE)).notes.join()).toContain("also another task's work");
    expect([await pathsIn(team.planner, "T1"), await pathsIn(team.planner, "T2")]).toEqual([["a.js"], ["b.js"]]);
  },
);

test.for([
  ["stashed", (repo) => repo.git("stash"), "git stash apply"],
  ["checked out again", (repo) => repo.git("checkout", "--", "a.js"), "undo with putBack"],
  ["marked assume-unchanged", (repo) => repo.git("update-index", "--assume-unchanged", "a.js"), "assume-unchanged"],
  ["marked skip-worktree", (repo) => repo.git("update-index", "--skip-worktree", "a.js"), "skip-worktree"],
] as const)("finishing is guarded when the edit was %s, and force is recorded", async ([, interfere, reason]) => {
  const { first, repo, task } = await startLanding({ files, tasks });
  await first.ok("claim_task");
  await first.ok("write_file", write("a.js"));
  interfere(repo);
  expect(await first.fails("checkpoint", DONE)).toMatchObject({
    code: "GUARDED",
    message: expect.stringMatching(`a\\.js .*${reason}`),
  });
  await first.ok("checkpoint", { ...DONE, force: true });
  expect(notesOf(await task("T1"))).toMatch(/Not in the commits of T1: a\.js[^]*with force/);
});

test("an edit on disk that is stashed guards finishing, until it is brought back", async () => {
  const { first, repo } = await startLanding({ files, tasks });
  await first.ok("claim_task");
  repo.write({ "a.js": "on disk\n" }).git("stash");
  const [, stash] = /git stash apply (\S+)/.exec((await first.fails("checkpoint", DONE)).message)!;
  repo.git("stash", "apply", stash);
  expect((await first.ok("checkpoint", DONE)).committed).toEqual(["a.js"]);
});

test("an ignored file guards a task that names it or has nothing else, and is otherwise recorded", async () => {
  const planned = [{ title: "Named", files: ["a.local", "a.js"] }, { title: "Only" }, { title: "Beside" }];
  const { first, second, planner, repo, task } = await startLanding({ files, tasks: planned });
  await first.ok("claim_task");
  repo.write({ "a.local": "", "a.js": "new\n" });
  expect((await first.fails("checkpoint", DONE)).message).toContain("a.local is ignored by git");
  await second.ok("claim_task");
  await second.ok("write_file", write("b.local"));
  expect((await second.fails("checkpoint", DONE)).message).toContain("none of its work");

  await planner.ok("claim_task");
  for (const path of ["c.local", "c.js"]) await planner.ok("write_file", write(path));
  expect((await planner.ok("checkpoint", DONE)).notes.join()).toContain("c.local is ignored");
  expect(notesOf(await task("T3"))).toContain("c.local is ignored");
});

test("an ignored or secret file that a task names and leaves alone guards nothing", async () => {
  const { first, repo } = await startLanding({ files, tasks: [{ title: "One", files: ["a.local", ".env", "a.js"] }] });
  for (const path of ["a.local", ".env"]) utimesSync(repo.write({ [path]: "old" }).path(path), 1e9, 1e9);
  await first.ok("claim_task");
  await first.ok("write_file", write("a.js"));
  expect(await first.ok("checkpoint", DONE)).toMatchObject({ status: "done", committed: ["a.js"] });
});

test("work that was saved, undone or never needed guards nothing", async () => {
  const { baton, first, task } = await startLanding({
    files,
    tasks: [{ title: "One", files: ["a.js", "b.js", "never.js"] }],
  });
  new GitFolder(baton.path("unrelated")).init().commit("A clone that lies about");
  await first.ok("claim_task");
  await first.ok("write_file", write("a.js"));
  await first.ok("checkpoint", { summary: "So far" });
  await first.ok("undo", { changeId: (await first.ok("write_file", write("b.js"))).changeId });
  await first.ok("write_file", write("scratch.js"));
  await first.ok("delete_file", { path: "scratch.js", confirm: true });
  await first.ok("checkpoint", DONE);
  expect((await task("T1")).notes).toEqual([]);
});

test("a command that only makes a file executable is work", async (t) => {
  needsPosix(t);
  const { first } = await startLanding({ files, tasks: [{ title: "One" }] });
  await first.ok("claim_task");
  await first.ok("run_command", { command: "chmod +x a.js" });
  expect((await first.ok("checkpoint", DONE)).committed).toEqual(["a.js"]);
});

test("a rename that git only intends to add is committed whole", async () => {
  const { first, repo } = await startLanding({ files, tasks: [{ title: "One", files: ["*.js"] }] });
  await first.ok("claim_task");
  await first.ok("move_file", { source: "a.js", destination: "c.js" });
  repo.git("add", "--intent-to-add", "c.js");
  expect((await first.ok("checkpoint", DONE)).committed).toEqual(["a.js", "c.js"]);
});

test("a checkout of another branch during the claim is named", async () => {
  const { first, repo } = await startLanding({ files, tasks });
  await first.ok("claim_task");
  await first.ok("write_file", write("a.js"));
  repo.git("switch", "--quiet", "--create", "experiment");
  expect((await first.ok("checkpoint", DONE)).notes.join()).toMatch(/branch main.*branch experiment/);
});

test.for([
  ["review", {}],
  ["done", { taskId: "T1" }],
] as const)("a checkpoint with paths after %s is a second commit of that task", async ([status, naming]) => {
  const { first, repo, task } = await startLanding({ files, tasks });
  await first.ok("claim_task");
  repo.write({ "a.js": "new\n", "forgotten.js": "" });
  expect((await first.ok("checkpoint", { summary: "Most", status })).notes.join()).toContain(
    "with paths and taskId T1",
  );
  await first.ok("checkpoint", { summary: "The rest", paths: ["forgotten.js"], ...naming });
  expect([await pathsIn(first, "T1"), (await task("T1")).status]).toEqual([["a.js", "forgotten.js"], status]);
});

test("each of one builder's tasks shows its own files, once their claims are gone", async () => {
  const { first } = await startLanding({ tasks: [{ title: "One" }, { title: "Two" }, { title: "Three" }] });
  for (const number of [1, 2, 3]) {
    await first.ok("claim_task", { taskId: `T${number}` });
    await first.ok("write_file", write(`${number}.js`));
    await (number === 1 ? first.ok("checkpoint", REVIEW) : first.ok("claim_task", { release: true }));
  }
  for (const number of [1, 2, 3]) expect(await pathsIn(first, `T${number}`)).toEqual([`${number}.js`]);
});

test("a task that update_plan finishes without its work has that on record", async () => {
  const { first, task } = await startLanding({ files, tasks });
  await first.ok("claim_task");
  await first.ok("write_file", write("a.js"));
  await first.ok("update_plan", { tasks: [{ id: "T1", status: "done" }] });
  expect(notesOf(await task("T1"))).toContain("not committed: a.js");
});

test("files that update_plan adds to a task as it finishes it are in the verified commit", async (t) => {
  needsPosix(t);
  const { first, repo, task } = await startLanding({
    files,
    tasks: [{ title: "One", files: ["x.js"], check: "true" }],
  });
  await first.ok("claim_task");
  repo.write({ "x.js": "x", "y.js": "y" });
  await first.ok("update_plan", { tasks: [{ id: "T1", status: "done", files: ["x.js", "y.js"] }] });
  expect(repo.git("show", `${(await task("T1")).verifiedCommit}:y.js`)).toBe("y");
});

test("work that is added to a blocked task leaves its reason as it was", async () => {
  const { baton, first, task } = await startLanding({ files, tasks });
  await first.ok("claim_task");
  await first.ok("checkpoint", { summary: "Need the key", status: "blocked" });
  baton.write({ "late.js": "late" });
  await first.ok("checkpoint", { summary: "Forgot a file", taskId: "T1", paths: ["late.js"] });
  expect(notesOf(await task("T1"))).toBe("Blocked: Need the key");
});

test("the advice for work that an accepted task lacks can be followed", async () => {
  const { first, planner, repo } = await startLanding({ files, tasks: [{ title: "One", needsReview: true }] });
  await first.ok("claim_task");
  await first.ok("write_file", write("x.js"));
  const set = (status: string) => ({ tasks: [{ id: "T1", status }] });
  await first.ok("update_plan", set("review"));
  expect((await planner.ok("update_plan", set("done"))).notes.join()).toContain("Set T1 to todo");
  await planner.ok("update_plan", set("todo"));
  await first.ok("checkpoint", { ...REVIEW, taskId: "T1", paths: ["x.js"] });
  await planner.ok("update_plan", set("done"));
  expect(repo.tracked()).toContain("x.js");
});
