import { describe, expect, test } from "vitest";
import { overlap } from "../../src/project/claims/overlap.js";
import { CHECKPOINTS } from "../../src/project/record/checkpoint-log.js";
import { DECISIONS } from "../../src/project/record/decision-log.js";
import { parseRecordFile } from "../../src/project/record/format.js";
import { PLAN_LOG } from "../../src/project/record/plan-log.js";
import { PROJECT_STATE } from "../../src/project/record/project-state.js";

async function plan(body: string, heading = "## Objectives") {
  const { content, problems } = await parseRecordFile(PLAN_LOG, `${heading}\n${body}\n`);
  return { ...content, problems, tasks: content.items.map(({ line, properties }) => ({ id: line.id, ...properties })) };
}

describe("a task", () => {
  test.each([
    ["- [x] Task 1: Survey the code (Completed by Architect)", { id: "T1", title: "Survey the code", status: "done" }],
    [
      "- [ ] Task 2: Parse dates (ISO only) (Assigned to Builder)",
      { title: "Parse dates (ISO only)", assignee: "Builder" },
    ],
    ["* [X] T3 - Ship", { id: "T3", title: "Ship", status: "done" }],
    ["1. [ ] task 4: Tidy", { id: "T4", title: "Tidy", status: "todo" }],
    ["+ [ ] Write the guide", { id: undefined, title: "Write the guide" }],
    ["- [] **Task 05:** Bold", { id: "T5", title: "Bold" }],
    ["- [ ] **Task 6: All bold**", { id: "T6", title: "All bold" }],
    ["- [ ] Task 2.1: A part", { id: undefined, title: "A part" }],
    ["- [ ] T7: Go (assigned to Agent 2 (Builder))  ", { title: "Go", assignee: "Agent 2 (Builder)" }],
    ["- [ ] T8: Go (Assigned to Ops) - see the notes", { title: "Go - see the notes", assignee: "Ops" }],
    ["- [x] T8: Go (Assigned to Ops) (Completed by b)", { title: "Go", assignee: "Ops", completedBy: "b" }],
    [
      "- [ ] Task 9: A (Assigned to B)\n  - Depends on: T1".replaceAll(" ", "\u00a0"),
      { id: "T9", assignee: "B", dependsOn: ["T1"] },
    ],
    ["- [ ] T1: A\n  - [ ] T2: nested\n  - [x] too", { id: "T1", details: "- [ ] T2: nested\n- [x] too" }],
    ["- [ ] T1: A\n\t- depends on: task 2 and #3\n\t- Priority: 1", { dependsOn: ["T2", "T3"], priority: 1 }],
    ["- [ ] T1: A\n  - Files: a.ts, src/*.{js,ts}", { files: ["a.ts", "src/*.{js,ts}"] }],
    ["- [ ] T1: A\n  - **Files:**\n    - `a b.ts` (new)\n    - c.ts", { files: ["a b.ts", "c.ts"], details: "" }],
    ["- [ ] T1: A\n  - Status: In Review", { status: "review" }],
    ["- [x] T1: A\n  - **Status**: blocked", { status: "done" }],
    ["- [ ] T1: A\n  - Check: that it looks right", { check: null, details: "- Check: that it looks right" }],
    [
      "- [ ] Task 1.2: A\n  - Depends on: 1.1 (for the types), **T4**.",
      { id: undefined, title: "A", dependsOn: ["1.1", "T4"] },
    ],
    ["- [ ] **Task 1.2 (T7):** A\n  - Dependencies: None.", { id: "T7", title: "A", dependsOn: [] }],
    ["- [ ] 1.5 million rows\n  - Dependencies: lodash 4.17", { title: "1.5 million rows", dependsOn: [] }],
    ["- [x] T1: A\n  - Needs review: Yes\n  - **Accepted by**: me", { needsReview: true, acceptedBy: "me" }],
    ["- [ ] T1: A\n  - Needs review: n/a\n  - Accepted by: Al", { needsReview: false, acceptedBy: null }],
    ["- Phase one\n  - [ ] T1: Grouped", { id: "T1" }],
    ["### Phase one\n- [ ] T1: Under a subheading", { id: "T1" }],
  ])("%j", async (text, expected) => {
    expect(await plan(text)).toMatchObject({ tasks: [expected], problems: [] });
  });

  test("is not a checkbox in a fence, a comment, a quote or another section", async () => {
    const text =
      "```\n- [ ] a\n<<<<<<< x\n```\n<!--\n- [ ] b\n-->\n> - [ ] c\n\n## Ideas\n- [ ] d\n### Objectives\n- [ ] e";
    expect(await plan(text)).toMatchObject({ tasks: [], problems: [] });
  });

  test.each(["## objectives", "## 2. **OBJECTIVES** (draft)", "Objectives\n---", "# Objectives"])(
    "is under %j",
    async (heading) => {
      const read = await plan("- [ ] A\n## Architecture Blueprint (first draft)\nLayers.\n- [ ] not a task", heading);
      expect(read).toMatchObject({ tasks: [{ title: "A" }], blueprint: "Layers.\n- [ ] not a task" });
    },
  );

  test("is found once, however the parser's slices fall", async () => {
    const item = (n: number) => `- [ ] T${n}: A\n  \`\`\`\n${"  - [ ] x\n".repeat(n === 300 ? 4_000 : n % 7)}  \`\`\``;
    const { tasks, problems } = await plan(Array.from({ length: 900 }, (_, index) => item(index + 1)).join("\n"));
    expect(tasks.map(({ id }) => id)).toEqual(Array.from({ length: 900 }, (_, index) => `T${index + 1}`));
    expect(problems).toEqual([]);
  });
});

test.each([
  ["- [ ] T1: A\n- [ ] Task 1: B", 3, true, /also the id of the task on line 2/],
  ["- [ ] T1: A\n<<<<<<< HEAD", 3, true, /merge conflict/],
  ["- [ ] T1: A\n\n```js\nx", 4, true, /never closed/],
  ["<!-- baton: format 2, next task 4 -->", 2, true, /newer Baton/],
  ["- Task 3: no box", 2, false, /not read as a task/],
  ["-[ ] no space", 2, false, /not read as a task/],
  ["- [~] half", 2, false, /not read as a task/],
  ["- [ ] A\n  - Priority: high", 3, false, /priority/],
  ["- [ ] A\n  - Status: done", 3, false, /not ticked/],
  ["- [ ] A\n  - Depends on: the parser", 3, false, /task ids/],
  ["- [ ] A\n  - Files: `{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}`", 3, false, /too complex/],
])("%j is reported with its line", async (text, line, blocking, message) => {
  expect((await plan(text)).problems).toEqual([
    { file: "PLAN_LOG.md", line, blocking, message: expect.stringMatching(message) },
  ]);
});

test.each([
  [
    "# Project State: Billing rewrite\n## Status\n**Current phase:** X\n**Active task:** Y",
    { goal: "Billing rewrite", phase: "X" },
  ],
  ["# Project State: Old\n## Goal\nNew\n## status\n* Current Phase: Y", { goal: "New", phase: "Y" }],
  ["# State\n- **Goal**: Ship it\n\n## Notes\n- **Current Phase**: no", { goal: "Ship it", phase: null }],
  [
    "## Handoff Directives\n- Read first.\n### For Builder\nGo.",
    {
      directives: [
        { to: "everyone", text: "- Read first." },
        { to: "Builder", text: "Go." },
      ],
    },
  ],
])("the state %j", async (text, expected) => {
  expect((await parseRecordFile(PROJECT_STATE, text)).content).toMatchObject(expected);
});

test("checkpoints are read by their columns' names, also past a blank row", async () => {
  const text =
    "git commit hash | Notes | DESCRIPTION | Checkpoint ID\n-|-|-|-\n`ABCDEF1` | n | a \\| b | cp-1\n| | | | |\n| x | | y | ? |\n\n| init | | c | CP-002 |";
  const { content, problems } = await parseRecordFile(CHECKPOINTS, text);
  expect(content.rows).toMatchObject([
    { id: "CP-001", commit: "abcdef1", summary: "a | b" },
    { id: "CP-002", commit: "init", summary: "c" },
  ]);
  expect(problems).toMatchObject([{ line: 5 }]);
});

test("decisions are read from bullets, paragraphs or plain prose", async () => {
  const text =
    "### ADR-1 - A\n**Context:** c\n**Decision:** d\nmore\n\n## adr-002: B\n- **Decision**: e\n- Supersedes: ADR-001\n## ADR-3: C\nProse.";
  expect((await parseRecordFile(DECISIONS, text)).content.decisions).toMatchObject([
    { id: "ADR-001", title: "A", context: "c", decision: "d\nmore", supersededBy: "ADR-002" },
    { id: "ADR-002", decision: "e", supersededBy: null },
    { id: "ADR-003", decision: "Prose." },
  ]);
});

test.each([
  ["src/a.ts", "src/a.ts", true],
  ["src/a.ts", "src/a.tsx", false],
  ["src", "src/deep/a.ts", true],
  ["src/**", "./src/a.ts", true],
  ["src/a/**", "src/b/**", false],
  ["src/*.ts", "src/*.css", false],
  ["src/a*", "src/*.ts", true],
  ["**/*.ts", "README.md", false],
  ["**/*.ts", "lib", true],
  ["{src/a,lib}/x.ts", "lib/x.ts", true],
  [".", "a.ts", true],
])("%s and %s overlap: %s", (one, other, expected) => {
  expect([overlap([one], [other]), overlap([other], [one])]).toEqual([expected, expected]);
});
