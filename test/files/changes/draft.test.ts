import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { describe, expect, test } from "vitest";
import { OWNER } from "../../../src/base/caller.js";
import { LIMITS } from "../../../src/base/limits.js";
import type { Draft } from "../../../src/files/changes/changes.js";
import { temporaryFolder } from "../../support/folder.js";
import { bytes, callBy, exactTree, openEngine } from "./engine.js";

const hashOf = (content: string | Buffer) => createHash("sha256").update(content).digest("hex").slice(0, 16);
const hasModes = process.platform !== "win32";

test("a result names the change, each file's hash and the diff; a dry run gives the same and writes nothing", async () => {
  const engine = await openEngine({ files: { a: "one\n" } });
  const plan = async (draft: Draft) => {
    await draft.write("a", bytes("two\n"));
    await draft.write("new/b", bytes("b\n"));
    return (await draft.read("a")).bytes.toString();
  };
  const dry = await engine.changes.apply(callBy(), { dryRun: true }, plan);
  expect(engine.tree()).toEqual({ a: "one\n" });
  expect(dry).toMatchObject({
    changeId: null,
    value: "two\n",
    diff: expect.stringContaining("-one\n+two\n"),
    files: [
      { path: "a", hash: hashOf("two\n"), action: "changed" },
      { path: "new/b", hash: hashOf("b\n"), action: "created" },
    ],
  });
  expect(await engine.apply(plan)).toEqual({ ...dry, dryRun: false, changeId: expect.stringMatching(/^ch-1-/) });
  expect(await engine.apply(plan)).toMatchObject({ changeId: null, files: [] });
});

test("an edit keeps the mode, the owner and a link to the file, and tells of a hard link", async () => {
  const engine = await openEngine({ files: { script: "old", alias: { link: "script" } } });
  if (process.getuid?.() === 0) fs.chownSync(engine.path("script"), 1234, 5678);
  fs.chmodSync(engine.path("script"), 0o750);
  fs.linkSync(engine.path("script"), engine.path("twin"));
  const { mode, uid, gid } = fs.statSync(engine.path("script"));
  const { notes } = await engine.put("alias", "new");
  expect(engine.tree()).toEqual({ script: "new", alias: { link: "script" }, twin: "old" });
  expect(fs.statSync(engine.path("script"))).toMatchObject({ mode, uid, gid });
  expect(notes.join()).toContain("keeps the old text");
});

test("a file written in place of a deleted link does not go through it", async () => {
  const engine = await openEngine({ files: { real: "kept", alias: { link: "real" } } });
  await engine.apply(async (draft) => {
    await draft.delete("alias");
    await draft.write("alias", bytes("own"));
  });
  expect(engine.tree()).toEqual({ real: "kept", alias: "own" });
});

test("a link that a change has just moved is not a way out of the root", async () => {
  const engine = await openEngine({ files: { "d/out": { link: "../../home" } } });
  const change = engine.apply(async (draft) => {
    await draft.move("d", "e");
    await draft.write("e/out/planted", bytes("x"));
  });
  await expect(change).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
  expect(engine.outside.exists("home/planted")).toBe(false);
});

describe("refusals change nothing", () => {
  const files = {
    p: "p",
    q: "q",
    locked: "x",
    "d/f.md": "f",
    "d/code.ts": "c",
    "s/.env": "KEY",
    "r/.git/HEAD": "ref",
    "docs/a.md": "a",
  };
  const planner = { principal: { name: "p", role: "planner" } };
  const narrow = { principal: { name: "n", role: "builder", paths: ["d/*.md", "docs"] } };
  test.each<[string, (draft: Draft) => Promise<unknown>, string, object?]>([
    ["a move onto a file", (d) => d.move("p", "q"), "ALREADY_EXISTS"],
    ["a file over a folder", (d) => d.move("p", "d", { overwrite: true }), "ALREADY_EXISTS"],
    ["a folder into itself", (d) => d.move("d", "d/in"), "INVALID_ARGUMENT"],
    ["a file onto itself", (d) => d.move("p", "p", { overwrite: true }), "INVALID_ARGUMENT"],
    ["deleting the root", (d) => d.delete("."), "INVALID_ARGUMENT"],
    ["deleting what is missing", (d) => d.delete("none"), "NOT_FOUND"],
    ["deleting a folder with a secret", (d) => d.delete("s"), "PROTECTED_PATH"],
    ["copying a folder with a secret", (d) => d.copy("s", "t"), "PROTECTED_PATH"],
    ["moving a folder with a repository", (d) => d.move("r", "t"), "PROTECTED_PATH"],
    ["moving a folder to .git", (d) => d.move("d", ".git"), "PROTECTED_PATH"],
    ["a secret in a new folder", (d) => d.mkdir("n").then(() => d.write("n/.env", bytes(""))), "PROTECTED_PATH"],
    ["a device name in a new folder", (d) => d.mkdir("n").then(() => d.write("n/nul", bytes(""))), "INVALID_ARGUMENT"],
    ["writing a read-only file", (d) => d.write("locked", bytes("")), "FORBIDDEN"],
    ["writing a folder", (d) => d.write("d", bytes("")), "INVALID_ARGUMENT"],
    ["a planner deleting a folder with code", (d) => d.delete("d"), "FORBIDDEN", planner],
    ["copying a folder that is only partly in reach", (d) => d.copy("d", "docs/d"), "FORBIDDEN", narrow],
  ])("%s", async (_, plan, code, caller) => {
    const engine = await openEngine({ files });
    fs.chmodSync(engine.path("locked"), 0o444);
    const old = exactTree(engine);
    await expect(engine.apply(plan, caller)).rejects.toMatchObject({ code });
    expect(exactTree(engine)).toEqual(old);
  });
});

test("a change past the limit of files is refused", async () => {
  const engine = await openEngine();
  const change = engine.apply(async (draft) => {
    for (let n = 0; n <= LIMITS.transactionFiles; n++) await draft.write(`d/${n}`, bytes(""));
  });
  await expect(change).rejects.toMatchObject({ code: "TOO_LARGE" });
  expect(engine.tree()).toEqual({});
});

test("the files of a deleted folder count towards that limit, and a moved folder counts as one", async () => {
  const engine = await openEngine({ files: { "d/1": "", "d/2": "" } });
  const afterMany = (last: (draft: Draft) => Promise<void>) =>
    engine.changes.apply(callBy(), { dryRun: true }, async (draft) => {
      for (let n = 1; n < LIMITS.transactionFiles; n++) await draft.write(`new/${n}`, bytes(""));
      await last(draft);
    });
  await expect(afterMany((draft) => draft.delete("d"))).rejects.toMatchObject({
    code: "TOO_LARGE",
    suggestion: expect.stringContaining("move_file"),
  });
  expect((await afterMany((draft) => draft.move("d", "e"))).fileCount).toBe(LIMITS.transactionFiles);
});

test("a move changes only the letter case of a name, and keeps the very file", async () => {
  const engine = await openEngine({ files: { "readme.md": "text" } });
  const { ino } = fs.statSync(engine.path("readme.md"));
  const { changeId, files } = await engine.apply((draft) => draft.move("readme.md", "README.md"));
  expect(files).toEqual([{ path: "README.md", from: "readme.md", action: "moved", hash: hashOf("text") }]);
  expect(engine.tree()).toEqual({ "README.md": "text" });
  expect(fs.statSync(engine.path("README.md")).ino).toBe(ino);
  await engine.undo(changeId);
  expect(engine.tree()).toEqual({ "readme.md": "text" });
});

test("a folder moves to a mount, on another volume where there is one, and back by undo", async ({
  onTestFinished,
}) => {
  const parent = fs.existsSync("/dev/shm") ? "/dev/shm" : temporaryFolder().root;
  const volume = fs.mkdtempSync(`${parent}/baton-test-`);
  onTestFinished(() => fs.rmSync(volume, { recursive: true }));
  const engine = await openEngine({ files: { "d/run": "x", "d/empty/": "" }, env: { MOUNTS: `far=${volume}` } });
  fs.chmodSync(engine.path("d/run"), 0o755);
  const old = exactTree(engine);
  const { changeId } = await engine.apply((draft) => draft.move("d", "far/d"));
  expect(engine.tree()).toEqual({});
  expect(fs.readFileSync(`${volume}/d/run`, "utf8")).toBe("x");
  if (hasModes) expect(fs.statSync(`${volume}/d/run`).mode & 0o777).toBe(0o755);

  const unmounted = await openEngine({ beside: engine, env: { MOUNTS: undefined } });
  await expect(unmounted.undo(changeId)).rejects.toMatchObject({ code: "UNAVAILABLE" });
  await engine.undo(changeId);
  expect(exactTree(engine)).toEqual(old);
  expect(fs.readdirSync(volume)).toEqual([]);
});

test("a file too large to edit can be appended to, copied and deleted, and each can be undone", async () => {
  const large = Buffer.alloc(LIMITS.editableBytes + 1, randomBytes(1_000));
  const engine = await openEngine({ files: { large } });
  await expect(engine.apply((draft) => draft.read("large"))).rejects.toMatchObject({ code: "TOO_LARGE" });

  const appended = await engine.apply((draft) => draft.append("large", bytes("tail\n")));
  expect(appended.files[0]!.hash).toBe(hashOf(Buffer.concat([large, bytes("tail\n")])));
  expect(appended.diff).toContain("+tail");
  expect(engine.changes.space().bytes).toBeLessThan(100);
  expect(engine.bytes("large").subarray(-5).toString()).toBe("tail\n");
  const peeked = await engine.apply(async (draft) => (await draft.peek("large", 5)).toString("hex"));
  expect(peeked.value).toBe(large.toString("hex", 0, 5));

  const deleted = await engine.apply((draft) => draft.copy("large", "copy").then(() => draft.delete("large")));
  expect(hashOf(engine.bytes("copy"))).toBe(appended.files[0]!.hash);
  await engine.undo(deleted.changeId);
  const cut = await engine.undo(appended.changeId);
  expect(fs.readdirSync(engine.root)).toEqual(["large"]);
  expect(hashOf(engine.bytes("large"))).toBe(hashOf(large));
  await engine.undo(cut.changeId);
  expect(hashOf(engine.bytes("large"))).toBe(appended.files[0]!.hash);
});

test("parallel changes to one file, one new folder and one request are all applied, each once", async () => {
  const engine = await openEngine({ files: { log: "" } });
  const repeat = callBy({}, { requestKey: "same" });
  await Promise.all(
    Array.from({ length: 10 }, (_, n) => [
      engine.apply((draft) => draft.append("log", bytes(`${n}`))),
      engine.put(`new/${n}`, ""),
      engine.changes.apply(repeat, {}, (draft) => draft.append("once", bytes("x"))),
    ]).flat(),
  );
  expect(engine.read("log")).toBe("0123456789");
  expect(fs.readdirSync(engine.path("new"))).toHaveLength(10);
  expect(engine.read("once")).toBe("x");
});

test("a change whose diff is not wanted still lists its files, and history has the diff", async () => {
  const engine = await openEngine({ files: { a: "old\n" } });
  const result = await engine.changes.apply(callBy(), { withoutDiff: true }, (draft) =>
    draft.write("a", bytes("new\n")),
  );
  expect(result).toMatchObject({ diff: "", files: [{ path: "a", action: "changed" }] });
  expect((await engine.changes.detail(OWNER, result.changeId!)).diff).toContain("+new");
});
