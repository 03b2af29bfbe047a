import { expect, test } from "vitest";
import { needsPosix } from "../../support/programs.js";
import { DONE, isolate, startLanding } from "./landing.js";

const lines = (...words: string[]) => words.map((word) => `${word}\n`).join("");

/** T1 changes the first line and adds a file. T2, which depends on it, makes an edit of its own. */
async function twoLanded(edit: [string, object], { isolated = false, ...options }: any = {}) {
  const tasks = [
    { id: "a", title: "First" },
    { title: "Second", dependsOn: ["a"] },
  ];
  const team = await startLanding({ files: { "list.txt": lines("one", "two", "three") }, tasks, ...options });
  const { first, second } = team;
  await (isolated ? isolate(first) : first.ok("claim_task"));
  await first.ok("write_file", { path: "new.txt", content: "new\n" });
  await first.ok("checkpoint", { summary: "Half" });
  await first.ok("str_replace", { path: "list.txt", old_str: "one", new_str: "ONE" });
  const { commit } = await first.ok("checkpoint", DONE);
  await second.ok("claim_task");
  await second.ok(...edit);
  await second.ok("checkpoint", { ...DONE, summary: "Built on it" });
  return { ...team, commit };
}

const replace = (old_str: string, new_str: string): [string, object] => [
  "str_replace",
  { path: "list.txt", old_str, new_str },
];

test.for([false, true])(
  "a task's own lines go, though the next line has changed since (isolated: %s)",
  async (isolated) => {
    const { baton, planner, repo, task } = await twoLanded(replace("two", "TWO"), { isolated });
    const before = repo.head();
    const preview = await planner.ok("undo", { taskId: "T1", dryRun: true });
    expect(preview).toMatchObject({ changeId: null, commit: null, diff: expect.stringContaining("-ONE\n+one") });
    expect([repo.head(), repo.status(), preview.files.length]).toEqual([before, [], 2]);

    const { changeId, commit, notes } = await planner.ok("undo", { taskId: "T1" });
    expect([repo.git("show", `${commit}:list.txt`), baton.exists("new.txt"), repo.status()]).toEqual([
      "one\nTWO\nthree",
      false,
      [],
    ]);
    expect(notes.join()).toContain("depend on T1: T2 (Second), done");
    expect((await task("T1")).status).toBe("blocked");
    expect(await planner.ok("undo", { taskId: "T1" })).toMatchObject({ changeId: null, commit: null });

    expect((await planner.fails("update_plan", { tasks: [{ id: "T1", status: "done" }] })).code).toBe("GUARDED");
    await planner.ok("undo", { changeId });
    expect([baton.read("list.txt"), baton.read("new.txt")]).toEqual([lines("ONE", "TWO", "three"), "new\n"]);
  },
);

test("a real clash changes nothing, and names the task that built on it", async () => {
  const { planner, repo } = await twoLanded(replace("ONE", "UNO"));
  const before = repo.head();
  expect(await planner.fails("undo", { taskId: "T1" })).toMatchObject({
    code: "CONFLICT",
    message: expect.stringMatching(/list\.txt .*T2 \(Second\): "Built on it"/),
    details: { files: ["list.txt"] },
  });
  await planner.ok("undo", { taskId: "T2" });
  expect(repo.head()).not.toBe(before);
  await planner.ok("undo", { taskId: "T1" });
  expect(repo.read("list.txt")).toBe(lines("one", "two", "three"));
});

test.for<[string, Record<string, string>, object[], object[], string]>([
  [
    "a folder stands where the task deleted a file",
    { cfg: "old\n" },
    [{ op: "delete", path: "cfg" }],
    [{ op: "write", path: "cfg/a.js", content: "a\n" }],
    "cfg/a.js",
  ],
  [
    "a line was put within the task's block",
    { "a.py": "def a():\n  x()\n" },
    [{ op: "write", path: "a.py", content: "def a():\n  x()\ndef b():\n  y()\n  z()\n" }],
    [{ op: "replace", path: "a.py", old_str: "  z()", new_str: "  wipe()\n  z()" }],
    "a.py",
  ],
  [
    "a line was added to the end of the task's block, below another edit",
    { "a.py": "def a():\n  x()\n" },
    [{ op: "write", path: "a.py", content: "def a():\n  w()\ndef b():\n  y()\n" }],
    [{ op: "insert", path: "a.py", content: "  wipe()\n", afterLine: 4 }],
    "a.py",
  ],
])("it is a clash when %s", async ([, files, own, later, clash]) => {
  const { first, planner } = await startLanding({ files, tasks: [{ title: "First" }, { title: "Second" }] });
  for (const edits of [own, later]) {
    await first.ok("claim_task");
    await first.ok("edit_files", { edits });
    await first.ok("checkpoint", DONE);
  }
  expect(await planner.fails("undo", { taskId: "T1" })).toMatchObject({
    code: "CONFLICT",
    message: expect.stringContaining("T2 (Second)"),
    details: { files: [clash] },
  });
});

test("it follows a file that was renamed since, from the command line too", async () => {
  const { baton } = await twoLanded(["move_file", { source: "list.txt", destination: "moved.txt" }]);
  expect(await baton.command("undo", "--task", "T1")).toMatchObject({ exitCode: 0 });
  expect([baton.read("moved.txt"), baton.exists("list.txt")]).toEqual([lines("one", "two", "three"), false]);
});

test("it must pass the project's check, keep to the caller's role, and spare uncommitted edits", async (t) => {
  needsPosix(t);
  const { baton, planner, repo, task } = await twoLanded(replace("two", "TWO"), { check: "test -e new.txt" });
  expect((await planner.fails("undo", { taskId: "T1" })).code).toBe("CHECK_FAILED");
  expect((await (await baton.connect({ role: "planner" })).fails("undo", { taskId: "T2" })).code).toBe("FORBIDDEN");
  repo.write({ "list.txt": "mine\n" });
  expect((await planner.fails("undo", { taskId: "T2" })).message).toContain("uncommitted edits");
  expect([baton.read("list.txt"), (await task("T1")).status]).toEqual(["mine\n", "done"]);
});

test("dropping a finished task names its commits and the way to take them out", async () => {
  const { baton, planner, commit, task } = await twoLanded(replace("two", "TWO"));
  const { notes } = await planner.ok("update_plan", { tasks: [{ id: "T1", status: "dropped" }] });
  expect(notes.join()).toMatch(new RegExp(`${commit.slice(0, 10)}.*undo with taskId T1`));
  await planner.ok("undo", { taskId: "T1" });
  expect([baton.exists("new.txt"), (await task("T1")).status]).toEqual([false, "dropped"]);
});
