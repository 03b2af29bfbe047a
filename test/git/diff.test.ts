import { renameSync, rmSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { startBaton } from "../support/baton.js";
import { temporaryFolder } from "../support/folder.js";
import { GitFolder, startInRepository } from "../support/git.js";
import { needsPosix } from "../support/programs.js";

const paths = ({ files }) => files.map(({ path }) => path);
const numbered = (lines) => Array.from({ length: lines }, (_, n) => `line ${n}\n`).join("");
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

test("the diff of all that is uncommitted applies exactly, whatever the user's diff settings", async (t) => {
  needsPosix(t);
  const files = {
    "no newline.txt": "a\nb",
    "crlf.txt": "a\r\nb\r\n",
    "gone.txt": "bye\n",
    "moved.txt": numbered(30),
    "renamed.txt": numbered(20).toUpperCase(),
    "to-link": "text\n",
    "fences.md": "```\ndiff --git a/x b/x\n```\n",
  };
  const { repo, client } = await startInRepository({ files });
  for (const setting of ["diff.noprefix=true", "color.diff=always", "diff.context=0", "diff.renames=copies"]) {
    repo.git("config", ...setting.split("="));
  }
  for (const name of ["gone.txt", "to-link", "renamed.txt"]) rmSync(repo.path(name));
  renameSync(repo.path("moved.txt"), repo.path("elsewhere.txt"));
  repo.write({ "staged.txt": "s\n" }).git("add", "staged.txt");
  repo.write({
    "no newline.txt": "a\nc",
    "crlf.txt": "a\r\nc\r\n",
    "empty.txt": "",
    '日本語/"quoted"\tname': "new\n",
    "renamed too.txt": `${numbered(20).toUpperCase()}more\n`,
    "to-link": { link: "crlf.txt" },
    "fences.md": "```\ndiff --git a/y b/y\n```\n",
  });

  const result = await client.ok("git_diff");
  const copy = new GitFolder(temporaryFolder(files).root).init();
  copy.feed(result.diff, "apply", "--whitespace=nowarn");
  expect(copy.tree()).toEqual(repo.tree());
  expect(result.files).toContainEqual({
    path: "elsewhere.txt",
    from: "moved.txt",
    status: "renamed",
    added: 0,
    removed: 0,
  });
  expect(result.files).toContainEqual({
    path: "renamed too.txt",
    from: "renamed.txt",
    status: "renamed",
    added: 1,
    removed: 0,
  });
  expect(paths(await client.ok("git_diff", { staged: true }))).toEqual(["staged.txt"]);
  expect(paths(await client.ok("git_diff", { path: "gone.txt" }))).toEqual(["gone.txt"]);
});

test("sees an edit of the same size made in the second of the last commit", async () => {
  const { repo, client } = await startInRepository({ files: { "a.txt": "one\n" } });
  repo.git("config", "core.trustctime", "false");
  const moment = Math.floor(Date.now() / 1000) - 100;
  utimesSync(repo.path("a.txt"), moment, moment);
  repo.git("update-index", "--refresh");
  utimesSync(repo.write({ "a.txt": "two\n" }).path("a.txt"), moment, moment);
  utimesSync(repo.path(".git/index"), moment, moment);
  expect((await client.ok("git_diff")).diff).toContain("+two");
});

test("takes refs, ranges and stat", async () => {
  const { repo, client, first } = await startInRepository({ files: { "a.txt": "a\n" } });
  repo.git("switch", "--create", "side");
  repo.commit("Side", { "side.txt": "s\n", "logo.png": Buffer.from([0, 1, 2]) });
  repo.git("switch", "main");
  repo.commit("Main", { "a.txt": "b\nc\n" });
  repo.write({ "new.txt": "n\n" });

  expect(paths(await client.ok("git_diff", { from: first }))).toEqual(["a.txt", "new.txt"]);
  expect(paths(await client.ok("git_diff", { from: "HEAD~1", to: "HEAD", path: "" }))).toEqual(["a.txt"]);
  expect(paths(await client.ok("git_diff", { from: "main...side" }))).toEqual(["logo.png", "side.txt"]);
  const { text } = await client.call("git_diff", { from: "main..side", stat: true });
  expect(text).toBe("modified a.txt +1 -2\nadded logo.png binary\nadded side.txt +1 -0\n");
  expect((await client.fails("git_diff", { from: "main..side", to: "main" })).code).toBe("INVALID_ARGUMENT");
  expect((await client.fails("git_diff", { from: "nowhere" })).code).toBe("NOT_FOUND");
  expect((await client.ok("git_diff", { path: "typo.txt" })).notes.join()).toContain("does not exist");
});

test("shows UTF-16 and legacy text as text, and says where it cut a line", async () => {
  const files = { "wide.txt": utf16("one\r\n"), "old.txt": Buffer.from("caf\xe9\n", "latin1") };
  const { repo, client } = await startInRepository({ files, env: { DEFAULT_ENCODING: "windows-1252" } });
  repo.write({
    "wide.txt": utf16("zwölf\r\n"),
    "old.txt": Buffer.from("th\xe9\n", "latin1"),
    "min.js": "x".repeat(90_000),
  });
  const { diff, notes, truncated } = await client.ok("git_diff");
  expect(diff).toContain("-one\r\n+zwölf\r\n");
  expect(diff).toContain("-café\n+thé\n");
  expect(diff).toContain(`+${"x".repeat(2_000)}[…]\n`);
  expect([notes, truncated]).toEqual([[expect.stringContaining("1 line cut")], undefined]);

  repo.write({ "wide.txt": utf16("x".repeat(3_000)) });
  expect((await client.ok("git_diff", { path: "wide.txt" })).diff).toContain("Very long lines are cut");
});

test("compares two files, however each was saved, with no repository", async () => {
  const baton = await startBaton({ files: { a: "one\ntwo\n", b: utf16("one\r\n2\r\n"), c: "one\ntwo\n", ".env": "" } });
  const client = await baton.connect();
  const { diff, notes } = await client.ok("git_diff", { path: "a", against: "b" });
  expect(diff).toBe("--- a/a\n+++ b/b\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n");
  expect(notes.join()).toMatch(/encodings differ.*CRLF/);
  expect((await client.call("git_diff", { path: "a", against: "c" })).text).toBe("No differences.");
  expect((await client.fails("git_diff", { path: "a", against: ".env" })).code).toBe("PROTECTED_PATH");
  expect((await client.fails("git_diff", { path: "a", against: "../empty.env" })).code).toBe("OUTSIDE_WORKSPACE");
  expect((await client.fails("git_diff", { against: "a" })).code).toBe("INVALID_ARGUMENT");
});

test("a file that changes between pages starts again, and others do not shift the cursor", async () => {
  const { repo, client } = await startInRepository();
  repo.write({ "m.txt": numbered(5_000) });
  const { nextCursor: cursor } = await client.ok("git_diff");
  const second = await client.ok("git_diff", { cursor });
  repo.write({ "a.txt": "earlier in the order\n" });
  expect((await client.ok("git_diff", { cursor })).diff).toBe(second.diff);

  repo.write({ "m.txt": "short\n" });
  const again = await client.ok("git_diff", { cursor });
  expect([again.diff, again.notes]).toEqual([
    expect.stringContaining("+short"),
    [expect.stringContaining("starts again")],
  ]);
  expect((await client.fails("git_diff", { cursor, staged: true })).code).toBe("INVALID_ARGUMENT");
});

test("the path of a link shows the link's own change", async (t) => {
  needsPosix(t);
  const { repo, client } = await startInRepository({
    files: { "a.txt": "a\n", "b.txt": "b\n", link: { link: "a.txt" } },
  });
  repo.git("rm", "link");
  repo.write({ link: { link: "b.txt" } });
  expect((await client.ok("git_diff", { path: "link" })).diff).toMatch(/^-a\.txt$.*^\+b\.txt$/ms);
});
