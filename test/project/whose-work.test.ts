import { renameSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isSettled } from "../../src/base/fingerprint.js";
import { GitFolder } from "../support/git.js";
import { needsPosix } from "../support/programs.js";
import { startTeam } from "./team.js";

const files = { "src/a.txt": "a\n", "src/b.txt": "b\n", "c.txt": "c\n" };

async function start(tasks?: object[]) {
  const team = await startTeam({ files, tasks });
  const taken = async (client = team.first, args = {}) =>
    (await client.ok("checkpoint", { summary: "Save", ...args })).committed.filter((path) => !path.endsWith(".md"));
  return { ...team, person: new GitFolder(team.baton.root), taken };
}

test("taking a change back does not make a person's work the agent's", async () => {
  const { person, first, taken } = await start();
  person.write({ "src/a.txt": "a\nunfinished\n", "src/new.txt": "new\n" });
  for (const [tool, args] of [
    ["str_replace", { path: "src/a.txt", old_str: "a\n", new_str: "A\n" }],
    ["move_file", { source: "src/new.txt", destination: "new.txt" }],
    ["move_file", { source: "src", destination: "lib" }],
    ["delete_file", { path: "src", confirm: true }],
    ["undo", { ref: "HEAD", path: "src" }],
  ] as const) {
    await first.ok("undo", { changeId: (await first.ok(tool, args)).changeId });
    expect((await first.ok("resume")).uncommitted, tool).toMatchObject([{ by: "outside Baton", count: 2 }]);
  }
  expect(await taken()).toEqual([]);
  const { notes } = await first.ok("git_commit", { message: "All" });
  expect(notes).toEqual(["The commit includes what someone outside Baton changed: src/a.txt, src/new.txt."]);
});

test("an undo gives a file back to the agent who wrote it, unless it takes back what was committed", async () => {
  const { first, second, taken } = await start();
  await first.ok("write_file", { path: "c.txt", content: "first\n" });
  await second.ok("write_file", { path: "c.txt", content: "second\n" });
  await second.ok("undo", { path: "c.txt" });
  expect(await taken(second)).toEqual([]);
  expect(await taken(first)).toEqual(["c.txt"]);

  const edits = [
    { op: "write", path: "c.txt", content: "again\n" },
    { op: "write", path: "d.txt", content: "d\n" },
    { op: "delete", path: "src/a.txt" },
  ];
  const { changeId } = await first.ok("edit_files", { edits });
  await taken(first);
  await second.ok("undo", { changeId });
  expect(await taken(second)).toEqual(["c.txt", "d.txt", "src/a.txt"]);
});

test("a moved folder is committed without the new files that others had put in it", async () => {
  const { person, first, second, taken } = await start();
  person.write({ "src/notes.txt": "mine\n" });
  await second.ok("write_file", { path: "src/second.txt", content: "2\n" });
  await first.ok("move_file", { source: "src", destination: "lib" });
  expect(await taken(first)).toEqual(["lib/a.txt", "lib/b.txt", "src/a.txt", "src/b.txt"]);
  expect(await taken(second)).toEqual(["lib/second.txt"]);

  await first.ok("write_file", { path: "made/x.txt", content: "x\n" });
  person.git("mv", "c.txt", "made/c.txt");
  person.git("mv", "lib/a.txt", "lib/z.txt");
  const before = person.status().filter((line) => line.startsWith("R"));
  expect(await taken(first)).toEqual(["made/x.txt"]);
  expect(person.status()).toEqual([...before, "?? lib/notes.txt"]);
});

test("a file in a folder's place is committed with the folder's removal, and the other way round", async () => {
  const { person, first, taken } = await start();
  person.git("rm", "-r", "src");
  rmSync(person.path("c.txt"));
  await first.ok("write_file", { path: "src", content: "file\n" });
  await first.ok("write_file", { path: "c.txt/inner.txt", content: "inner\n" });
  await first.ok("git_commit", { message: "Folder", paths: ["c.txt/inner.txt"] });
  expect(await taken()).toEqual(["src", "src/a.txt", "src/b.txt"]);
  expect(person.tracked().filter((path) => !path.endsWith(".md"))).toEqual(["c.txt/inner.txt", "src"]);
  expect(person.status()).toEqual([]);
});

test("a task's diff and checkpoints leave a person's files alone, at each claim and when its files are widened", async () => {
  const { baton, person, planner, first, taken } = await start([{ title: "Work", files: ["src/**"] }]);
  const shown = async () => (await planner.ok("git_diff", { taskId: "T1" })).files.map(({ path }) => path);
  person.write({ "src/a.txt": "before the claim\n", "docs/x.txt": "x\n" });
  await first.ok("claim_task");
  await planner.ok("update_plan", { tasks: [{ id: "T1", files: ["src/**", "docs"] }] });
  baton.write({ "src/b.txt": "by the builder, on disk\n" });
  await (await baton.connect()).ok("write_file", { path: "unlabelled.txt", content: "u\n" });
  expect(await shown()).toEqual(["src/b.txt", "unlabelled.txt"]);
  expect(await taken(first, { status: "review" })).toEqual(["src/b.txt", "unlabelled.txt"]);

  person.write({ "src/during-review.txt": "r\n" });
  await planner.ok("update_plan", { tasks: [{ id: "T1", status: "todo" }] });
  expect((await first.ok("claim_task")).leftBehind.files).toEqual([]);
  expect(await taken(first, { status: "done" })).toEqual([]);
  expect(await shown()).toEqual(["src/b.txt", "unlabelled.txt"]);
});

test("a claim does not keep a file that its holder once changed and committed", async () => {
  const { person, planner, first, taken } = await start([{ title: "Work" }]);
  await first.ok("write_file", { path: "c.txt", content: "long ago\n" });
  await taken();
  await first.ok("claim_task");
  await first.ok("write_file", { path: "now.txt", content: "now\n" });
  person.write({ "c.txt": "by a person\n" });
  expect(await planner.ok("git_commit", { message: "All" })).toMatchObject({
    files: [{ path: "c.txt" }],
    leftOut: [{ path: "now.txt", reason: "claimed" }],
  });
});

test("a name in paths is not also read as a glob", async () => {
  const { person, first, taken } = await start();
  person.write({ "app/[id]/page.tsx": "1", "app/i/page.tsx": "2" });
  expect(await taken(first, { paths: ["app/[id]"] })).toEqual(["app/[id]/page.tsx"]);
  expect(await taken(first, { paths: ["app/*/*.tsx"] })).toEqual(["app/i/page.tsx"]);
});

test("an author that was found earlier holds only until the file changes, even with its size and time kept", async () => {
  const { baton, first, second } = await start();
  for (const path of ["c.txt", "src/a.txt", "src/b.txt"]) await first.ok("write_file", { path, content: "one\n" });
  const file = join(baton.root, "c.txt");
  utimesSync(file, 1_000.5, 1_000.5);
  await expect.poll(() => isSettled(statSync(file))).toBe(true);
  const authors = async () => {
    const { uncommitted } = await first.ok("resume");
    return Object.fromEntries(uncommitted.flatMap(({ by, files }) => files.map((path) => [path, by])));
  };
  const before = await authors();
  expect(before["c.txt"]).toBe(before["src/a.txt"]);

  writeFileSync(file, "two\n");
  utimesSync(file, 1_000.5, 1_000.5);
  await second.ok("write_file", { path: "src/a.txt", content: "two\n" });
  const after = await authors();
  expect([after["c.txt"], after["src/b.txt"]]).toEqual(["outside Baton", before["src/b.txt"]]);
  expect([before["src/a.txt"], "outside Baton", undefined]).not.toContain(after["src/a.txt"]);
});

test("an author that was found earlier outlasts neither a link in place of the file's folder, nor a purge", async (t) => {
  needsPosix(t);
  const { baton, first } = await start();
  for (const path of ["c.txt", "src/a.txt"]) await first.ok("write_file", { path, content: "one\n" });
  await expect.poll(() => isSettled(statSync(baton.path("src/a.txt")))).toBe(true);
  const own = async () => (await first.ok("resume")).uncommitted.find(({ by }) => by === "builder-1")?.files;
  expect(await own()).toEqual(["c.txt", "src/a.txt"]);

  renameSync(baton.path("src"), baton.path("lib"));
  symlinkSync("lib", baton.path("src"));
  expect(await own()).toEqual(["c.txt"]);
  await baton.command("history", "purge", "--all");
  expect(await own()).toBeUndefined();
});
