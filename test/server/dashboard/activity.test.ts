import { beforeAll, describe, expect, test } from "vitest";
import { HOUR } from "../../../src/base/clock.js";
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
