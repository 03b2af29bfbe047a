import { chmodSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { OWNER } from "../../src/base/caller.js";
import { BatonError } from "../../src/base/errors.js";
import { startBaton } from "../support/baton.js";
import { startInRepository } from "../support/git.js";
import { needsPosix } from "../support/programs.js";

const IDENTITIES = "--format=%an <%ae>, %cn <%ce>";

test("commits all changes with the agent as author, and the user as committer if there is one", async () => {
  const { repo, client } = await startInRepository({ files: { "a.txt": "a\n", "b.txt": "b\n" } });
  rmSync(repo.write({ "a.txt": "A\n", "c/d.txt": "d\n" }).path("b.txt"));
  const result = await client.ok("git_commit", { message: "Change things" });
  expect(result).toMatchObject({ commit: repo.head(), branch: "main", leftOut: [] });
  expect(result.files.map(({ status }) => status)).toEqual(["modified", "deleted", "added"]);
  expect(repo.status()).toEqual([]);
  expect(repo.git("log", "-1", IDENTITIES)).toBe("builder <owner@baton.invalid>, builder <owner@baton.invalid>");

  repo.git("config", "user.name", "The User");
  repo.git("config", "user.email", "user@example.com");
  repo.write({ "a.txt": "again\n" });
  await client.ok("git_commit", { message: "Again" });
  expect(repo.git("log", "-1", IDENTITIES)).toBe("builder <owner@baton.invalid>, The User <user@example.com>");
  expect(repo.git("fsck", "--no-dangling")).toBe("");
});

test("makes no empty commit, also when a staged change was taken back on disk", async () => {
  const { repo, client, first } = await startInRepository({ files: { "a.txt": "a\n" } });
  expect((await client.ok("git_commit", { message: "x" })).commit).toBeNull();
  repo.write({ "a.txt": "staged\n" }).git("add", "a.txt");
  repo.write({ "a.txt": "a\n" });
  expect((await client.ok("git_commit", { message: "x" })).commit).toBeNull();
  expect([repo.head(), repo.git("show", ":a.txt")]).toEqual([first, "staged"]);
});

test("takes paths and the message literally, and leaves a person's staged work staged", async () => {
  const { repo, client } = await startInRepository({ files: { "person.txt": "p\n" } });
  repo.write({ "person.txt": "staged\n", "theirs.txt": "t" }).git("add", "--all");
  repo.write({ "app/[id].tsx": "1", "app/i.tsx": "2", "-n": "3", "person.txt": "unstaged\n" });
  const message = "--amend\n\n# not a comment";
  const { leftOut } = await client.ok("git_commit", { message, paths: ["app/[id].tsx", "-n"] });
  expect(repo.tracked()).toEqual(["-n", "app/[id].tsx", "person.txt"]);
  expect(repo.git("log", "-1", "--format=%B")).toBe(`${message}\n`);
  expect(repo.status()).toEqual(["MM person.txt", "A  theirs.txt", "?? app/i.tsx"]);
  expect(leftOut.map(({ path }) => path).sort()).toEqual(["app/i.tsx", "person.txt", "theirs.txt"]);
});

test("refuses a misspelt path or a bad message, and commits nothing", async () => {
  const { repo, client, first } = await startInRepository({ files: { "gone/a.txt": "a", ".gitignore": "*.log" } });
  rmSync(repo.write({ "utils.ts": "u", "x.log": "" }).path("gone"), { recursive: true });
  const misspelt = await client.fails("git_commit", { message: "x", paths: ["gone", "util.ts"] });
  expect(misspelt).toMatchObject({ code: "NOT_FOUND", suggestion: "Did you mean utils.ts?" });
  for (const message of [" \n", "a\0b", "x".repeat(20_001)]) {
    expect((await client.fails("git_commit", { message })).code).toBe("INVALID_ARGUMENT");
  }
  expect((await client.fails("git_commit", { message: "x", paths: [] })).code).toBe("INVALID_ARGUMENT");
  expect(repo.head()).toBe(first);

  const { files, notes } = await client.ok("git_commit", { message: "x", paths: ["gone", "x.log"] });
  expect(files).toEqual([{ path: "gone/a.txt", status: "deleted" }]);
  expect(notes).toContain("Unchanged, or ignored by git: x.log.");
});

test("follows files that became folders or links, modes, and files taken out of the index", async (t) => {
  needsPosix(t);
  const { repo, client } = await startInRepository({ files: { a: "file", "b/c": "c", "run.sh": "", "built.js": "" } });
  for (const name of ["a", "b"]) rmSync(repo.path(name), { recursive: true });
  chmodSync(repo.write({ "a/inner": "i", b: { link: "a" }, ".gitignore": "built.js\n" }).path("run.sh"), 0o755);
  repo.git("rm", "--cached", "built.js");
  await client.ok("git_commit", { message: "Reshape" });
  expect(repo.tracked()).toEqual([".gitignore", "a/inner", "b", "run.sh"]);
  expect(repo.git("ls-tree", "HEAD", "b", "run.sh")).toMatch(/^120000 .*\n100755 /);
  expect(repo.status()).toEqual([]);
});

test("keeps to the user's line-end settings", async () => {
  const { repo, client } = await startInRepository();
  repo.git("config", "core.autocrlf", "true");
  repo.write({ "a.txt": "one\r\ntwo\r\n" });
  await client.ok("git_commit", { message: "x" });
  expect(repo.git("cat-file", "blob", "HEAD:a.txt")).toBe("one\ntwo");
  expect((await client.ok("git_status")).clean).toBe(true);
});

test("calls that arrive together each get their own commit", async () => {
  const { baton, repo } = await startInRepository();
  const agents = ["a", "b", "c", "d", "e", "f"];
  const client = await baton.connect();
  repo.write(Object.fromEntries(agents.map((agent) => [agent, agent])));
  const results = await Promise.all(
    agents.map((agent) => client.ok("git_commit", { agent, message: agent, paths: [agent] })),
  );
  const shown = results.map(({ commit }) => repo.git("show", "--name-only", "--format=%an", commit));
  expect(shown).toEqual(agents.map((agent) => `${agent}\n\n${agent}`));
  expect(repo.git("rev-list", "--count", "HEAD")).toBe("7");
});

test("names what others had changed", async () => {
  const { baton, repo, client } = await startInRepository();
  const { changes } = baton.inside.project.workingCopy;
  const write = (agent, path) =>
    changes.apply(
      { caller: { principal: OWNER, agent }, tool: "test", signal: new AbortController().signal },
      {},
      (draft) => draft.write(path, Buffer.from(agent)),
    );
  await write("builder", "mine.txt");
  await write("builder", "overwritten.txt");
  await write("planner", "plan.txt");
  repo.write({ "overwritten.txt": "by hand" });
  expect((await client.ok("git_commit", { message: "x" })).notes).toEqual([
    "The commit includes what someone outside Baton changed: overwritten.txt.",
    "The commit includes what planner changed: plan.txt.",
  ]);
});

test("a hook of the operator can annotate or refuse", async () => {
  const { baton, repo, client } = await startInRepository();
  baton.inside.project.workingCopy.git.beforeCommit(async ({ files, message }) => {
    if (message.startsWith("WIP")) throw new BatonError("CHECK_FAILED", "No drafts.", "Finish it.");
    return [`Checked ${files.map(({ path }) => path).join()}.`];
  });
  repo.write({ "a.txt": "a" });
  expect((await client.fails("git_commit", { message: "WIP" })).code).toBe("CHECK_FAILED");
  expect(repo.status()).toEqual(["?? a.txt"]);
  expect((await client.ok("git_commit", { message: "Done" })).notes).toContain("Checked a.txt.");
});

test("a message cannot pass for a checkpoint", async () => {
  const { repo, client } = await startInRepository();
  repo.write({ "a.txt": "a" });
  await client.ok("git_commit", { message: "Work\r\n\r\nCheckpoint: CP-001" });
  expect((await client.fails("git_log", { ref: "CP-001" })).code).toBe("NOT_FOUND");
});

test("someone else's index.lock is named, and never removed", async () => {
  const { repo, client } = await startInRepository();
  repo.write({ "a.txt": "a", ".git/index.lock": "" });
  expect((await client.ok("git_status")).clean).toBe(false);
  const error = await client.fails("git_commit", { message: "x" });
  expect(error).toMatchObject({ code: "GIT_FAILED", retryable: true, message: expect.stringContaining("index.lock") });
  expect(repo.exists(".git/index.lock")).toBe(true);
});

test("a commit that fails at its last step leaves the index as it was", async () => {
  const { baton, repo, client, first } = await startInRepository();
  repo.write({ "a.txt": "a", ".git/refs/heads/main.lock": "" });
  const { message } = await client.fails("git_commit", { message: "x" });
  expect(message).toContain(".git/refs/heads/main.lock");
  expect(message).not.toContain(baton.outside.root);
  expect([repo.head(), repo.status(), repo.exists(".git/index.lock")]).toEqual([first, ["?? a.txt"], false]);
});

test("a commit names the large files that it brings in, once", async () => {
  const video = Buffer.alloc(11 * 1024 * 1024);
  const baton = await startBaton({ files: { "talk.mp4": video, "notes.md": "n" } });
  const client = await baton.connect();
  const large = async (tool: string, args: object) =>
    ((await client.ok(tool, args)).notes ?? []).filter((note) => note.startsWith("Large"));
  const naming = (name: string) => [expect.stringContaining(`: ${name} (11 MiB).`)];
  expect(await large("checkpoint", { summary: "First", paths: ["."] })).toEqual(naming("talk.mp4"));

  await client.ok("move_file", { source: "talk.mp4", destination: "old.mp4" });
  expect(await large("git_commit", { message: "Move" })).toEqual([]);
  baton.write({ "old.mp4": video.fill(1) }).write({ "notes.md": video.fill(2) });
  expect(await large("git_commit", { message: "Grow" })).toEqual(naming("notes.md"));
});
