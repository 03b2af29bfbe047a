import { expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { temporaryFolder } from "../support/folder.js";
import { GitFolder, startInRepository } from "../support/git.js";

const paths = ({ files }) => files.map(({ path }) => path);

test.for([{}, { ".git/": "" }])(
  "a root in no repository reads as an empty one until its first commit (%j)",
  async (extra) => {
    const baton = await startBaton({ files: { "a.txt": "a\n", "node_modules/x/index.js": "", ...extra } });
    const client = await baton.connect();
    expect(await client.ok("git_status")).toMatchObject({
      commit: null,
      files: [{ path: "a.txt" }],
      notes: [expect.stringContaining("not a git repository yet")],
    });
    expect((await client.ok("git_diff")).diff).toContain("+a");
    expect((await client.ok("git_log")).commits).toEqual([]);
    expect((await client.fails("git_branch", { action: "create", name: "x" })).code).toBe("NOT_FOUND");
    await client.fails("git_commit", { message: "" });
    expect(baton.exists(".git/HEAD")).toBe(false);

    const results = await Promise.all([1, 2].map(() => client.ok("git_commit", { message: "First" })));
    const repo = new GitFolder(baton.root);
    expect(new Set(results.map(({ commit }) => commit))).toEqual(new Set([repo.head(), null]));
    expect([repo.tracked(), Object.keys(repo.tree())]).toEqual([["a.txt"], ["a.txt", "node_modules/x/index.js"]]);
  },
);

test("a root that the enclosing repository ignores gets its own, and ignore files above it do not apply", async () => {
  const outer = new GitFolder(
    temporaryFolder({ ".gitignore": "*.log\nws/*\n!ws/.gitkeep\n", "ws/.gitkeep": "" }).root,
  ).init();
  const before = outer.commit("Outer");
  outer.write({ "ws/a.log": "a" });
  const client = await (await startBaton({ env: { WORKSPACE_ROOT: outer.path("ws") } })).connect();
  expect(paths(await client.ok("git_commit", { message: "x" }))).toEqual([".gitkeep", "a.log"]);
  expect([outer.head(), outer.status(), outer.exists("ws/.git")]).toEqual([before, [], true]);
});

test("a tracked subfolder sees and commits only itself", async () => {
  const outer = new GitFolder(
    temporaryFolder({ "apps/[w]eb/a.txt": "a\n", "apps/web/x.txt": "x\n", "top.txt": "t\n" }).root,
  ).init();
  outer.commit("Both");
  outer.commit("Only outside", { "top.txt": "outside\n" });
  outer
    .write({ "apps/[w]eb/a.txt": "b\n", "apps/[w]eb/new.txt": "n\n", "apps/web/x.txt": "outside\n" })
    .git("add", "apps/web");
  const baton = await startBaton({ env: { WORKSPACE_ROOT: outer.path("apps/[w]eb"), TOOLSETS: "files,git,sync" } });
  const client = await baton.connect();

  expect(paths(await client.ok("git_status"))).toEqual(["a.txt", "new.txt"]);
  const { diff } = await client.ok("git_diff", { from: "HEAD~1" });
  expect(diff.match(/^(diff .*|\+\w+)$/gm)).toEqual([
    "diff --git a/a.txt b/a.txt",
    "+b",
    "diff --git a/new.txt b/new.txt",
    "+n",
  ]);
  expect((await client.ok("git_log")).commits.map(({ subject }) => subject)).toEqual(["Both"]);
  await client.ok("git_commit", { message: "Inside", paths: ["a.txt"] });
  expect(outer.git("show", "--name-only", "--format=")).toBe("apps/[w]eb/a.txt");
  expect(outer.git("diff", "--cached", "--name-only")).toBe("apps/web/x.txt");
  expect((await client.ok("git_log", { path: "a.txt", blame: true })).lines).toMatchObject([{ text: "b" }]);
  await client.ok("undo", { ref: "HEAD~2" });
  expect([outer.tree("apps/"), outer.read("top.txt")]).toEqual([
    { "apps/[w]eb/a.txt": "a\n", "apps/web/x.txt": "outside\n" },
    "outside\n",
  ]);

  for (const [tool, action] of [
    ["git_branch", "switch"],
    ["git_branch", "merge"],
    ["git_sync", "pull"],
    ["git_sync", "push"],
  ]) {
    expect((await client.fails(tool, { action, ...(tool === "git_branch" && { name: "main" }) })).message).toContain(
      "only a subfolder",
    );
  }
});

test("a folder of repositories takes repo or a path, and never becomes one", async () => {
  const baton = await startBaton({ files: { "api/a.txt": "a\n", "team/web/w.txt": "w\n", "notes.md": "" } });
  const [api, web] = ["api", "team/web"].map((name) => new GitFolder(baton.path(name)).init());
  const client = await baton.connect();
  expect((await client.fails("git_commit", { message: "x" })).suggestion).toBe("Name one with repo: api, team/web.");
  expect(paths(await client.ok("git_status", { repo: "api" }))).toEqual(["api/a.txt"]);
  expect((await client.ok("git_diff", { path: "team/web/w.txt" })).diff).toContain("+++ b/team/web/w.txt");
  expect((await client.fails("git_diff", { repo: "api", path: "a.txt" })).suggestion).toContain("api/a.txt");
  await client.fails("git_commit", { message: "x", paths: ["api/a.txt", "team/web/w.txt"] });
  await client.ok("git_commit", { message: "x", repo: "team/web" });
  await client.ok("git_commit", { message: "x", paths: ["api/a.txt"] });
  expect([api.tracked(), web.tracked(), baton.exists(".git")]).toEqual([["a.txt"], ["w.txt"], false]);
});

test("a nested repository is left out and keeps working, and a submodule is one entry", async () => {
  const { repo, client } = await startInRepository({ files: { "a.txt": "a" } });
  const module = new GitFolder(repo.path("module")).init();
  module.commit("One", { m: "1" });
  repo.commit("Add the submodule");
  const lib = new GitFolder(repo.path("vendor/lib")).init();
  lib.commit("Lib", { l: "l" });
  const moved = module.commit("Two", { m: "2" });
  module.write({ m: "3" });

  expect((await client.ok("git_diff")).diff).toContain(`+Subproject commit ${moved}\n`);
  const { files, leftOut } = await client.ok("git_commit", { message: "x" });
  expect([files, leftOut]).toEqual([
    [{ path: "module", status: "modified" }],
    [{ path: "vendor/lib", reason: "nested repository" }],
  ]);
  expect(paths(await client.ok("git_status", { repo: "module" }))).toEqual(["module/m"]);
  expect((await client.fails("git_status", { repo: "vendor" })).code).toBe("INVALID_ARGUMENT");
  expect(lib.status()).toEqual([]);
});

test("a linked worktree works, and a .git that only points outside does not", async () => {
  const main = new GitFolder(temporaryFolder({ "a.txt": "a" }).root).init();
  main.commit("First");
  const baton = await startBaton({
    files: { "fake/.git": `gitdir: ${main.path(".git")}\n`, "broken/.git": "gitdir: gone\n" },
  });
  main.git("worktree", "add", "-b", "side", baton.path("tree"));
  new GitFolder(baton.path("borrower")).init().write({ ".git/objects/info/alternates": main.path(".git/objects") });
  const client = await baton.connect();
  baton.write({ "tree/b.txt": "b" });
  await client.ok("git_commit", { message: "x", repo: "tree" });
  expect([main.tracked("side"), main.status()]).toEqual([["a.txt", "b.txt"], []]);
  const taken = await client.fails("git_branch", { action: "switch", name: "main", repo: "tree" });
  expect(taken.message).toBe("Cannot switch to main: it is checked out in another worktree.");
  for (const repo of ["fake", "borrower"])
    expect((await client.fails("git_log", { repo })).code).toBe("OUTSIDE_WORKSPACE");
  expect((await client.fails("git_log", { repo: "broken" })).message).toContain("damaged");
});

test("a repository in a read-only mount can be read and not changed", async () => {
  const docs = new GitFolder(temporaryFolder({ "a.txt": "a" }).root).init();
  docs.commit("First");
  docs.write({ "b.txt": "b" });
  const client = await (await startBaton({ env: { MOUNTS: `docs=${docs.root}:ro` } })).connect();
  expect(paths(await client.ok("git_status", { repo: "docs" }))).toEqual(["docs/b.txt"]);
  expect((await client.fails("git_commit", { repo: "docs", message: "x" })).code).toBe("FORBIDDEN");
  expect((await client.fails("git_branch", { repo: "docs", action: "create", name: "x" })).code).toBe("FORBIDDEN");
});

test.skipIf(process.platform === "win32")("another user's repository gets a clear message", async () => {
  // Only root can give a folder away, so this uses git's own switch for taking every repository as another's.
  const bin = new GitFolder(temporaryFolder().root);
  bin.script("git", `GIT_TEST_ASSUME_DIFFERENT_OWNER=1 PATH='${process.env.PATH}' exec git "$@"`);
  const { baton, repo, client } = await startInRepository({ env: { PATH: bin.root } });
  const { message, suggestion } = await client.fails("git_status");
  expect([message, suggestion]).toEqual([
    expect.stringContaining("another user"),
    expect.stringContaining("safe.directory"),
  ]);
  baton.outside.write({ "home/.gitconfig": `[safe]\ndirectory = ${repo.root}\n` });
  expect((await client.ok("git_status")).clean).toBe(true);
});

test("a repository with SHA-256 objects works", async () => {
  const baton = await startBaton({ files: { "a.txt": "a\n" } });
  new GitFolder(baton.root).git("init", "--quiet", "--object-format=sha256");
  const client = await baton.connect();
  expect((await client.ok("git_diff")).diff).toContain("+a");
  expect((await client.ok("git_commit", { message: "x" })).commit).toHaveLength(64);
});
