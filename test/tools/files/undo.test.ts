import { execFileSync } from "node:child_process";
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
