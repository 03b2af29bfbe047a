import { existsSync, readdirSync, readlinkSync, renameSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";
import { connectOverHttp } from "../../support/client.js";
import { findings } from "../../support/doctor.js";
import { Folder, temporaryFolder } from "../../support/folder.js";
import { GitFolder } from "../../support/git.js";
import { needsLinux, needsPosix } from "../../support/programs.js";
import { needsSandbox } from "../../support/sandbox.js";
import { DONE, isolate, startLanding, write } from "../landing/landing.js";
import { LEASE } from "../team.js";

const files = { "a.js": "a\n", ".gitignore": "node_modules\n.env\ndist\n*.local\n" };
const tasks = ["One", "Two"].map((title) => ({ title, files: ["a.js"] }));
const branchesOf = (repo) => repo.git("branch", "--format=%(refname:short)").split("\n");

test("every tool of the holder acts in its worktree, which has packages but no record, secret or build output", async () => {
  const ignored = { "node_modules/x/index.js": "x", ".env": "SECRET=1", "dist/old.js": "" };
  const { baton, planner, first, second } = await startLanding({ files: { ...files, ...ignored }, tasks });
  await planner.ok("checkpoint", { summary: "Plan" });
  const { copy, branch } = await isolate(first);
  expect([branch, Object.keys(copy.tree()), copy.status()]).toEqual([
    "baton/T1",
    [".gitignore", "a.js", "node_modules/x/index.js"],
    [],
  ]);

  await first.ok("write_file", write(baton.path("a.js"), "needle\n"));
  expect([baton.read("a.js"), copy.read("a.js")]).toEqual(["a\n", "needle\n"]);
  expect((await first.ok("search_files", { query: "needle" })).totalMatches).toBe(1);
  expect(await first.ok("git_status")).toMatchObject({ branch, files: [{ path: "a.js" }] });
  expect((await first.call("read_file", { path: "PLAN_LOG.md" })).text).toContain("Task 2");
  expect((await first.ok("read_files", { paths: ["PLAN_LOG.md", "a.js"] })).notes.join()).toContain(
    "call of their own",
  );
  expect((await first.fails("write_file", write("PLAN_LOG.md"))).code).toBe("FORBIDDEN");
  expect((await first.fails("git_branch", { action: "switch", name: "main" })).code).toBe("FORBIDDEN");
  expect((await planner.ok("git_diff", { taskId: "T1" })).diff).toContain("+needle");

  // Its files hold nobody up.
  expect((await second.ok("claim_task")).task.id).toBe("T2");
  await second.ok("write_file", write("a.js", "shared\n"));
  await first.ok("checkpoint", { summary: "So far" });
  expect((await planner.call("read_file", { path: "a.js", ref: branch })).text).toContain("needle");
  expect((await planner.ok("git_diff", { from: "main", to: "CP-002" })).diff).toContain("+needle");
  expect((await planner.ok("resume")).problems).toEqual([]);
  await first.ok("undo", { path: "a.js" });
  expect([baton.read("a.js"), copy.read("a.js")]).toEqual(["shared\n", "a\n"]);
});

test("in the sandbox, git reads and does not write, and the project's own folder is out of sight", async (t) => {
  needsSandbox(t);
  const { baton, first } = await startLanding({ files, tasks, env: { RUN_SANDBOX: "on" } });
  await isolate(first);
  const run = (command: string) => first.call("run_command", { command });
  expect((await run("echo b > a.js; git status --short; git log --format=%s; git diff --stat")).text).toMatch(
    /M a\.js\nBy a person\n a\.js/,
  );
  expect((await run("git -c user.name=A -c user.email=a@example.com commit -am x")).text).toContain(
    "Read-only file system",
  );
  expect((await run(`cat ${baton.path("a.js")}`)).structuredContent.exitCode).toBe(1);
});

test("git comes to trust a new worktree's files without hashing them, unless one was edited at once", async () => {
  const { first, second } = await startLanding({ files, tasks });
  const edited = (await isolate(first)).copy.write({ "a.js": "b\n" });
  const { copy } = await isolate(second);
  const secondOf = (path: string) => Math.floor(statSync(path).mtimeMs / 1_000);
  const index = join(copy.git("rev-parse", "--absolute-git-dir"), "index");
  await expect.poll(() => secondOf(index), { timeout: 60_000 }).toBeGreaterThan(secondOf(copy.path("a.js")));
  expect([edited.status(), copy.status()]).toEqual([[" M a.js"], []]);
});

test("a write that could be meant for either copy is refused", async () => {
  const { baton, planner, first } = await startLanding({ files, tasks });
  await isolate(first);
  const unlabelled = await baton.connect();
  expect((await unlabelled.fails("write_file", write("a.js"))).suggestion).toContain('"builder-1" for T1');
  expect((await unlabelled.call("read_file", { path: "a.js" })).text).toContain("the project's own folder");

  await planner.ok("claim_task", { taskId: "T1", takeOver: true });
  expect((await first.fails("write_file", write("a.js"))).message).toContain("no longer hold T1");
  expect(baton.read("a.js")).toBe("a\n");
  await first.ok("resume");
  await first.ok("write_file", write("b.js"));
  expect(baton.exists("b.js")).toBe(true);
});

test("edits on disk keep the lease, and the next holder finds what a dead one left", async () => {
  const { clock, first, second, task } = await startLanding({ files, tasks });
  const { copy } = await isolate(first);
  copy.write({ "a.js": "half\n", "new.js": "" });
  clock.advance(LEASE - 1000);
  utimesSync(copy.path("new.js"), clock.now() / 1000, clock.now() / 1000);
  clock.advance(2000);
  expect((await task("T1")).claimedBy).toBe("builder-1");

  clock.advance(LEASE);
  expect(await second.ok("claim_task")).toMatchObject({ folder: copy.root, leftBehind: { files: ["a.js", "new.js"] } });
  expect((await second.ok("checkpoint", DONE)).committed).toEqual(["a.js", "new.js"]);
});

test("a dropped task's work stays on its branch and beside its folder, and comes back with the task", async () => {
  const { baton, planner, first, repo } = await startLanding({ files: { ...files, "data.local/lent": "" }, tasks });
  const { copy } = await isolate(first);
  copy.write({ "a.js": "half\n", "notes.local": "mine", "dist/x.js": "", "data.local/new": "mine" });
  await first.ok("write_file", write("dist/by-hand.js", "mine"));
  await first.ok("claim_task", { release: true });
  const { notes } = await planner.ok("update_plan", { tasks: [{ id: "T1", status: "dropped" }] });
  expect(notes.join()).toMatch(/on the branch baton\/T1.*notes\.local/);
  expect([copy.exists("."), repo.git("show", "baton/T1:a.js"), new Folder(`${copy.root}-kept`).tree()]).toEqual([
    false,
    "half",
    { "notes.local": "mine", "data.local/new": "mine", "dist/by-hand.js": "mine" },
  ]);
  expect((await findings(baton)).Worktrees.detail).toContain(`${basename(copy.root)}-kept`);

  expect((await planner.fails("update_plan", { tasks: [{ id: "T1", status: "done" }] })).code).toBe("FORBIDDEN");
  await planner.ok("update_plan", { tasks: [{ id: "T1", status: "todo" }] });
  expect(new Folder((await first.ok("claim_task", { taskId: "T1" })).folder).read("a.js")).toBe("half\n");
});

test("an ignored repository that was made in a worktree is kept as a whole", async () => {
  const { first } = await startLanding({ files, tasks });
  const { copy } = await isolate(first);
  await first.ok("write_file", write("b.js"));
  copy.write({ "own.local/dist/a.js": "" });
  copy.git("init", "own.local");
  await first.ok("checkpoint", DONE);
  expect(new GitFolder(`${copy.root}-kept/own.local`).status()).toEqual([expect.stringMatching(/^\?\? dist\//)]);
});

test("a worktree that is deleted by hand is made again from its branch, and its holder is told", async () => {
  const { first, repo } = await startLanding({ files, tasks });
  const { copy } = await isolate(first);
  await first.ok("write_file", write("a.js", "saved\n"));
  await first.ok("checkpoint", { summary: "So far" });
  await first.ok("write_file", write("late.js"));
  rmSync(copy.root, { recursive: true });

  expect((await first.fails("write_file", write("b.js"))).message).toContain("made again from baton/T1");
  const [, changeId] = /late\.js .*changeId (\S+)/.exec((await first.fails("checkpoint", DONE)).message)!;
  await first.ok("undo", { changeId, putBack: true });
  expect((await first.ok("checkpoint", DONE)).committed).toEqual(["a.js", "late.js"]);
  expect(repo.read("a.js")).toBe("saved\n");
});

test("a worktree that git has forgotten stops nobody, and is set aside", async () => {
  const { clock, first, second, repo } = await startLanding({ files, tasks });
  const { copy } = await isolate(first);
  copy.write({ "a.js": "half\n" });
  rmSync(repo.path(".git/worktrees"), { recursive: true });
  clock.advance(2 * LEASE);
  expect((await second.ok("claim_task", { taskId: "T1" })).notes.join()).toContain("-kept");
  expect(new Folder(`${copy.root}-kept`).read("a.js")).toBe("half\n");
});

test("a deletion that was cut short goes on at the next start, wherever WORKTREE_DIR is by then", async () => {
  const baton = await startBaton();
  const old = temporaryFolder({ "T1.baton-discarded/src/a.js": "", "T1-kept/a.js": "" });
  baton.inside.project.worktrees.table.addDiscarded(old.path("T1.baton-discarded"));
  await baton.restart();
  await expect.poll(() => baton.inside.project.worktrees.table.discarded()).toEqual([]);
  expect(readdirSync(old.root)).toEqual(["T1-kept"]);
});

test("of a worktree that was moved elsewhere, only the link that stands for it is deleted", async (t) => {
  needsPosix(t);
  const { baton, first } = await startLanding({ files, tasks });
  const { copy } = await isolate(first);
  await first.ok("write_file", write("b.js"));
  await baton.stop();
  const elsewhere = temporaryFolder();
  renameSync(copy.root, elsewhere.path("moved"));
  symlinkSync(elsewhere.path("moved"), copy.root);
  await baton.start();
  await first.ok("checkpoint", DONE);
  await expect.poll(() => readdirSync(dirname(copy.root))).toEqual([]);
  expect(elsewhere.read("moved/a.js")).toBe("a\n");
});

test("eight claims at once get eight worktrees, and after landing only the user's own are left", async () => {
  const numbers = [1, 2, 3, 4, 5, 6, 7, 8];
  const { baton, repo } = await startLanding({
    files,
    tasks: numbers.map((n) => ({ title: `Part ${n}` })),
    env: { ISOLATE_TASKS: "true" },
  });
  const away = temporaryFolder().path("mine");
  repo.git("worktree", "add", "--quiet", "-b", "baton/mine", away);
  renameSync(away, `${away}-unplugged`);
  const builders = await Promise.all(numbers.map((n) => baton.connect({ agent: `b-${n}` })));
  const claims = await Promise.all(builders.map((builder) => builder.ok("claim_task")));
  expect(new Set(claims.map(({ folder }) => folder)).size).toBe(8);

  await Promise.all(
    builders.map((builder, n) => builder.ok("write_file", write(`${n}.js`)).then(() => builder.ok("checkpoint", DONE))),
  );
  expect([repo.tracked().filter((name) => /^\d/.test(name)).length, repo.status()]).toEqual([8, []]);
  expect([branchesOf(repo), readdirSync(repo.path(".git/worktrees")), readdirSync(dirname(claims[0].folder))]).toEqual([
    ["baton/mine", "main"],
    ["mine"],
    [],
  ]);
});

test("an idle copy holds no descriptor", async (t) => {
  needsLinux(t);
  const { baton, first } = await startLanding({ files, tasks });
  await isolate(first);
  const held = () =>
    readdirSync("/proc/self/fd").filter(
      (fd) =>
        existsSync(`/proc/self/fd/${fd}`) &&
        readlinkSync(`/proc/self/fd/${fd}`).startsWith(`${baton.stateFolder}/worktrees/T1`),
    ).length;
  await first.ok("write_file", write("a.js"));
  expect(held()).toBeGreaterThan(0);
  await expect.poll(held, { timeout: 60_000 }).toBe(0);
  await first.ok("undo", { path: "a.js" });
});

test("a command in a worktree means its project, and only a local caller is told the folder", async (t) => {
  needsPosix(t);
  const { baton, first } = await startLanding({ files, tasks });
  baton.cwd = (await isolate(first)).folder;
  delete baton.env.WORKSPACE_ROOT;
  expect((await baton.command("status")).stdout).toContain("on baton/T1");

  const remote = await connectOverHttp(baton.url, 2025, {
    Authorization: `Bearer ${await baton.token()}`,
    "X-Forwarded-For": "203.0.113.9",
  });
  const { text, structuredContent } = await remote.call("claim_task", { isolated: true });
  expect([structuredContent.branch, structuredContent.folder, text.includes(baton.outside.root)]).toEqual([
    "baton/T2",
    undefined,
    false,
  ]);
});

test.for([
  ["no git repository", () => {}],
  ["nothing is committed", (repo) => repo.init()],
  ["subfolder", (repo) => new GitFolder(dirname(repo.root)).init().git("add", "workspace")],
  [
    "folder of repositories",
    (repo) => (rmSync(repo.path("a.js")), new GitFolder(repo.path("api")).init().commit("First")),
  ],
  [
    "submodules",
    (repo) => (
      new GitFolder(repo.path("lib")).init().commit("Inner"),
      repo.init().commit("Outer", { ".gitmodules": "" })
    ),
  ],
  ["in the way", (repo) => (repo.init().commit("First"), repo.git("branch", "baton/T1"))],
] as const)("isolation is refused with the reason: %s", async ([reason, arrange]) => {
  const baton = await startBaton({ files: { "a.js": "" }, env: { ISOLATE_TASKS: "true" } });
  arrange(new GitFolder(baton.root));
  const client = await baton.connect({ agent: "builder" });
  await client.ok("update_plan", { tasks: [{ title: "One" }] });
  expect((await client.fails("claim_task")).message).toContain(reason);
  expect((await client.ok("claim_task", { isolated: false })).task.id).toBe("T1");
});

test("a WORKTREE_DIR within the workspace is refused, and leaves the task free", async () => {
  const { baton, task } = await startLanding({ files, tasks });
  baton.env.WORKTREE_DIR = baton.path("trees");
  await baton.restart();
  const client = await baton.connect({ agent: "builder" });
  expect((await client.fails("claim_task", { isolated: true })).message).toContain("WORKTREE_DIR");
  expect(await task("T1")).toMatchObject({ claimedBy: null, ready: true });
  expect((await client.ok("claim_task")).branch).toBeUndefined();
});

test("a claim that fails does not let the former holder of a worktree write in the project's folder", async () => {
  const sharing = ["Two", "Three"].map((title) => ({ title, files: ["b.js"] }));
  const { first, second, planner } = await startLanding({ tasks: [{ title: "One" }, ...sharing] });
  await isolate(first, "T1");
  await second.ok("claim_task", { taskId: "T1", takeOver: true });
  await planner.ok("claim_task", { taskId: "T2" });
  const refusal = await first.fails("write_file", write("x.js"));
  expect((await first.fails("claim_task", { taskId: "T3" })).code).toBe("CLAIMED");
  expect((await first.fails("write_file", write("x.js"))).code).toBe(refusal.code);
});
