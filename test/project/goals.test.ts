import { expect, test } from "vitest";
import { act } from "../server/dashboard/owner.js";
import { filesIn, git, idsOf, startTeam } from "./team.js";

const SPEC = `# Tasks: Cart

## Phase 1: Setup

- [x] T001 Make the folders
- [ ] T002 [P] Add the cart

## Phase 2: Paying

- [ ] T003 Take payments
`;

test("the next goal starts clean from another tool's list, and the old one's tasks still work", async () => {
  const { baton, planner, first, task } = await startTeam({ files: { "specs/tasks.md": SPEC } });
  const tasks = [{ title: "Add the cart", details: "The old one" }, { title: "Left over" }];
  await planner.ok("update_plan", { goal: "Old goal", blueprint: "Old design", tasks, directives: "Old rule" });
  await planner.ok("record_decision", { title: "Cents", context: "Floats", decision: "Integers" });
  await act(baton, "update_plan", { directives: "Never push." });
  await first.ok("claim_task");
  await first.ok("ask", { question: "Old question?" });
  await planner.ok("update_plan", { answers: [{ id: "Q1", text: "Old answer" }] });
  await first.ok("write_file", { path: "a.js", content: "the work" });
  await first.ok("checkpoint", { summary: "Built", status: "done", phase: "Shipped" });

  const next = { newGoal: true, goal: "Sell", importFrom: "specs/tasks.md", tasks: [{ id: "T2", status: "dropped" }] };
  const { notes, ids } = await planner.ok("update_plan", next);
  expect(notes.join(" ")).toMatch(/2 closed tasks.*A person's directives stay.*Imported 3 tasks/);
  expect(ids).toEqual({});
  const resumed = await planner.ok("resume");
  expect(resumed).toMatchObject({ goal: "Sell", phase: "Planning", blueprint: "", questions: [], problems: [] });
  expect(resumed).toMatchObject({ decisions: [{ id: "ADR-001" }], directives: [{ text: "Never push." }] });
  expect(resumed.tasks.map(({ id, title, status, dependsOn }) => [id, title, status, ...dependsOn]).sort()).toEqual([
    ["T3", "Make the folders", "done"],
    ["T4", "Add the cart", "todo"],
    ["T5", "Take payments", "todo", "T4"],
  ]);
  expect(baton.read("PLAN_LOG.archive.md")).toMatch(
    /Old goal.*The old one.*Left over.*Old design.*Old rule.*Old answer/s,
  );
  expect((await planner.ok("update_plan", { importFrom: "specs/tasks.md" })).changeId).toBeNull();

  expect((await planner.ok("update_plan", { tasks: [{ title: "Later", dependsOn: ["T1"] }] })).ready).toEqual(["T6"]);
  expect(await task("T1")).toMatchObject({ status: "done", questions: [{ answer: "Old answer" }] });
  expect((await planner.call("git_diff", { taskId: "T1" })).text).toContain("+the work");
  const { commit } = await planner.ok("checkpoint", { summary: "Planned" });
  expect(filesIn(baton, commit)).toContain("PLAN_LOG.archive.md");
  expect(git(baton, "status", "--porcelain").trim()).toBe("");

  await planner.ok("undo", { taskId: "T1" });
  expect(baton.exists("a.js")).toBe(false);
  expect(baton.read("PLAN_LOG.md")).toMatch(
    /\[ \] Task 1: Add the cart\n {2}> The old one\n {2}- \*\*Status\*\*: blocked/,
  );
});

test("a clone that lacks the marker reuses no archived id, and a new goal can be undone", async () => {
  const plan = "## Objectives\r\n\r\nIntro.\r\n\r\n- Group\r\n  - [x] T7: Old\r\n  - [ ] Open\r\n- [x] Also old\r\n";
  const files = {
    "PLAN_LOG.md": plan,
    "PLAN_LOG.archive.md": "## Objectives\n\n- [x] T20: Older\n\n### Q4 for owner (from a)\n\nAnswer: b",
  };
  const { baton, planner, first } = await startTeam({ files });

  const { changeId, notes } = await planner.ok("update_plan", { newGoal: true, tasks: [{ title: "New" }] });
  expect(notes[1]).toContain("not finished: T21");
  expect(idsOf((await planner.ok("resume")).tasks)).toEqual(["T21", "T23"]);
  expect(baton.read("PLAN_LOG.md")).toContain(
    "Intro.\r\n\r\n- Group\r\n  - [ ] Task 21: Open\r\n- [ ] Task 23: New\r\n",
  );
  expect(baton.read("PLAN_LOG.archive.md")).toMatch(/\n- \[x\] T7: Old\n\n- \[x\] Task 22: Also old\n$/);
  await planner.ok("undo", { changeId });
  expect(baton.tree()).toMatchObject(files);
  expect((await first.ok("ask", { question: "Next?" })).id).toBe("Q5");
});

test("a new goal keeps references whatever the layout of the files", async () => {
  const plan = "# Objectives\n\n## Phase 1\n\n- [x] Task 1.1 (T1): Old\n";
  const files = { "PLAN_LOG.md": plan, "PROJECT_STATE.md": "# Project State: Old goal\n" };
  const { baton, planner, task } = await startTeam({ files });
  await planner.ok("update_plan", { newGoal: true });
  expect([(await task("T1")).title, (await planner.ok("resume")).goal]).toEqual(["Old", null]);

  baton.write({
    "PLAN_LOG.md": "## Objectives\n- [x] Task 1.1 (T2): A\n- [ ] Task 1.2 (T3): B\n  - Depends on: 1.1\n",
  });
  await planner.ok("update_plan", { newGoal: true });
  expect(await task("T3")).toMatchObject({ ready: true, dependsOn: ["T2"] });
});

test("checkboxes outside Objectives are counted, and importFrom takes them", async () => {
  const list = "\ufeff## Tasks\r\n\r\n- [ ] Same\r\n- [ ] Same\r\n- [ ] Ship\r\n  - Depends on: the audit\r\n";
  const files = {
    "PLAN_LOG.md": Buffer.from(list, "utf16le"),
    "other.md": "- [ ] Ship",
    "prose.md": "Words.",
    ".env": "- [ ] x",
  };
  const { baton, planner } = await startTeam({ files });
  expect((await planner.ok("resume")).next).toMatch(/has 3 checkboxes.*importFrom "PLAN_LOG.md"/);

  const imported = async (importFrom: string) => (await planner.ok("update_plan", { importFrom })).tasks;
  expect((await imported("PLAN_LOG.md")).map(({ status }) => status)).toEqual(["todo", "todo", "blocked"]);
  await planner.ok("update_plan", { tasks: [{ id: "T1", status: "done" }] });
  expect(await imported("PLAN_LOG.md")).toEqual([]);
  expect(await imported("other.md")).toMatchObject([{ id: "T4", title: "Ship" }]);

  const codeFor = async (importFrom: string, client = planner) =>
    (await client.fails("update_plan", { importFrom })).code;
  const codes = await Promise.all(["prose.md", "missing.md", "../outside.md", ".env"].map((path) => codeFor(path)));
  expect(codes).toEqual(["INVALID_ARGUMENT", "NOT_FOUND", "OUTSIDE_WORKSPACE", "PROTECTED_PATH"]);
  expect(await codeFor("other.md", await baton.connect({ role: "builder", paths: ["other.md"] }))).toBe("FORBIDDEN");
});

test("an outline number names its task, and a dependency that cannot be read holds one back", async () => {
  const plan = `## Objectives

- [ ] Task 1.1: Parse
- [ ] **Task 1.2**: Sum
  - Depends on: 1.1
- [ ] 1.3 Print
  - Depends on: the design
- [ ] Task 1.4: Ship
  - Depends on: 9.9
`;
  const { baton, planner, first, task } = await startTeam({ files: { "PLAN_LOG.md": plan } });
  const { counts, problems } = await planner.ok("resume");
  expect([counts.ready, problems.length]).toEqual([1, 2]);

  expect((await first.ok("claim_task", { taskId: "1.1" })).task).toMatchObject({ id: "T1", title: "Parse" });
  expect(baton.read("PLAN_LOG.md")).toMatch(
    /Task 1\.1 \(T1\): Parse\n.*\*\*Task 1\.2 \(T2\)\*\*: Sum\n.*: T1\n.*Task 3: 1\.3 Print/,
  );
  expect((await first.ok("checkpoint", { summary: "Parsed", taskId: "1.1", status: "done" })).ready).toEqual(["T2"]);
  await planner.ok("update_plan", {
    tasks: [
      { id: "1.3", dependsOn: ["1.2"] },
      { id: "T2", title: "Add up" },
    ],
  });
  expect([(await task("T3")).dependsOn, (await task("Task 1.2")).title]).toEqual([["T2"], "Add up"]);
});

test("a reply names what an empty value erased, and its advice brings that back", async () => {
  const { planner, task } = await startTeam({ tasks: [{ title: "One", details: "Keep me", files: ["a.js"] }] });
  await planner.ok("update_plan", { goal: "Sell" });

  const edit = { id: "T1", details: "", files: [], check: "", note: "Only this" };
  const { notes, changeId } = await planner.ok("update_plan", { goal: "", blueprint: "", tasks: [edit] });
  expect(notes).toEqual([
    expect.stringMatching(/^Erased: the goal \("Sell"\), details of T1 \("Keep me"\), files of T1 \("a.js"\)\. .*undo/),
  ]);
  await planner.ok("undo", { changeId });
  expect([(await planner.ok("resume")).goal, (await task("T1")).details]).toEqual(["Sell", "Keep me"]);
});
