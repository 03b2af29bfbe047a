import { beforeAll, describe, expect, test } from "vitest";
import { HOUR } from "../../../src/base/clock.js";
import { filesIn, git, startTeam } from "../../project/team.js";
import { type LocalBaton, startBaton } from "../../support/baton.js";
import { TestClock } from "../../support/clock.js";
import { startInRepository } from "../../support/git.js";
import { act, view } from "./owner.js";

const write = (path: string) => ({ op: "write", path, content: `${path}\n` });

describe("filters", () => {
  const clock = new TestClock();
  let baton: LocalBaton;
  beforeAll(async () => {
    baton = await startBaton({ clock, files: { "old/a.js": "a", "old/b.txt": "b", "lib/c.css": "c" } });
    const [dan, eve] = [await baton.connect({ name: "dan" }), await baton.connect({ name: "eve" })];
    await dan.fails("str_replace", { path: "early.txt", old_str: "a", new_str: "b" });
    clock.advance(2 * HOUR);
    await dan.ok("edit_files", { edits: [write("README.md"), write("src/math.js")], agent: "dan-1" });
    await dan.ok("write_file", { path: "src/math.json", content: "{}", agent: "tester" });
    await eve.ok("delete_file", { path: "old", confirm: true });
    await eve.ok("move_file", { source: "lib", destination: "styles" });
    await eve.fails("read_file", { path: "read.txt" });
    await eve.fails("str_replace", { path: "edit.txt", old_str: "a", new_str: "b" });
  });

  test.for([
    ["pathFilter=MATH.js", [["src/math.json"], ["src/math.js", "README.md"]]],
    ["pathFilter=src/*.js", [["src/math.js", "README.md"]]],
    ["pathFilter=styles/c.css", [["styles", "lib"]]],
    ["agentFilter=da&pathFilter=.md", [["README.md", "src/math.js"]]],
    ['agentFilter="dan-1"', [["README.md", "src/math.js"]]],
    ["agentFilter=ev&pathFilter=math", []],
    ["deleted=true&pathFilter=*.js", [["old/a.js"]]],
    ["path=src/math.js", [["src/math.js"]]],
  ] as const)("changes?%s", async ([query, paths]) => {
    expect((await view(baton, `changes?${query}`)).json.changes.map((change) => change.paths)).toEqual(paths);
  });

  test.for([
    ["agent=DAN", ["tester", "dan-1", "dan"]],
    ["agent=d*-1", ["dan-1"]],
    ["agent={tester,dan-1}", ["tester", "dan-1"]],
    ["agent=write_file", []],
  ] as const)("calls?%s", async ([query, agents]) => {
    expect((await view(baton, `calls?${query}`)).json.calls.map(({ agent }) => agent)).toEqual(agents);
  });

  test("the failed edits of a period are the calls that its figure counts", async () => {
    const { failedEdits, series } = (await view(baton, "figures")).json;
    const { calls } = (await view(baton, `calls?tool=edits&outcome=NOT_FOUND&since=${series[0].time}`)).json;
    expect([failedEdits, calls]).toMatchObject([[{ code: "NOT_FOUND", calls: 1 }], [{ paths: ["edit.txt"] }]]);
  });
});

test("a purge takes nothing that came after the list, in a file or a folder", async () => {
  const baton = await startBaton({ files: { "old/a.txt": "first\n" } });
  const agent = await baton.connect();
  await agent.ok("delete_file", { path: "old", confirm: true });
  const { position: asOf } = (await view(baton, "changes?deleted=true")).json;
  await agent.ok("write_file", { path: "old/a.txt", content: "second\n" });

  for (const path of ["old/a.txt", "old"])
    expect((await act(baton, "purge", { path, asOf })).json.error.code).toBe("CONFLICT");
  expect((await view(baton, "space")).json.changes).toBe(2);
});

test("an undo names the commit that holds the change, and no other", async () => {
  const { baton, client } = await startInRepository();
  const committed = await client.ok("write_file", { path: "a.txt", content: "a\n" });
  const { commit } = await client.ok("git_commit", { message: "Add a : file" });
  const loose = await client.ok("write_file", { path: "a.txt", content: "b\n" });
  const warningsOf = async ({ changeId }) => (await act(baton, "undo", { changeId })).json.warnings;

  expect(await warningsOf(loose)).toEqual([]);
  expect(await warningsOf(committed)).toEqual([expect.stringContaining(`${commit.slice(0, 7)} (Add a : file)`)]);
});

test("undos are committed as they were shown, whole, and with nobody else's work", async () => {
  const tasks = [{ title: "Edit", files: ["new.txt"] }];
  const { baton, first, second } = await startTeam({ files: { "old.txt": "old\n" }, tasks });
  const preview = async () => (await act(baton, "preview_commit", {})).json;
  const commit = async ({ digest }) => (await act(baton, "commit_undos", { expected: digest })).json;
  await first.ok("claim_task");
  const { changeId } = await first.ok("edit_files", { edits: ["new.txt", "old.txt", "hand.txt"].map(write) });
  await first.ok("checkpoint", { summary: "Half" });
  await second.ok("write_file", { path: "half.txt", content: "one\n" });
  const loose = await second.ok("write_file", { path: "half.txt", content: "two\n" });
  expect((await act(baton, "undo", { changeId: loose.changeId })).json.needsCommit).toBe(false);
  await act(baton, "undo", { changeId, force: true });

  const early = await preview();
  baton.write({ "hand.txt": "By a person\n" });
  expect((await commit(early)).error.code).toBe("CONFLICT");
  const shown = await preview();
  expect((await commit(shown)).error).toMatchObject({ code: "CLAIMED", details: { taskId: "T1" } });
  await act(baton, "free_claim", { taskId: "T1", holder: "builder-1" });
  expect(filesIn(baton, (await commit(shown)).commit)).toEqual(["new.txt", "old.txt"]);
  expect((await preview()).fileCount).toBe(0);

  const [checkpoint] = (await view(baton, "changes?path=CHECKPOINTS.md")).json.changes;
  await act(baton, "undo", { changeId: checkpoint.changeId });
  await commit(await preview());
  expect(git(baton, "status", "--porcelain")).toBe(" M hand.txt\n?? half.txt");
});

test("what the owner is told names no tool to call", async () => {
  const { baton, first, second } = await startTeam({ files: { "a.txt": "old\n" }, tasks: [{ title: "Apart" }] });
  const { changeId } = await second.ok("write_file", { path: "a.txt", content: "new\n" });
  git(baton, "checkout", "a.txt");
  expect((await act(baton, "undo", { changeId })).json.notes).toEqual([
    "Something outside Baton has replaced its work in a.txt.",
  ]);

  await first.ok("claim_task", { isolated: true });
  await first.ok("write_file", { path: "b.txt", content: "new\n" });
  expect((await act(baton, "preview_undo_by", { by: "builder-1" })).json.error.message).toMatch(/landing, drop T1\.$/);
  baton.write({ "PLAN_LOG.md": baton.read("PLAN_LOG.md").replace("[ ]", "[x]") });
  expect((await view(baton, "board")).json.problems.items[0].message).toMatch(/has not landed\. [^_]+$/);
});

test("taking back passes the agent's claim, and keeps to its preview when another's work comes to clash", async () => {
  const baton = await startBaton();
  const [dan, eve] = [await baton.connect({ name: "dan", agent: "dan-1" }), await baton.connect({ name: "eve" })];
  await eve.ok("update_plan", { tasks: [{ title: "Edit", files: ["a.txt"] }] });
  await dan.ok("claim_task");
  await dan.ok("edit_files", { edits: [write("a.txt"), write("b.txt")] });
  const preview = async () => (await act(baton, "preview_undo_by", { by: "dan" })).json;
  const takeBack = async ({ digest }) => (await act(baton, "undo_by", { by: "dan", expected: digest })).json;
  const first = await preview();
  await eve.ok("write_file", { path: "b.txt", content: "eve's\n" });

  expect((await takeBack(first)).error.code).toBe("CONFLICT");
  const second = await preview();
  expect(second.notes).toContain("Left as they are, since later work clashes: b.txt.");
  await eve.ok("write_file", { path: "unrelated.txt", content: "eve's\n" });
  expect(await takeBack(second)).toMatchObject({ files: second.files.items, warnings: [] });
  expect([baton.tree()["a.txt"], baton.read("b.txt")]).toEqual([undefined, "eve's\n"]);
});

test("a claim in the way is freed only from the holder that was named", async () => {
  const baton = await startBaton();
  const builder = await baton.connect({ role: "builder", agent: "second" });
  await builder.ok("update_plan", { tasks: [{ title: "Edit" }] });
  await builder.ok("claim_task");
  const free = async (holder: string) => (await act(baton, "free_claim", { taskId: "T1", holder })).json;

  expect((await free("first")).error).toMatchObject({ code: "CLAIMED", details: { holder: "second" } });
  await free("second");
  expect((await builder.ok("resume")).tasks[0].claimedBy).toBeNull();
});
