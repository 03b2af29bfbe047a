import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { quote, tidy } from "../../src/project/markdown/escaping.js";
import { addCheckpoint, CHECKPOINTS } from "../../src/project/record/checkpoint-log.js";
import { addDecision, DECISIONS } from "../../src/project/record/decision-log.js";
import { parseRecordFile, type RecordFormat } from "../../src/project/record/format.js";
import { PLAN_LOG } from "../../src/project/record/plan-log.js";
import { revisePlan } from "../../src/project/record/plan-writing.js";
import { PROJECT_STATE, reviseState } from "../../src/project/record/project-state.js";

const RUNS = { seed: 5, numRuns: 200 };
const by = { author: "builder-2", time: "2026-01-02T03:04:05Z" };

const PIECES = [
  Array.from("\n\n\n \u00a0\t|\\`*<>()#:é😀a"),
  ["\r\n", "\n\n", "    ", "```", "~~~", "<!--", "-->", "<br>", "<pre>", "---", "===", "> ", "- ", "1. ", "&lt;"],
  ["## Status", "## Objectives", "### For builder", "### ADR-009: x", "- [ ] Task 9: x", "<<<<<<< a", ">>>>>>> b"],
  ["(Assigned to x)", "(completed by y)", "**T1 done**: ", "- **Status**: dropped", "**Current Phase**: x"],
  [
    "| CP-099 | a | b | c | d |",
    "<!-- baton: format 9 -->",
    "Task 7: ",
    "- **Decision**: x",
    "- **Answer**: x",
    "### Q9 for a (from b)",
    "\0",
    "\u2028",
  ],
].flat();
const agentText = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 8 })
  .map((pieces) => tidy(pieces.join("")))
  .filter(Boolean);
const oneLine = agentText.map((text) => text.replaceAll("\n", " "));

/** What a person might put anywhere between blocks. Each of its lines must come through whole. */
const foreign = fc
  .array(
    fc.constantFrom(
      "A remark with trailing spaces.  ",
      "<!-- a comment\n- [ ] hidden -->",
      "```md\n## Objectives\n- [ ] Task 1: example\n| CP-050 | x |\n```",
      "> - [x] quoted",
      "| a | b |\n|---|---|\n| 1 | 2 |",
      "***",
      "[link]: https://example.com",
    ),
    { maxLength: 2 },
  )
  .map((blocks) => blocks.map((block) => `${block}\n\n`).join(""));
const ending = fc.constantFrom("\n", "\r\n", "\r");
const around = fc.array(foreign, { minLength: 4, maxLength: 4 });

/** Revises a text, and shows that every line but the `owned` ones is still there, in order and with its ending. */
async function revised<T>(
  format: RecordFormat<T>,
  lf: string,
  eol: string,
  owned: RegExp,
  write: (doc: any, content: T) => any,
) {
  const before = await parseRecordFile(format, lf.replaceAll("\n", eol));
  const after = await parseRecordFile(format, await write(before.doc, before.content));
  let at = 0;
  for (const line of before.doc.lines.filter((text) => text !== "" && !owned.test(text))) {
    at = after.doc.lines.indexOf(line, at) + 1;
    expect(at, `${line} in\n${after.text}`).toBeGreaterThan(0);
  }
  expect(new Set(after.text.match(/\r\n|\r|\n/g))).toEqual(new Set([eol]));
  expect(after.problems).toEqual([]);
  return after.content;
}

test("a plan keeps all foreign text, and agents' text reads back as it was given", async () => {
  const properties = fc.record({
    title: fc.oneof(agentText, fc.constant("old too")),
    details: agentText,
    check: oneLine,
    files: fc.array(
      oneLine.filter((text) => !text.includes("*")),
      { maxLength: 2 },
    ),
    status: fc.constantFrom("todo", "review", "done", "dropped"),
    assignee: fc.constantFrom(null, "Builder"),
    notes: fc.array(
      agentText.map((text) => ({ ...by, text })),
      { maxLength: 2 },
    ),
  });
  const bullet = fc.constantFrom("- ", "* ", "9. ", "-   ");
  await fc.assert(
    fc.asyncProperty(
      around,
      ending,
      bullet,
      properties,
      properties,
      agentText,
      async ([a, b, c, d], eol, mark, one, two, blueprint) => {
        const text = `# Mine\n\n${a}## Objectives\n\n${b}${mark}[ ] T1: old (assigned to x) too\n${mark}[X] task 2 - kept\n\n${c}## Extra\n\n${d}- [ ] last`;
        let expected: any[] = [];
        const plan = await revised(PLAN_LOG, text, eol, /T1: old/, (doc, old) => {
          const [first, kept] = old.items;
          expected = [{ ...first.properties, ...one }, kept.properties, { ...first.properties, ...two }];
          const tasks = [
            { ...expected[0], id: "T1", item: first },
            { ...expected[2], id: "T3" },
          ];
          return revisePlan(doc, old, { tasks, blueprint, nextNumber: 4 });
        });
        expect(plan.items.map((item) => item.properties)).toEqual(expected);
        expect(plan).toMatchObject({ blueprint, nextNumber: 4 });
      },
    ),
    RUNS,
  );
});

test("the state keeps all foreign text, and the other directives", async () => {
  await fc.assert(
    fc.asyncProperty(around, ending, agentText, agentText, agentText, async ([a, b, c, d], eol, goal, phase, said) => {
      const text = `# S\n\n${a}## Status\n\n${b}* **Current phase:** old\n* Mood: fine\n## Handoff Directives\n\n${c}### For tester\n\nTest.\n## Extra\n\n${d}`;
      const change = { by, goal, phase, activeTask: said, directive: { to: "builder", text: said } };
      const state = await revised(PROJECT_STATE, text, eol, /phase:\*\* old/, (doc, old) =>
        reviseState(doc, old, change),
      );
      expect(state).toMatchObject({ goal, phase });
      expect(state.directives.filter(({ section }) => section)).toMatchObject([
        { to: "tester", text: "Test." },
        { to: "builder", from: by.author, text: said },
      ]);
    }),
    RUNS,
  );
});

test("a question and its answer read back as they were given, and change nothing else", async () => {
  const options = fc.array(agentText, { maxLength: 2 });
  await fc.assert(
    fc.asyncProperty(around, ending, agentText, options, agentText, async ([a, b], eol, asked, options, text) => {
      const start = `# S\n\n${a}# Handoff Directives\n\nMind it.\n\n## For tester\n\n${b}Test.\n`;
      const question = { id: "Q1", to: "owner", taskId: "T2", question: asked, options };
      const second = { ...question, id: "Q2", taskId: null };
      const state = await revised(PROJECT_STATE, start, eol, /^$/, async (doc, old) => {
        const open = await parseRecordFile(
          PROJECT_STATE,
          await reviseState(doc, old, { by, activeTask: "", question }),
        );
        const answers = [{ item: open.content.questions[0], text }];
        return reviseState(open.doc, open.content, { by, activeTask: "", answers, question: second });
      });
      expect(state.questions.map(({ properties }) => properties)).toEqual([
        { ...question, from: by.author, answer: text, answeredBy: by.author },
        { ...second, from: by.author, answer: null, answeredBy: null },
      ]);
      expect(state.directives.map(({ to }) => to)).toEqual(["everyone", "tester"]);
    }),
    RUNS,
  );
});

test("a viewer finds no HTML in an agent's text, and code keeps its angle brackets", () => {
  const viewer = new MarkdownIt({ html: true });
  const pieces = [
    "<b>",
    "<!--",
    "`",
    "`a`",
    "\\",
    "\n",
    "\n\n",
    "\n```\n",
    "\n  ```\n",
    "\n~~~\n",
    "  ",
    "- ",
    "|",
    "\n-|-\n",
    "[a](",
    ")",
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((some) => tidy(some.join("")));
  const rendered = (text: string) => viewer.render(quote(text).join("\n"));
  fc.assert(
    fc.property(texts, (text) => !/<b>|<!--/.test(rendered(text))),
    { ...RUNS, numRuns: 2_000 },
  );
  expect(quote("Use `List<A>`, not <div>:\n```ts\nlet a: Set<B>;\n```")).toEqual([
    "> Use `List<A>`, not \\<div>:",
    "> ```ts",
    "> let a: Set<B>;",
    "> ```",
  ]);
});

test("a checkpoint adds one row", async () => {
  const about = fc.constantFrom({}, { taskId: "T2", status: "in_progress" } as const, { repo: "a|b" });
  await fc.assert(
    fc.asyncProperty(around, ending, agentText, about, async ([a, b], eol, summary, extra) => {
      const text = `${a}| Description | Git Commit Hash | Mine | Author | Timestamp | Checkpoint ID |\n|-|-|-|-|-|-|\n|a|init|m|b|c|CP-000|\n\n${b}`;
      const row = { id: "CP-001", ...by, summary, commit: "a".repeat(40), ...extra };
      const log = await revised(CHECKPOINTS, text, eol, /^$/, (doc, old) => addCheckpoint(doc, old, row));
      expect(log.rows.slice(1)).toEqual([row]);
    }),
    RUNS,
  );
});

test("a decision adds one section", async () => {
  const words = fc.record({ title: agentText, context: agentText, decision: agentText, consequences: agentText });
  await fc.assert(
    fc.asyncProperty(around, ending, words, async ([a, b, c], eol, said) => {
      const text = `${a}### ADR-001: Old\n${b}- **Decision**: d\n## Extra\n\n${c}`;
      const decision = { id: "ADR-002", ...said, supersedes: "ADR-001", by };
      const log = await revised(DECISIONS, text, eol, /^$/, (doc, old) => addDecision(doc, old, decision));
      expect(log.decisions).toMatchObject([
        { decision: "d", supersededBy: "ADR-002" },
        { id: "ADR-002", ...said },
      ]);
    }),
    RUNS,
  );
});
