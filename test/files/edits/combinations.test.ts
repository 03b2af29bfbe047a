import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { sha256, shortHash } from "../../../src/base/hash.js";
import { startBaton } from "../../support/baton.js";

const FILES = { "d/f": "one\n", "e/f": "two\n", "e/g": "three\n" };
const hashOf = (text: string) => shortHash(sha256(text));
const write = (path: string) => ({ path, content: "mine\n" });
const over = (source: string, destination: string, copy = false) => ({ source, destination, copy, overwrite: true });

async function start(options: { agent?: string; era?: 2025 } = { agent: "anna" }) {
  const baton = await startBaton({ files: FILES });
  return { baton, client: await baton.connect(options) };
}

test.each([
  ["moved", "d", "e", false],
  ["copied", "d", "e", true],
  ["moved", "d/f", "e/f", false],
  ["copied", "d/f", "e/f", true],
])("what a caller has read is protected where it %s %s", async (_, source, destination, copy) => {
  const { baton, client } = await start();
  await client.ok("read_files", { paths: ["d/f", "e/f"] });
  await baton.restart();
  baton.write({ "d/f": "theirs\n" });
  await client.ok("move_file", over(source, destination, copy));
  expect((await client.fails("write_file", write("e/f"))).code).toBe("CONFLICT");
  baton.write({ "e/f": "one\n" });
  expect((await client.ok("write_file", write("e/f"))).notes).toBeUndefined();
});

test.each([{ agent: "anna" }, { era: 2025 as const }])("%o has no CONFLICT with its own work", async (options) => {
  const { client } = await start(options);
  await client.ok("read_file", { path: "e/f" });
  await client.ok("move_file", over("d", "e", true));
  await client.ok("write_file", write("e/f"));

  const { changeId } = await client.ok("delete_file", { path: "e/f", confirm: true });
  await client.ok("write_file", { path: "e/f", content: "another\n" });
  await client.ok("undo", { path: "e/f" });
  await client.ok("undo", { changeId });
  await client.ok("write_file", { path: "e/f", content: "last\n" });

  const edits = [
    { op: "replace", path: "e/f", old_str: "last", new_str: "edited" },
    { op: "move", path: "e", destination: "x" },
    { op: "copy", path: "x", destination: "e" },
    { op: "replace", path: "e/f", old_str: "edited", new_str: "twice" },
  ];
  await client.ok("edit_files", { edits });
  for (const path of ["e/f", "x/f"]) expect((await client.ok("write_file", write(path))).notes).toBeUndefined();
});

test("taking back another's move does not count as having seen their edits", async () => {
  const { client } = await start();
  await client.ok("read_file", { path: "e/g" });
  const { changeId } = await client.ok("move_file", { ...over("e/g", "g"), agent: "bob" });
  await client.ok("write_file", { path: "g", content: "bob's\n", agent: "bob" });
  await client.ok("undo", { changeId });
  expect((await client.fails("write_file", write("e/g"))).code).toBe("CONFLICT");
});

test("a file that the caller only added to is still one that it has not read", async () => {
  const { client } = await start();
  await client.ok("write_file", { ...write("d/f"), mode: "append" });
  expect((await client.ok("write_file", write("d/f"))).notes.join()).toContain("had not read");
});

test("a folder moved over another is told as it ends up", async () => {
  const { client } = await start();
  const { changeId, files } = await client.ok("move_file", over("d", "e"));
  expect(files).toHaveLength(3);
  expect(files).toEqual(
    expect.arrayContaining([
      { path: "e", hash: null, action: "moved", from: "d" },
      { path: "e/f", hash: hashOf("one\n"), action: "changed" },
      { path: "e/g", hash: null, action: "deleted" },
    ]),
  );
  expect((await client.ok("history", { deleted: true })).changes).toMatchObject([{ paths: ["e/g"] }]);
  expect((await client.ok("history", { changeId, path: "d/f" })).diff).toBe("d moved to e\n");
  const [{ lastChange }] = (await client.ok("file_info", { paths: ["e/f"] })).files;
  expect([lastChange.changeId, lastChange.changedOutsideSince]).toEqual([changeId, undefined]);
  expect((await client.fails("undo", { path: "d/f" })).message).toContain(`${changeId} moved the folder d`);
  expect((await client.fails("undo", { changeId, path: "e/f" })).suggestion).toContain("changeId alone");
});

test("what was moved and then deleted is listed under the name that it had", async () => {
  const { client } = await start();
  const edits = [
    { op: "move", path: "d/f", destination: "f" },
    { op: "delete", path: "f" },
    { op: "move", path: "e", destination: "x" },
    { op: "delete", path: "x/f" },
    { op: "move", path: "x/g", destination: "g" },
  ];
  expect((await client.ok("edit_files", { edits })).files).toEqual([
    { path: "x", hash: null, action: "moved", from: "e" },
    { path: "d/f", hash: null, action: "deleted" },
    { path: "e/f", hash: null, action: "deleted" },
    { path: "g", hash: hashOf("three\n"), action: "moved", from: "e/g" },
  ]);
});

test("a deleted file stays listed when its folder moves, and not when a person has made it again", async () => {
  const { baton, client } = await start();
  for (const path of ["d/f", "e/f"]) await client.ok("delete_file", { path, confirm: true });
  await client.ok("move_file", over("e", "x"));
  baton.write({ "d/f": "again" });
  expect((await client.ok("history", { deleted: true })).changes).toMatchObject([{ paths: ["e/f"] }]);
});

test("whoever moved a folder is not named for what a person then saves in it", async () => {
  const { baton, client } = await start();
  const edits = [
    { op: "replace", path: "e/f", old_str: "two", new_str: "2" },
    { op: "move", path: "e", destination: "x" },
  ];
  await client.ok("edit_files", { edits });
  baton.write({ "x/g": "theirs" });
  const later = new Date(Date.now() + 1_000);
  for (const path of ["x/f", "x/g"]) utimesSync(baton.path(path), later, later);
  const { files } = await client.ok("file_info", { paths: ["x/f", "x/g"] });
  expect(files.map(({ lastChange }: any) => lastChange.changedOutsideSince)).toEqual([undefined, true]);
  expect((await client.ok("write_file", write("x/g"))).notes.join()).toContain("outside Baton");
});

test("an undo that a moved folder stands in the way of names that move", async () => {
  const { client } = await start();
  const deleted = await client.ok("delete_file", { path: "e", confirm: true });
  const { changeId } = await client.ok("move_file", over("d", "e"));
  expect((await client.fails("undo", { changeId: deleted.changeId })).details).toMatchObject({ path: "e/f", changeId });
});

test.each([
  ["d/f", "e/f"],
  ["d", "e"],
])("undoing the move of %s does not fetch %s, which has taken its place", async (first, second) => {
  const { baton, client } = await start();
  const { changeId } = await client.ok("move_file", over(first, "x"));
  const later = await client.ok("move_file", over(second, "x"));
  expect(await client.fails("undo", { changeId })).toMatchObject({
    code: "CONFLICT",
    details: { changeId: later.changeId },
  });
  await client.ok("undo", { changeId: later.changeId });
  await client.ok("undo", { changeId });
  expect(baton.tree()).toEqual(FILES);
});

test("a move in the same call does not lift the guard on lines that the caller has not seen", async () => {
  const { baton, client } = await start();
  baton.write({ long: Array.from({ length: 50 }, (_, n) => `line ${n}\n`).join("") });
  const { content } = await client.ok("read_file", { path: "long", maxLines: 20 });
  const edits = [
    { op: "move", path: "long", destination: "moved" },
    { op: "write", path: "moved", content },
  ];
  expect((await client.fails("edit_files", { edits })).code).toBe("GUARDED");
});

test("a file that was written whole keeps its warning and its guard through a move, and loses them when deleted", async () => {
  const { baton, client } = await start();
  baton.write({ "d/s.js": "f();\n" });
  const after = (...edits: object[]) => ({
    dryRun: true,
    edits: [{ op: "write", path: "d/s.js", content: "f(;\n" }, ...edits],
  });
  const move = { op: "move", path: "d", destination: "m" };
  expect((await client.ok("edit_files", after(move))).notes.join()).toContain("m/s.js parsed as");
  expect((await client.ok("edit_files", after({ op: "delete", path: "d" }))).notes.join()).not.toContain("syntax");
  const byNumber = { op: "lines", path: "m/s.js", startLine: 1, endLine: 1, content: "" };
  expect((await client.fails("edit_files", after(move, byNumber))).message).toContain("overlaps edit 1");
});

test("all the files that a call replaces unread are counted", async () => {
  const { baton, client } = await start();
  const paths = ["1", "2", "3", "4", "5", "6", "7"];
  baton.write(Object.fromEntries(paths.map((path) => [path, "old\n"])));
  const { notes } = await client.ok("edit_files", { edits: paths.map((path) => ({ op: "write", ...write(path) })) });
  expect(notes.slice(5)).toEqual(["This also replaces 2 more files that you had not read."]);
});

test("a new folder that stays is not said to be undone", async () => {
  const { baton, client } = await start();
  const { changeId } = await client.ok("edit_files", { edits: [{ op: "mkdir", path: "new" }] });
  baton.write({ "new/theirs": "" });
  expect((await client.ok("undo", { changeId })).notes).toEqual([expect.stringContaining("The folder new stays")]);
});
