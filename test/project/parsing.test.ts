import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { parseMarkdown } from "../../src/project/markdown/parse.js";
import { CHECKPOINTS } from "../../src/project/record/checkpoint-log.js";
import { parseRecordFile, type RecordFormat } from "../../src/project/record/format.js";
import { PLAN_LOG } from "../../src/project/record/plan-log.js";

const RUNS = { seed: 11, numRuns: 60 };
const HEAD = "| Checkpoint ID | Description | Git Commit Hash |\n| --- | --- | --- |";
const row = (number: number) => `| CP-${number} | **T${number} done**: Step | abcdef${number} |`;
const task = (number: number) => `- [x] Task ${number}: Step\n  - **Priority**: ${number % 7}`;
const some = (line: (number: number) => string, amount: number, first = 1) =>
  Array.from({ length: amount }, (_, index) => line(first + index)).join("\n");

const odd = fc.constantFrom(
  ...[
    ["", "", "## Objectives", "## Other", "Some words", "---", "===", "```", "<!--", "-->", "> quoted", "    code"],
    [HEAD, "| Hash | Summary | ID |", "| --- | --- | --- |", "| a | b |\n|---|---|", "- group", "  - [ ] below"],
    "<<<<<<< ours",
  ].flat(),
);
/** Long enough to cross from one slice into the next. */
const stretch = fc
  .tuple(fc.constantFrom(row, task), fc.integer({ min: 1, max: 150 }), fc.nat(900))
  .map(([line, amount, first]) => some(line, amount, first));
const lines = fc
  .array(fc.oneof(odd, stretch, fc.constant(`\n${HEAD}`)), { minLength: 4, maxLength: 14 })
  .map((pieces) => ["## Objectives", ...pieces].join("\n").split("\n"));

test("parsing in slices finds the blocks that parsing the whole does", async () => {
  const whole = new MarkdownIt({ html: true });
  await fc.assert(
    fc.asyncProperty(lines, async (all) => {
      const text = `${all.join("\n")}\n`;
      const starts = whole.parse(text, {}).flatMap(({ type, level, map }) => {
        const isBlock = level === 0 ? !/list|table/.test(type) : type === "list_item_open" && level === 1;
        return map && (isBlock || (type === "tr_open" && level === 2)) ? map[0] : [];
      });
      expect((await parseMarkdown(text)).blocks.map(({ start }) => start)).toEqual(starts);
    }),
    RUNS,
  );
});

test.each<RecordFormat<unknown>>([PLAN_LOG, CHECKPOINTS])(
  "$file reads the same after any edit, whether or not the version before is known",
  async (format) => {
    const edit = fc.tuple(fc.nat(), fc.nat(2), fc.array(odd, { maxLength: 2 }));
    await fc.assert(
      fc.asyncProperty(lines, fc.array(edit, { minLength: 1, maxLength: 3 }), async (all, edits) => {
        let known = await parseRecordFile(format, all.join("\n"));
        for (const [at, removed, added] of edits) {
          all = all.toSpliced(at % all.length, removed, ...added);
          known = await parseRecordFile(format, all.join("\n"), known.doc);
          const fresh = await parseRecordFile(format, all.join("\n"));
          const shown = ({ content, problems, doc }: typeof fresh) => JSON.stringify([content, problems, doc.blocks]);
          expect(shown(known)).toBe(shown(fresh));
        }
      }),
      RUNS,
    );
  },
);

test("a table that is split in two at any row reads the same as it would afresh", async () => {
  const { doc } = await parseRecordFile(CHECKPOINTS, `${HEAD}\n${some(row, 70)}\n`);
  for (let at = 2; at < doc.lines.length; at++) {
    const text = doc.lines.toSpliced(at, 1, "", HEAD).join("\n");
    expect((await parseMarkdown(text, doc)).blocks).toEqual((await parseMarkdown(text)).blocks);
  }
});

test("what an edit leaves in its place is not parsed again", async () => {
  const plan = await parseRecordFile(PLAN_LOG, `## Objectives\n${some(task, 1_000)}\n`);
  const { items } = (await parseRecordFile(PLAN_LOG, plan.text.replace("[x] Task 500", "[ ] Task 500"), plan.doc))
    .content;
  expect(items[499].properties.status).toBe("todo");
  expect(items.filter((item, index) => item !== plan.content.items[index]).length).toBeLessThan(100);

  const log = await parseRecordFile(CHECKPOINTS, `${HEAD}\n${some(row, 1_000)}\n`);
  const { rows } = (await parseRecordFile(CHECKPOINTS, `${log.text}${row(1_001)}\n`, log.doc)).content;
  expect(rows).toHaveLength(1_001);
  expect(rows.filter((one, index) => one !== log.content.rows[index]).length).toBeLessThan(100);
});
