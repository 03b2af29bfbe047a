import { delimiter } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { temporaryFolder } from "../support/folder.js";
import { GitFolder, startInRepository } from "../support/git.js";
import { needsPosix } from "../support/programs.js";

beforeEach(needsPosix);

/** A program that leaves a file beside the workspace when it runs, and passes its input on. */
const tripwire = (baton, repo, name) => repo.script(name, `echo "$0" >> '${baton.outside.path("ran")}'; cat`);

test("hooks, monitors, diff programs and signing never run, and the reply names what was skipped", async () => {
  const { baton, repo, client } = await startInRepository({
    files: { "a.txt": "a\n", ".gitattributes": "*.txt diff=x\n" },
  });
  repo.git("switch", "--create", "side");
  repo.commit("Side", { "side.txt": "s\n" });
  repo.git("switch", "main");
  const program = tripwire(baton, repo, ".git/program");
  for (const hook of ["pre-commit", "post-checkout", "post-merge", "reference-transaction", "post-index-change"]) {
    tripwire(baton, repo, `.git/hooks/${hook}`);
  }
  for (const key of [
    "core.fsmonitor",
    "core.pager",
    "core.editor",
    "diff.external",
    "diff.x.textconv",
    "diff.x.command",
    "gpg.program",
  ]) {
    repo.git("config", key, program);
  }
  for (const key of ["commit.gpgsign", "log.showSignature"]) repo.git("config", key, "true");

  repo.write({ "a.txt": "b\n" });
  await client.ok("git_status");
  expect((await client.ok("git_diff")).diff).toContain("+b");
  const { notes } = await client.ok("git_commit", { message: "x" });
  expect(notes.join()).toMatch(/Skipped: pre-commit.*not signed/);
  await client.ok("git_log", { path: "a.txt", blame: true });
  await client.ok("git_log");
  expect((await client.ok("git_branch", { action: "merge", name: "side" })).notes.join()).toContain("post-merge");
  expect((await client.ok("git_branch", { action: "switch", name: "side" })).notes.join()).toContain("post-checkout");
  expect(baton.outside.exists("ran")).toBe(false);

  repo.git("status");
  expect(baton.outside.exists("ran")).toBe(true);
});

test("an unlisted filter never runs, even one set up a moment ago, and its files are left out and named", async () => {
  const files = { "a.dat": "aaa\n", ".gitattributes": "*.dat filter=my=filter\n*.enc filter=absent\n" };
  const { baton, repo, client } = await startInRepository({ files });
  repo.git("switch", "--create", "side");
  repo.commit("Side", { "b.dat": "b\n" });
  repo.git("switch", "main");
  // Long enough for the configuration to be remembered.
  await sleep(50);
  await client.ok("git_status");
  const program = tripwire(baton, repo, "filter.sh");
  for (const key of ["clean", "smudge"]) repo.git("config", `filter.my=filter.${key}`, program);
  repo.git("config", "filter.my=filter.required", "true");

  repo.write({ "a.dat": "bbb\n", "plain.enc": "to be encrypted\n" });
  for (const [tool, args] of [
    ["git_status", {}],
    ["git_diff", {}],
    ["git_commit", { message: "x" }],
  ]) {
    expect((await client.ok(tool, args)).notes.join()).toMatch(
      /a\.dat, plain\.enc, whose git filter \(my=filter, absent\) does not run/,
    );
  }
  expect((await client.fails("git_branch", { action: "switch", name: "side" })).message).toContain("b.dat");
  expect(baton.outside.exists("ran")).toBe(false);
  expect([repo.tracked(), repo.git("cat-file", "blob", "HEAD:a.dat")]).toEqual([
    [".gitattributes", "a.dat", "filter.sh"],
    "aaa",
  ]);
});

test.for([true, false])("a filter and a merge driver run only when listed: %s", async (isListed) => {
  const files = { ".gitattributes": "*.up filter=upper\n*.txt merge=mine\n", "a.txt": "base\n" };
  const { repo, client } = await startInRepository({ files, env: { GIT_FILTERS: isListed ? "upper, mine" : "" } });
  repo.git("switch", "--create", "side");
  repo.commit("Side", { "a.txt": "side\n" });
  repo.git("switch", "main");
  repo.commit("Main", { "a.txt": "main\n" });
  repo.git("config", "filter.upper.clean", "tr a-z A-Z");
  repo.git("config", "merge.mine.driver", "echo driven > %A");

  repo.write({ "b.up": "quiet\n" });
  const { commit } = await client.ok("git_commit", { message: "x" });
  expect(commit && repo.git("cat-file", "blob", "HEAD:b.up")).toBe(isListed ? "QUIET" : null);
  const { text } = await client.call("git_branch", { action: "merge", name: "side" });
  expect(text).toContain(isListed ? "merged" : "did not run: mine");
  expect(repo.read("a.txt")).toBe(isListed ? "driven\n" : "main\n");
});

test("git is not run while agents can write its settings", async () => {
  const { baton, repo, client } = await startInRepository();
  repo.git("config", "include.path", "../team.gitconfig");
  expect((await client.fails("git_status")).message).toContain("team.gitconfig, which agents can write");
  const guarded = await startBaton({ beside: baton, env: { PROTECTED_PATHS: "team.gitconfig" } });
  expect((await (await guarded.connect()).ok("git_status")).clean).toBe(true);
});

test("GIT_DIR, core.worktree and a git in the workspace have no effect", async () => {
  const other = new GitFolder(temporaryFolder({ "other.txt": "o" }).root).init();
  const env = { GIT_DIR: other.path(".git"), GIT_WORK_TREE: other.root, GIT_INDEX_FILE: other.path("index") };
  const { baton, repo } = await startInRepository({ env });
  tripwire(baton, repo, "bin/git");
  repo.git("config", "core.worktree", other.root);
  const misled = await startBaton({
    beside: baton,
    env: { PATH: `${repo.path("bin")}${delimiter}${process.env.PATH}` },
  });
  expect((await (await misled.connect()).ok("git_status")).files).toEqual([{ path: "bin/git", status: "untracked" }]);
  expect(baton.outside.exists("ran")).toBe(false);
});

test("a bare repository laid out in the tree is just files", async () => {
  const baton = await startBaton({ files: { HEAD: "ref: refs/heads/planted\n", "objects/x": "", "refs/x": "" } });
  const program = tripwire(baton, new GitFolder(baton.root), "monitor.sh");
  baton.write({ config: `[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = ${program}\n` });
  const client = await baton.connect();
  expect((await client.ok("git_status")).branch).toBe("main");
  expect((await client.ok("git_commit", { message: "x" })).files).toHaveLength(5);
  expect(baton.outside.exists("ran")).toBe(false);
});

test("without git, its tools say so", async () => {
  const client = await (await startBaton({ env: { PATH: temporaryFolder().root } })).connect();
  expect(await client.fails("git_status")).toMatchObject({
    code: "UNAVAILABLE",
    message: "Git is not installed on the server.",
  });
});

test("where commands run, a nested repository's own filters, remotes and links are not trusted", async () => {
  const baton = await startBaton({ env: { TOOLSETS: "git,sync,run", GIT_FILTERS: "listed" } });
  const nested = new GitFolder(baton.path("nested"))
    .init()
    .write({ ".gitattributes": "*.txt filter=listed", "a.txt": "a" });
  nested.git("config", "filter.listed.clean", tripwire(baton, nested, ".git/program"));
  const client = await baton.connect();
  expect((await client.ok("git_commit", { message: "x", repo: "nested" })).leftOut).toMatchObject([
    { reason: "filter" },
  ]);
  expect((await client.fails("git_sync", { action: "fetch", repo: "nested" })).code).toBe("FORBIDDEN");

  nested.write({ ".git/refs/tags/linked": { link: baton.outside.path("empty.env") } });
  expect((await client.fails("git_log", { repo: "nested" })).code).toBe("OUTSIDE_WORKSPACE");
  expect(baton.outside.exists("ran")).toBe(false);
});

test("a submodule's own filter never runs, whatever .gitmodules asks for", async () => {
  const { baton, repo, client } = await startInRepository();
  const module = new GitFolder(repo.path("module")).init();
  module.commit("One", { ".gitattributes": "* filter=inner\n", "m.txt": "one" });
  const first = repo.commit("Add", {
    ".gitmodules": '[submodule "module"]\npath = module\nurl = ./module\nignore = none\n',
  });
  repo.git("branch", "side");
  module.commit("Two", { "m.txt": "two" });
  module.git("config", "filter.inner.clean", tripwire(baton, module, ".git/program"));
  module.write({ "m.txt": "six" });

  await client.ok("git_status");
  await client.ok("git_diff");
  await client.ok("git_commit", { message: "Move the pointer" });
  expect((await client.ok("undo", { ref: first })).notes.join()).toContain("submodules");
  expect((await client.ok("git_branch", { action: "switch", name: "side" })).notes.join()).toContain("not updated");
  await client.ok("git_branch", { action: "merge", name: "main" });
  expect(baton.outside.exists("ran")).toBe(false);
  repo.status();
  expect(baton.outside.exists("ran")).toBe(true);
});
