import { expect, test } from "vitest";
import { commitAll, git, idsOf, startTeam } from "./team.js";

const undated = (text: string) => text.replaceAll(/\d{4}-[\d-]+T[\d:]+Z/g, "TIME");

test("a plan is written for a person to read", async () => {
  const { baton, planner } = await startTeam();
  const reply = await planner.ok("update_plan", {
    goal: "Parse dates",
    blueprint: "One module.\n\n### Errors\n\nThrow early.",
    handoffTo: "builder",
    directives: "Keep it small.",
    tasks: [
      { id: "b", title: "Document it", dependsOn: ["a"], priority: 4, note: "Short." },
      {
        id: "a",
        title: "Parse (ISO only)",
        details: "No zones.\n\n- [ ] leap years",
        assignee: "Builder",
        files: ["./src\\date.js", "test/**"],
        check: "npm test",
      },
    ],
  });
  expect(reply).toMatchObject({
    ids: { b: "T1", a: "T2" },
    ready: ["T2"],
    tasks: [{ id: "T1", dependsOn: ["T2"] }, { id: "T2" }],
  });
  expect(undated(baton.read("PLAN_LOG.md"))).toBe(`# Plan Log

## Objectives

<!-- baton: format 1, next task 3, marks by commit -->

- [ ] Task 1: Document it
  - **Priority**: 4
  - **Depends on**: T2
  - **Note** (planner, TIME): Short.
- [ ] Task 2: Parse (ISO only) (Assigned to Builder)
  > No zones.
  >
  > - [ ] leap years
  - **Files**: \`src/date.js\`, \`test/**\`
  - **Check**: \`npm test\`

## Architecture Blueprint

One module.

### Errors

Throw early.
`);
  expect(undated(baton.read("PROJECT_STATE.md"))).toBe(`# Project State

## Goal

Parse dates

## Status

- **Current Phase**: Planning
- **Active Task**: None. Next is T2 (Parse (ISO only))
- **Last Updated By**: planner
- **Timestamp**: TIME

## Handoff Directives

### For builder (from planner, TIME)

Keep it small.
`);
  expect(baton.exists("CHECKPOINTS.md")).toBe(false);
});

test("omitted fields stay, lists replace, and empty values clear", async () => {
  const { planner, task } = await startTeam({
    tasks: [
      { id: "a", title: "A" },
      { title: "B", details: "d", assignee: "x", files: ["a"], dependsOn: ["a"], check: "c", priority: 1 },
    ],
  });
  await planner.ok("update_plan", {
    tasks: [{ id: "t2", assignee: "", files: ["b"], dependsOn: [], check: "", note: "Why" }],
  });
  expect(await task("2")).toMatchObject({
    title: "B",
    details: "d",
    priority: 1,
    assignee: null,
    files: ["b"],
    dependsOn: [],
    check: null,
    notes: [{ text: "Changed the check from `c`." }, { author: "planner", text: "Why" }],
  });
});

test("a check is changed neither by the task's holder nor in the call that finishes it", async () => {
  const { planner, first, task } = await startTeam({ tasks: [{ title: "A", check: "npm test" }] });
  const edit = (fields: object) => ({ tasks: [{ id: "T1", ...fields }] });
  expect((await planner.fails("update_plan", edit({ check: "", status: "done" }))).code).toBe("FORBIDDEN");
  await first.ok("claim_task");
  for (const check of ["true", ""]) expect((await first.fails("update_plan", edit({ check }))).code).toBe("FORBIDDEN");
  await first.ok("update_plan", edit({ check: "npm test", note: "The script is called unit." }));
  await planner.ok("update_plan", edit({ check: "npm run unit" }));
  expect(await task("T1")).toMatchObject({ check: "npm run unit", claimedBy: "builder-1" });
});

test("other words for a dependency count, and a task that is struck out keeps its id", async () => {
  const plan = [
    "## Objectives",
    "- [x] ~~Task 1: A~~",
    "- [ ] ~~Task 2: B~~",
    "- [ ] Task 3: C\n  - Blocked by: T2\n  - Dependencies: Task 1\n  - Dependencies: lodash",
  ];
  const { planner, task } = await startTeam({ files: { "PLAN_LOG.md": plan.join("\n") } });
  expect(await task("T3")).toMatchObject({
    dependsOn: ["T2", "T1"],
    waitingOn: ["T2"],
    details: "- Dependencies: lodash",
  });
  expect((await planner.ok("resume")).problems).toEqual([expect.stringMatching(/line 3: .*struck out/)]);
});

test("a refused call writes nothing", async () => {
  const { baton, planner } = await startTeam({
    tasks: [
      { id: "a", title: "A" },
      { title: "B", dependsOn: ["a"] },
    ],
  });
  const before = baton.tree();
  const refusals: [object, string, string][] = [
    [{ id: "T1", dependsOn: ["T2"] }, "INVALID_ARGUMENT", "T1 → T2 → T1"],
    [{ id: "me", title: "C", dependsOn: ["me"] }, "INVALID_ARGUMENT", "me → me"],
    [{ title: "C", dependsOn: ["T9"] }, "NOT_FOUND", "T9"],
    [{ id: "T9", title: "C" }, "NOT_FOUND", "T9"],
    [{ details: "no title" }, "INVALID_ARGUMENT", "needs a title"],
    [{ title: "C", files: ["../x"] }, "OUTSIDE_WORKSPACE", ""],
    [{ title: "C", files: [""] }, "INVALID_ARGUMENT", "empty"],
    [{ title: "C", check: "a\nb" }, "INVALID_ARGUMENT", "one line"],
    [{ title: "C", assignee: "x) (y" }, "INVALID_ARGUMENT", "assignee"],
  ];
  for (const [edit, code, words] of refusals) {
    const error = await planner.fails("update_plan", { goal: "G", tasks: [{ title: "Fine" }, edit] });
    expect(error).toMatchObject({ code, message: expect.stringContaining(words) });
  }
  expect(baton.tree()).toEqual(before);
});

test("an id is never reused, whichever of the file and the store remembers it", async () => {
  const { baton, planner } = await startTeam({ tasks: [{ title: "A" }, { title: "B" }] });
  const withoutB = baton.read("PLAN_LOG.md").replace(/.*Task 2.*\n/, "");
  baton.write({ "PLAN_LOG.md": "## Objectives\n- [ ] Task 1: A\n" });
  expect(idsOf((await planner.ok("update_plan", { tasks: [{ title: "C" }] })).tasks)).toEqual(["T3"]);
  const elsewhere = await startTeam({ files: { "PLAN_LOG.md": withoutB } });
  expect(idsOf((await elsewhere.planner.ok("update_plan", { tasks: [{ title: "C" }] })).tasks)).toEqual(["T3"]);
});

test("a task without an id gets the one that it was shown with, and a ticked box frees the next", async () => {
  const { baton, first, task } = await startTeam({
    files: { "PLAN_LOG.md": "## Objectives\n+ [ ] Guide\n+ [ ] T4 - Ship\n  + Depends on: T5\n  + Check: `true`\n" },
  });
  expect((await first.ok("claim_task")).task).toMatchObject({ id: "T5", title: "Guide" });
  expect(baton.read("PLAN_LOG.md")).toContain("+ [ ] Task 5: Guide\n+ [ ] T4 - Ship\n");
  baton.write({ "PLAN_LOG.md": baton.read("PLAN_LOG.md").replace("[ ] Task 5", "[x] Task 5") });
  expect(await task("T5")).toMatchObject({ status: "done", claimedBy: null });
  expect(await task("T4")).toMatchObject({ ready: true });
  baton.write({ "PLAN_LOG.md": baton.read("PLAN_LOG.md").replace("[ ] T4", "[x] T4") });
  expect(await task("T4")).toMatchObject({ status: "done", verified: false });
});

test.each([
  ["CRLF and a BOM", (text: string) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
  ["UTF-16", (text: string) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("a file saved with %s stays so", async (_, save) => {
  const text = "## Objectives\n<!-- baton: format 1, next task 2 -->\n* [ ] T1 - Café\n\nThe end";
  const { baton, planner } = await startTeam({ files: { "PLAN_LOG.md": save(text) } });
  await planner.ok("update_plan", { tasks: [{ id: "T1", status: "done" }] });
  expect(baton.bytes("PLAN_LOG.md")).toEqual(
    save(text.replace("[ ] T1 - Café", "[x] T1 - Café (Completed by planner)")),
  );
});

test("a file in a legacy encoding takes any text once only ASCII is left in it", async () => {
  const files = { "PLAN_LOG.md": Buffer.from("## Objectives\n- [ ] T1: Café\n", "latin1") };
  const { baton, planner } = await startTeam({ files, env: { DEFAULT_ENCODING: "windows-1252" } });
  for (const title of ["Plain", "日本"]) await planner.ok("update_plan", { tasks: [{ id: "T1", title }] });
  expect(baton.read("PLAN_LOG.md")).toContain("日本");
});

test("a file that needs mending is read but not written, until the file tools mend it", async () => {
  const { planner, first } = await startTeam({ files: { "PLAN_LOG.md": "## Objectives\n- [ ] T1: A\n- [ ] T1: B\n" } });
  expect(await planner.ok("resume")).toMatchObject({
    tasks: [{ title: "A" }],
    problems: [expect.stringContaining("PLAN_LOG.md line 3")],
  });
  expect(await planner.fails("update_plan", { tasks: [{ title: "C" }] })).toMatchObject({
    code: "CONFLICT",
    message: expect.stringContaining("line 3"),
  });
  expect(await first.fails("checkpoint", { summary: "s", taskId: "T1" })).toMatchObject({ code: "CONFLICT" });
  await planner.ok("record_decision", { title: "t", context: "c", decision: "d" });
  await planner.ok("str_replace", { path: "PLAN_LOG.md", old_str: "T1: B", new_str: "B" });
  expect(idsOf((await planner.ok("update_plan", { tasks: [{ title: "C" }] })).tasks)).toEqual(["T3"]);
});

test("what would be swallowed by odd Markdown, or overwrite a binary file, is refused", async () => {
  const files = {
    "PLAN_LOG.md": "## Objectives\n- [ ] T1: A\n  ```\n  open\n",
    "DECISIONS.md": Buffer.from([0, 1, 2, 0, 0, 0, 255]),
  };
  const { baton, planner } = await startTeam({ files });
  expect((await planner.fails("update_plan", { tasks: [{ id: "T1", status: "blocked" }] })).message).toContain(
    "from line 2",
  );
  expect((await planner.fails("record_decision", { title: "t", context: "c", decision: "d" })).message).toContain(
    "binary",
  );
  expect(baton.tree()).toEqual(files);
});

test("an unrelated document is kept, and an empty file is new", async () => {
  const mine = "# Flight plan log\n\n- [ ] buy fuel";
  const { baton, planner } = await startTeam({ files: { "PLAN_LOG.md": mine, "PROJECT_STATE.md": "" } });
  await planner.ok("update_plan", { goal: "G", tasks: [{ title: "A" }] });
  expect(baton.read("PLAN_LOG.md")).toBe(
    `${mine}\n\n## Objectives\n\n<!-- baton: format 1, next task 2 -->\n\n- [ ] Task 1: A\n`,
  );
  expect(await planner.ok("resume")).toMatchObject({ goal: "G", counts: { total: 1 } });
});

test("calls at once are all applied, and a repeated request only once", async () => {
  const { planner, first, task } = await startTeam({ tasks: [{ title: "A" }] });
  const added = { tasks: [{ title: "Once" }], requestId: "r" };
  const [, , one, two] = await Promise.all([
    planner.ok("update_plan", { tasks: [{ id: "T1", title: "New" }] }),
    first.ok("update_plan", { tasks: [{ id: "T1", assignee: "Builder" }] }),
    planner.ok("update_plan", added),
    planner.ok("update_plan", added),
  ]);
  expect(await task("T1")).toMatchObject({ title: "New", assignee: "Builder" });
  expect(two.tasks).toEqual(one.tasks);
  expect((await planner.ok("resume")).counts.total).toBe(2);
});

test("the tools follow the files, through write_file and a switch of branch", async () => {
  const { baton, planner } = await startTeam({ tasks: [{ title: "On main" }] });
  await planner.ok("update_plan", { goal: "Old" });
  await planner.ok("write_file", { path: "PROJECT_STATE.md", content: "# Project State: New\n" });
  commitAll(baton);
  git(baton, "switch", "-qc", "other");
  commitAll(baton.write({ "PLAN_LOG.md": "## Objectives\n- [ ] T1: On other\n" }));
  expect(await planner.ok("resume")).toMatchObject({ goal: "New", branch: "other", tasks: [{ title: "On other" }] });
  git(baton, "switch", "-q", "main");
  expect((await planner.ok("resume")).tasks).toMatchObject([{ title: "On main" }]);
});

test("a directive replaces only the one for its address", async () => {
  const { planner, first } = await startTeam({ files: { "PROJECT_STATE.md": "## Handoff Directives\n- By hand.\n" } });
  const shown = async () => (await first.ok("resume")).directives.map(({ text }: any) => text).toSorted();
  for (const [handoffTo, directives] of [
    ["Builder", "Old"],
    ["tester", "Test"],
    [undefined, "All"],
    ["builder", "New"],
  ]) {
    await planner.ok("update_plan", { handoffTo, directives });
  }
  expect(await shown()).toEqual(["- By hand.", "All", "New"]);
  await planner.ok("update_plan", { handoffTo: "builder", directives: "" });
  expect(await shown()).toEqual(["- By hand.", "All"]);
});

test("a decision supersedes another, once", async () => {
  const { baton, planner } = await startTeam();
  const record = (title: string, more = {}) => ({ title, context: "c", decision: "d", ...more });
  expect((await planner.ok("record_decision", record("Tabs"))).id).toBe("ADR-001");
  const second = record("Spaces", { supersedes: "adr-1", requestId: "r" });
  expect([await planner.ok("record_decision", second), await planner.ok("record_decision", second)]).toMatchObject([
    { id: "ADR-002" },
    { id: "ADR-002" },
  ]);
  expect(baton.read("DECISIONS.md")).toContain("### ADR-001: Tabs\n\n- **Superseded by**: ADR-002\n- **Context**: c\n");
  expect(idsOf((await planner.ok("resume")).decisions)).toEqual(["ADR-002"]);
  expect((await planner.fails("record_decision", record("X", { supersedes: "ADR-001" }))).code).toBe("CONFLICT");
  expect((await planner.fails("record_decision", record("X", { supersedes: "ADR-007" }))).code).toBe("NOT_FOUND");
});

test("a reply says what a change to the plan did not do", async () => {
  const tasks = [{ id: "a", title: "A" }, { title: "B" }, { title: "C", dependsOn: ["a"] }];
  const { planner, first } = await startTeam({ tasks });
  const notesOf = async (client: typeof first, edit: object) =>
    (await client.ok("update_plan", { tasks: [edit] })).notes;
  await first.ok("claim_task", { taskId: "T2" });
  await first.ok("write_file", { path: "b.js", content: "b" });

  expect(await notesOf(first, { id: "T2", status: "review" })).toEqual([expect.stringContaining("taskId T2")]);
  expect(await notesOf(first, { id: "T2", status: "done" })).toEqual([expect.stringMatching(/not committed: b\.js/)]);
  expect(await notesOf(planner, { id: "2", title: "B again" })).toEqual([expect.stringMatching(/^Added T4 for "2"/)]);
  const early = await first.ok("checkpoint", { summary: "s", taskId: "T3", status: "done", handoffTo: "tester" });
  expect(early.notes).toEqual([expect.stringMatching(/^T3 is done ahead.*T1/), expect.stringContaining("assignee")]);
  const { message } = await planner.fails("update_plan", { tasks: [{ title: "D", description: "d" }] });
  expect(message).toContain("tasks[0] takes: id, title, details");
});

test("a task that an open fence hides is not called missing", async () => {
  const { planner } = await startTeam({ files: { "PLAN_LOG.md": "## Objectives\n\n```\n- [ ] Task 1: Hidden\n" } });
  const error = await planner.fails("update_plan", { tasks: [{ id: "T1", status: "done" }] });
  expect(error).toMatchObject({ code: "CONFLICT", message: expect.stringContaining("line 3") });
});
