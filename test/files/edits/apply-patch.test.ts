import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { numbered } from "../../base/text/arbitraries.js";
import { startBaton } from "../../support/baton.js";
import { type Files, temporaryFolder } from "../../support/folder.js";

const begin = (body: string) => `*** Begin Patch\n${body}*** End Patch`;

async function serve(files: Files) {
  const baton = await startBaton({ files });
  return { baton, client: await baton.connect() };
}

const BEFORE = {
  open: "a\nb",
  closing: "a",
  crlf: "a\r\nb\r\n",
  "to lf": "a\r\n",
  bom: "\ufeffa\nb\n",
  "gains bom": "a\n",
  "with space.txt": "a\n",
  "日本語.txt": "a\n",
  filled: "",
  emptied: "a\n",
  "gone empty": "",
  gone: "-- bye\n",
  "a/old name": numbered(30),
  same: numbered(30, "row"),
  source: numbered(30, "item"),
  "run.sh": "a\n",
  "only bom": "\ufeff",
  "was folder/f": "inner\n",
  "was file": numbered(30, "entry"),
};

const AFTER = {
  open: "a\nB",
  closing: "a\n",
  crlf: "a\r\nx\r\nb\r\n",
  "to lf": "a\n",
  bom: "\ufeffA\nb\n",
  "gains bom": "\ufeffa\n",
  "with space.txt": "b\n",
  "日本語.txt": "b\n",
  filled: "++ new\n",
  emptied: "",
  "b/new name": `${numbered(30)}more\n`,
  moved: BEFORE.same,
  source: numbered(29, "item"),
  copy: numbered(31, "item"),
  "new/open": "no end",
  "run.sh": "a\n",
  "only bom": "\ufeffa\n",
  "was folder": "outer\n",
  "was file/f": "new\n",
  "went on": BEFORE["was file"],
};

test.each([
  ["diff", "--cached", "-C"],
  ["diff", "--cached", "--no-renames", "--no-prefix"],
  ["diff", "--cached", "--no-renames", "-U0"],
  ["format-patch", "-1", "--stdout"],
])("the output of git %s %s %s applies exactly", async (...command) => {
  const after = { ...AFTER, ...(command.includes("--no-renames") && { "new empty": "" }) };
  const { baton, client } = await serve(BEFORE);
  const repository = temporaryFolder(BEFORE);
  const git = (...args: string[]) =>
    execFileSync(
      "git",
      ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "core.autocrlf=false", ...args],
      {
        cwd: repository.root,
        env: baton.env,
        encoding: "utf8",
      },
    );
  git("init", "-qb", "main");
  git("add", ".");
  git("commit", "-qm", "Before");
  for (const name of [...Object.keys(BEFORE), "was folder"]) rmSync(repository.path(name), { recursive: true });
  chmodSync(repository.write(after).path("run.sh"), 0o755);
  git("add", ".");
  if (command[0] === "format-patch") git("commit", "-qm", "After\n\n- one\n- two");

  await client.ok("apply_patch", { patch: git(...command) });
  expect(baton.tree()).toEqual(after);
  expect(statSync(baton.path("run.sh")).mode & 0o100).toBe(statSync(repository.path("run.sh")).mode & 0o100);
});

test("the Begin Patch form adds, moves, updates and deletes", async () => {
  const { baton, client } = await serve({ "a.py": "def one():\n    pass\n\ndef two():\n    pass\n", old: "x" });
  const patch = begin(
    "*** Add File: new/n.txt\n+1\n\n+2\n*** Delete File: old\n*** Update File: a.py\n*** Move to: b.py\n@@ def one():\n+    first()\n",
  );
  await client.ok("apply_patch", { patch });
  expect(baton.tree()).toEqual({
    "new/n.txt": "1\n\n2\n",
    "b.py": "def one():\n    first()\n    pass\n\ndef two():\n    pass\n",
  });
});

test("a folder goes with its last file, unless a link leads to it, and comes back by undo", async () => {
  const files = { "a/b/c/f": "1", "a/kept": "2", "real/f": "3", link: { link: "real" } };
  const { baton, client } = await serve(files);
  const patch = begin("*** Delete File: a/b/c/f\n*** Delete File: link/f\n");
  const { changeId, files: listed } = await client.ok("apply_patch", { patch });
  expect(listed.map(({ path }: any) => path)).toEqual(["a/b/c/f", "real/f"]);
  expect(baton.tree()).toEqual({ "a/kept": "2", "real/": "", link: files.link });
  await client.ok("undo", { changeId });
  expect(baton.tree()).toEqual(files);
});

test("a plain diff of a backup and its file changes the file", async () => {
  const { baton, client } = await serve({ f: "a\n" });
  await client.ok("apply_patch", {
    patch: "--- f.orig\t2024-01-01 10:00:00 +0000\n+++ f\t2024-01-01 10:01:00 +0000\n@@ -1 +1 @@\n-a\n+b\n",
  });
  expect(baton.tree()).toEqual({ f: "b\n" });
});

test("a hunk that starts from nothing makes its file", async () => {
  const { baton, client } = await serve({ f: "" });
  await client.ok("apply_patch", { patch: "--- a/new\n+++ b/new\n@@ -0,0 +1 @@\n+a\n" });
  expect(baton.tree()).toEqual({ f: "", new: "a\n" });
});

test("no part is applied when one fails, and each failure is named", async () => {
  const files = { "notes.txt": "mine\n", f: "a\nb\n", "folder/g": "g" };
  const { baton, client } = await serve(files);
  const update = "*** Update File: f\n@@\n-a\n+A\n";
  for (const [patch, code, message] of [
    [begin(`${update}*** Add File: notes.txt\n+x\n`), "ALREADY_EXISTS", /notes\.txt/],
    [begin(`${update}*** Delete File: folder\n`), "INVALID_ARGUMENT", /is a folder/],
    [
      begin(`${update}@@\n-x\n@@ nowhere\n+y\n*** Delete File: absent\n`),
      "NO_MATCH",
      /3 edits failed[^]*Hunk 2[^]*hunk 3[^]*absent/,
    ],
    ["--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "NO_MATCH", /lines that the patch does not show/],
    ["diff --git a/f b/f\ndeleted file mode 100644\nindex e69de29..0000000\n", "NO_MATCH", /does not show/],
    ["Just words.", "INVALID_ARGUMENT", /names no file/],
  ] as const) {
    expect(await client.fails("apply_patch", { patch })).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  }
  expect(baton.tree()).toEqual(files);
});

test("after another's change a hunk with context is applied, and one with only a line number is not", async () => {
  const { baton, client } = await serve({ f: "a\nb\n" });
  await client.ok("read_file", { path: "f" });
  baton.write({ f: "top\na\nb\n" });
  expect((await client.fails("apply_patch", { patch: "--- a/f\n+++ b/f\n@@ -1,0 +2 @@\n+x\n" })).code).toBe("CONFLICT");
  await client.ok("apply_patch", { patch: "--- a/f\n+++ b/f\n@@ -1 +1,2 @@\n a\n+x\n" });
  expect(baton.read("f")).toBe("top\na\nx\nb\n");
});
