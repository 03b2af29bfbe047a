import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { LIMITS } from "../../src/base/limits.js";
import { findCycle } from "../../src/project/cycles.js";
import { readTaskList } from "../../src/project/record/task-list.js";

const read = (...lines: string[]) => readTaskList(lines.join("\n"));

/** Each task as `title (status) < dependencies`, without what is empty or `todo`. */
async function outline(...lines: string[]): Promise<string[]> {
  const tasks = await read(...lines);
  return tasks.map(({ title, status, dependsOn }) => {
    const waits = dependsOn.map((position) => tasks[position]!.title).join(", ");
    return title + (status === "todo" ? "" : ` (${status})`) + (waits && ` < ${waits}`);
  });
}

const PHASES = [
  "---",
  "description: The shop",
  "---",
  "## Phase 1: Setup",
  "- [x] T001 Folders",
  "- [ ] T002 [P] Linter",
  "- [ ] T003 [P] Database",
  "## Phase 2: Cart",
  "- [ ] T004 [P] [US1] Cart",
  "  - File: `cart.ts`",
  "- [ ] T005 [P] [US1] Prices",
  "- [ ] T006 [P] [US1] Taxes",
  "- [ ] T007 [US1] Checkout (depends on T001, T004)",
  "## Dependencies",
  "- T005 blocks T006. T004 does not depend on T005",
  "## Validation Checklist",
  "- [ ] Every task names a file",
];

describe("a task list from another tool", () => {
  it("runs phases in order, and marked neighbours side by side", async () => {
    expect(await outline(...PHASES)).toEqual([
      "Folders (done)",
      "Linter",
      "Database",
      "Cart < Linter, Database",
      "Prices < Linter, Database",
      "Taxes < Linter, Database, Prices",
      "Checkout < Folders, Cart, Prices, Taxes",
    ]);
    const tasks = await read(...PHASES);
    expect(tasks[3]).toMatchObject({
      details: "Listed as T004 [P] [US1] under Phase 2: Cart\n\n- File: `cart.ts`",
    });
    expect(tasks[6]!.details).toContain("(depends on T001, T004)");
    expect(tasks.flatMap(({ notes }) => notes)).toEqual([expect.stringMatching(/1 checklist item.*Every task/)]);
  });

  it("reads the same with CRLF and a BOM", async () => {
    expect(await readTaskList(`\ufeff${PHASES.join("\r\n")}`)).toEqual(await read(...PHASES));
  });

  it.each([
    ["- [ ] **T001** [P] **Add the cart**", "Add the cart"],
    ["- [ ] [P] [T001] Add the cart", "Add the cart"],
    ["- [ ] TASK-001: Add the cart [P]", "Add the cart"],
    ["- [ ] **Task 1 — Add the cart** (AC: 2)", "Add the cart (AC: 2)"],
    ["- [ ] T001a Add\n  the cart\n  **File**: cart.ts", "Add the cart"],
    ["- [ ] Task A — Add the cart", "Add the cart"],
    ["1. [ ] _Add the cart_", "Add the cart"],
    ["### Task 1.2: Add the cart", "Add the cart"],
    ["- [ ] T001 [Stripe](https://example.com) keys", "[Stripe](https://example.com) keys"],
    ["- [ ] __init__ takes **kwargs in src/**/*.py", "__init__ takes **kwargs in src/**/*.py"],
    ["- [ ] 2.0 release", "2.0 release"],
    ["- [ ] 404 page", "404 page"],
  ])("gives %j a clean title", async (line, title) => {
    expect(await outline(line)).toEqual([title]);
  });

  it.each<[string, string[], string[]]>([
    [
      "an unordered list has no edges",
      ["- Shop", "  - [ ] A", "    - [ ] step", "* [X] B", "- [-] C", "- [ ] ~~D~~", "- [ ] E", "- [x](link)", "- [ ]"],
      ["A", "B (done)", "C (dropped)", "D (dropped)", "E"],
    ],
    ["a TODO file needs no checkboxes", ["# TODOs", "- A", "  - a", "# Later", "- B"], ["A", "B"]],
    ["other files do", ["# Todo app", "- A"], []],
    ["a number may be escaped", ["* [ ] 1\\. **A:**", "* [ ] 2\\. B"], ["A", "B < A"]],
    ["an ordered list runs in sequence", ["1. [ ] A", "2. [ ] B"], ["A", "B < A"]],
    [
      "numbered steps belong to their parent, indented or not",
      ["- [-] 1. A", "  - [x] 1.1 a", "- [ ] 2.0 B", "- [ ] 2.1 b", "- [ ]* 2.2 b", "- [ ]* 3. C"],
      ["A", "B < A", "C < B"],
    ],
    ["numbers without a parent are tasks", ["## 1. One", "- [ ] 1.1 A", "## 2. Two", "- [ ] 2.1 B"], ["A", "B < A"]],
    [
      "a heading's checkboxes are steps",
      ["### Task 1: A", "- [x] **Step 1: a**", "### Task 2: B", "- [x] a", "#### More", "- [ ] b", "### Task 3: C"],
      ["A (done)", "B", "C < B"],
    ],
    [
      "an overview adds no task",
      ["- [x] Task 1: a", "- [ ] Task 2: b", "## Task 1: A", "## Task 2: B"],
      ["A (done)", "B"],
    ],
    ["a parent of named tasks is a group", ["- [ ] Setup", "  - [ ] T1 A", "  - [ ] T2 B"], ["A", "B < A"]],
    [
      "a story's tasks run in sequence, without its criteria",
      ["## Acceptance Criteria", "- [ ] Fast", "## Tasks / Subtasks", "- [ ] A", "  - [ ] a", "- [ ] B"],
      ["A", "B < A"],
    ],
    ["criteria alone are the tasks", ["## Acceptance Criteria", "- [ ] A"], ["A"]],
    ["a closed task does not break the order", ["- [ ] T1 A", "- [x] T2 B", "- [ ] T3 C"], ["A", "B (done)", "C < A"]],
    ["a dependency may lie below", ["- [ ] T1 A (depends on T3)", "- [ ] T2 B", "- [ ] T3 C"], ["A < C", "B < A", "C"]],
    [
      "stated dependencies replace the sequence",
      [
        "## Task 1: A",
        "Depends on: none",
        "## Task 2: B",
        "**Dependencies**: None",
        "## Task 3: C",
        "Blocked by:",
        "- 1",
      ],
      ["A", "B", "C < A"],
    ],
    [
      "a range names each task in it, and a requirement none",
      [
        "- [ ] T1 [P] A",
        "- [ ] T2 [P] B",
        "  - _Requirements: 1_",
        "- [ ] T3 [P] C",
        "- [ ] T4 [P] D (depends on T1–T3)",
      ],
      ["A", "B", "C", "D < A, B, C"],
    ],
    [
      "fences, comments and quotes hold no task",
      ["```", "- [ ] A", "## Task 1: B", "```", "<!--", "- [ ] C", "-->", "> - [ ] D", "", "- E", "  > - [ ] F"],
      [],
    ],
    ["other JSON holds no task", ['{"tasks": [null, 3, {"label": "build"}]}'], []],
  ])("%s", async (_, lines, expected) => {
    expect(await outline(...lines)).toEqual(expected);
  });

  it("keeps all of a task in its details", async () => {
    const long = "🛒".repeat(LIMITS.handoffTitleCharacters);
    const below = ["- [ ] 1.1 Test", "", "```sh", "npm test", "```"];
    const [task] = await read(`- [ ] 1. ${long}`, ...below);
    expect(task!.title).toBe(`${"🛒".repeat(LIMITS.handoffTitleCharacters / 2 - 1)}…`);
    expect(task!.details).toBe(["Listed as 1", "", long, "", ...below].join("\n"));
  });

  it.each([
    [["- [ ] T1 A (depends on T9)"], '"T9" could not be matched'],
    [["- [ ] T1 A", "- [ ] T2 B", "  - Depends on: Phase 1"], '"Phase 1" could not be matched'],
    [["- [ ] T1 A (depends on T2)", "- [ ] T2 B (depends on T1)"], "closes a cycle"],
    [["- [x] A", "  - [ ] a", "  - [ ]* b"], "1 open step"],
    [["- [-] A"], "read as dropped"],
  ])("warns about %j", async (lines, warning) => {
    expect((await read(...lines)).flatMap(({ notes }) => notes)).toEqual([expect.stringContaining(warning)]);
  });

  it("reads Task Master's file, plain or with tags", async () => {
    const subtasks = [{ id: 1, title: "Step", details: "Slowly", status: "done" }];
    const tasks = [
      { id: 1, title: "A", status: "pending", dependencies: ["3.1"] },
      { id: 2, title: "B", status: "cancelled" },
      { id: 3, title: "C", status: "done", description: "Why", details: "How", testStrategy: "Run it", subtasks },
    ];
    expect(await outline(JSON.stringify({ tasks }))).toEqual(["A < C", "B (dropped)", "C (done)"]);
    const tagged = await read(JSON.stringify({ master: { tasks }, next: { tasks } }));
    expect(tagged.map(({ dependsOn }) => dependsOn)).toEqual([[2], [], [], [5], [], []]);
    expect(tagged[5]!.details).toBe("Listed as 3 under next\n\nWhy\n\nHow\n\nTest: Run it\n\n- [x] 1. Step\n  Slowly");
  });

  it("keeps any plan's phases in order, with few edges and no cycle", async () => {
    const [size, perPhase] = [120, 40];
    const job = fc.record({
      serial: fc.nat(30).map((roll) => roll === 15),
      stated: fc.option(fc.nat(size), { freq: 2 }),
    });
    const property = fc.asyncProperty(fc.array(job, { minLength: size, maxLength: size }), async (jobs) => {
      const phaseStart = (index: number) => index - (index % perPhase);
      const lines = jobs.map(({ serial, stated }, index) => {
        const heading = index === phaseStart(index) ? `## Phase ${index / perPhase}\n` : "";
        const remark = stated === null ? "" : ` (depends on T${stated % (phaseStart(index) + perPhase)})`;
        return `${heading}- [ ] T${index} ${serial ? "" : "[P] "}Job ${index}${remark}`;
      });
      const tasks = await read(...lines);
      expect(tasks.map(({ title }) => title)).toEqual(jobs.map((_, index) => `Job ${index}`));
      expect(tasks.flatMap(({ dependsOn }) => dependsOn).length).toBeLessThan(size * 10);
      expect(findCycle(Object.keys(tasks), (id) => tasks[Number(id)]!.dependsOn.map(String))).toBeUndefined();
      for (const [position, task] of tasks.entries()) {
        const awaited = new Set(task.dependsOn);
        for (const other of awaited) for (const next of tasks[other]!.dependsOn) awaited.add(next);
        expect([...awaited].filter((other) => other < phaseStart(position))).toHaveLength(phaseStart(position));
      }
    });
    await fc.assert(property, { seed: 5, numRuns: 15 });
  });
});
