import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { GitFolder, startInRepository } from "../support/git.js";
import { needsPosix } from "../support/programs.js";

test("lists every kind of change under its real name", async (t) => {
  needsPosix(t);
  const files = { "edit.txt": "a\n", "gone.txt": "b\n", "old name.txt": "c\n".repeat(9), ".gitignore": "*.log\n" };
  const { repo, client, first } = await startInRepository({ files });
  expect(await client.ok("git_status")).toEqual({ branch: "main", commit: first, clean: true, files: [] });

  repo.write({ "edit.txt": "b\n", "deep/日本語.txt": "x", "two\nlines": "y", "staged.txt": "z", "noise.log": "" });
  rmSync(repo.path("gone.txt"));
  repo.git("mv", "old name.txt", "new name.txt");
  repo.git("add", "staged.txt");
  const { structuredContent, text } = await client.call("git_status");
  expect(structuredContent.clean).toBe(false);
  expect(structuredContent.files).toEqual([
    { path: "deep/日本語.txt", status: "untracked" },
    { path: "edit.txt", status: "modified" },
    { path: "gone.txt", status: "deleted" },
    { path: "new name.txt", status: "renamed", from: "old name.txt", staged: true },
    { path: "staged.txt", status: "added", staged: true },
    { path: "two\nlines", status: "untracked" },
  ]);
  expect(text).toContain('untracked "two\\nlines"');
});

test("works with no arguments at all, and before the first commit", async () => {
  const baton = await startBaton({ files: { "a.txt": "a" } });
  new GitFolder(baton.root).init();
  const client = await baton.connect();
  const { structuredContent } = await client.sdk.callTool({ name: "git_status" });
  expect(structuredContent).toMatchObject({ branch: "main", commit: null, files: [{ path: "a.txt" }] });
  expect((await client.ok("git_log")).commits).toEqual([]);
  expect((await client.fails("git_diff", { from: "HEAD" })).message).toContain("nothing is committed yet");
});

test("pages a long list", async () => {
  const { repo, client } = await startInRepository();
  const names = Array.from({ length: 500 }, (_, n) => `${"long".repeat(40)}-${String(n).padStart(3, "0")}`);
  repo.write(Object.fromEntries(names.map((name) => [name, ""])));
  const pages = [await client.ok("git_status")];
  while (pages.at(-1).truncated) pages.push(await client.ok("git_status", { cursor: pages.at(-1).nextCursor }));
  expect(pages.length).toBeGreaterThan(1);
  expect(pages.flatMap(({ files }) => files.map(({ path }) => path))).toEqual(names);
});

test("tells of a detached HEAD, and of a merge that a person began", async () => {
  const { repo, client, first } = await startInRepository({ files: { "a.txt": "base\n" } });
  repo.commit("Ours", { "a.txt": "ours\n" });
  repo.git("switch", "--detach", first);
  expect((await client.ok("git_status")).branch).toBeNull();

  repo.commit("Theirs", { "a.txt": "theirs\n" });
  expect(() => repo.git("merge", "main")).toThrow();
  expect(await client.ok("git_status")).toMatchObject({ operation: "merge", files: [{ status: "conflicted" }] });
  expect((await client.ok("git_diff")).diff).toContain("+<<<<<<<");
  expect((await client.ok("git_diff", { staged: true })).diff).toContain("has a conflict");
  expect((await client.fails("git_commit", { message: "x" })).message).toContain("a merge is in progress");
  expect((await client.fails("git_branch", { action: "switch", name: "main" })).message).toContain(
    "a merge is in progress",
  );
});

test("reading leaves git's index untouched", async () => {
  const { repo, client } = await startInRepository({ files: { "a.txt": "a\n", "b.txt": "b\n" } });
  repo.write({ "a.txt": "a\n", "b.txt": "c\n", "new.txt": "n\n" });
  const before = repo.bytes(".git/index");
  await client.ok("git_status");
  expect((await client.ok("git_diff")).files.map(({ path }) => path)).toEqual(["b.txt", "new.txt"]);
  expect(repo.bytes(".git/index")).toEqual(before);
});
