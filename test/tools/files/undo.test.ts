import { execFileSync } from "node:child_process";
import { chmodSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.js";

const TEXT = "one\ntwo\nthree\nfour\nfive\n";

async function start(files: Record<string, string> = { f: TEXT }) {
  const baton = await startBaton({ files });
  const [anna, bob] = [await baton.connect({ agent: "anna" }), await baton.connect({ agent: "bob" })];
  return { baton, anna, bob };
}

const replace = (client: any, old_str: string, new_str: string, path = "f") =>
  client.ok("str_replace", { path, old_str, new_str });

test("a repeated undo does nothing, and an undo can itself be undone", async () => {
  const { baton, anna } = await start();
  const { changeId } = await replace(anna, "one", "1");
  const undone = await anna.ok("undo", { changeId });
  await replace(anna, "one", "1");
  expect(await anna.ok("undo", { changeId })).toMatchObject({
    changeId: null,
    notes: [expect.stringContaining("already")],
  });
  await anna.ok("undo", { path: "f" });
  await anna.ok("undo", { changeId: undone.changeId });
  expect(baton.read("f")).toBe(TEXT.replace("one", "1"));
  await anna.ok("undo", { changeId });
  expect(baton.read("f")).toBe(TEXT);
});

test("later work on other lines is kept, and on the same lines is a CONFLICT that names it", async () => {
  const { baton, anna, bob } = await start();
  const first = await replace(anna, "one", "1");
  const second = await replace(anna, "five", "5");
  const bobs = await replace(bob, "5", "V");
  const error = await anna.fails("undo", { changeId: second.changeId, force: true });
  expect(error).toMatchObject({ code: "CONFLICT", message: expect.stringContaining(bobs.changeId) });
  await anna.ok("undo", { changeId: first.changeId });
  expect(baton.read("f")).toBe(TEXT.replace("five", "V"));
});

test("nothing that a person put there since is lost", async () => {
  const { baton, anna } = await start();
  const made = await anna.ok("write_file", { path: "d/new", content: "x" });
  const deleted = await anna.ok("delete_file", { path: "f", confirm: true });
  baton.write({ "d/new": "edited", "d/theirs": "t", f: "another" });
  for (const { changeId } of [made, deleted]) {
    expect(await anna.fails("undo", { changeId })).toMatchObject({
      code: "CONFLICT",
      message: expect.stringContaining("outside Baton"),
    });
  }
  baton.write({ "d/new": "x" });
  await anna.ok("undo", { changeId: made.changeId });
  expect(baton.tree()).toEqual({ "d/theirs": "t", f: "another" });
});

test("a path alone steps one version back each time", async () => {
  const { baton, anna } = await start({ f: "v0" });
  for (const n of [1, 2, 3]) await replace(anna, `v${n - 1}`, `v${n}`);
  await anna.ok("undo", { path: "f", dryRun: true });
  for (const n of [2, 1, 0]) {
    await anna.ok("undo", { path: "./f" });
    expect(baton.read("f")).toBe(`v${n}`);
  }
  expect((await anna.fails("undo", { path: "f" })).code).toBe("NOT_FOUND");
  expect((await anna.fails("undo")).code).toBe("INVALID_ARGUMENT");
});

test("a path narrows a change, and the rest can follow", async () => {
  const files = { "d/a": "a", "d/sub/b": "b", "d/empty/": "" };
  const { baton, anna } = await start(files);
  const { changeId } = await anna.ok("delete_file", { path: "d", confirm: true });
  await anna.ok("undo", { changeId, path: "d/sub/b" });
  expect(baton.tree()).toEqual({ "d/sub/b": "b" });
  await anna.ok("undo", { changeId });
  expect(baton.tree()).toEqual(files);
});

test("undo needs the right to write each path", async () => {
  const { baton, anna } = await start({ "docs/a.md": "a", "src/b.ts": "b" });
  const edits = ["docs/a.md", "src/b.ts"].map((path) => ({ op: "write", path, content: "new" }));
  const { changeId } = await anna.ok("edit_files", { edits });
  const planner = await baton.connect({ role: "planner" });
  const narrow = await baton.connect({ name: "narrow", paths: ["docs"] });
  expect((await planner.fails("undo", { changeId })).code).toBe("FORBIDDEN");
  expect(await narrow.fails("undo", { changeId })).toMatchObject({
    code: "FORBIDDEN",
    message: expect.not.stringContaining("b.ts"),
  });
  await narrow.ok("undo", { changeId, path: "docs" });
  expect(baton.tree()).toEqual({ "docs/a.md": "a", "src/b.ts": "new" });
});

test("a ref restores files without moving the branch, as a change that can be undone", async () => {
  const { baton, anna } = await start();
  const git = (...args: string[]) => execFileSync("git", args, { cwd: baton.root, env: baton.env, encoding: "utf8" });
  const { commit } = await anna.ok("git_commit", { message: "First" });
  await replace(anna, "one", "1");
  const second = await anna.ok("git_commit", { message: "Second" });
  const { changeId } = await anna.ok("undo", { ref: commit });
  expect([baton.read("f"), git("rev-parse", "HEAD").trim()]).toEqual([TEXT, second.commit]);
  await anna.ok("undo", { changeId });
  expect(baton.read("f")).toBe(TEXT.replace("one", "1"));
});

test("a file that one change edited and moved goes back with its edit, by either name", async () => {
  const { baton, anna } = await start();
  const edits = [
    { op: "replace", path: "f", old_str: "one", new_str: "1" },
    { op: "move", path: "f", destination: "g" },
    { op: "move", path: "g", destination: "h" },
  ];
  for (const path of ["f", "h"]) {
    const { files } = await anna.ok("edit_files", { edits });
    expect(files).toMatchObject([{ path: "h", from: "f", action: "moved" }]);
    await anna.ok("undo", { path });
    expect(baton.tree()).toEqual({ f: TEXT });
  }
});

test("a file is not restored into a folder that the same change moved away", async () => {
  const { baton, anna } = await start({ "d/gone": "1", "d/kept": "2" });
  const edits = [
    { op: "delete", path: "d/gone" },
    { op: "move", path: "d", destination: "e" },
  ];
  const { changeId } = await anna.ok("edit_files", { edits });
  expect((await anna.fails("undo", { changeId, path: "d/gone" })).message).toContain("move the folder d");
  await anna.ok("undo", { changeId, path: "d" });
  expect(baton.tree()).toEqual({ "d/gone": "1", "d/kept": "2" });
});

test("one file of a deleted private folder comes back in a private folder", async () => {
  const { baton, anna } = await start({ "private/a": "1", "private/b": "2" });
  chmodSync(baton.path("private"), 0o700);
  const { mode } = statSync(baton.path("private"));
  await anna.ok("delete_file", { path: "private", confirm: true });
  await anna.ok("undo", { path: "private/a" });
  expect([baton.tree(), statSync(baton.path("private")).mode]).toEqual([{ "private/a": "1" }, mode]);
  await anna.ok("undo", { path: "private/b" });
  expect(baton.tree()).toEqual({ "private/a": "1", "private/b": "2" });
});
