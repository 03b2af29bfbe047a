import fc from "fast-check";
import { expect, test } from "vitest";
import { EditedText } from "../../../src/base/text/edited-text.js";
import { locate } from "../../../src/base/text/locate-text.js";
import { insertLines, replaceLines } from "../../../src/base/text/replace-lines.js";
import { replaceRanges } from "../../../src/base/text/replace-text.js";
import { SEEDED } from "./arbitraries.js";

const LINES = 12;

const edit = fc.record({
  kind: fc.constantFrom("lines", "lines", "insert", "replace"),
  line: fc.integer({ min: 1, max: LINES }),
  more: fc.nat(2),
  size: fc.nat(2),
});

/** The file as one slot for each old line and for each gap between them. */
class Model {
  readonly lines = Array.from({ length: LINES + 1 }, (_, line) => (line === 0 ? [] : [`<old ${line}>`]));
  readonly gaps = this.lines.map((): string[] => []);
  readonly changed = new Set<number>();
  readonly closedGaps = new Set<number>();

  replace(first: number, last: number, content: string[]) {
    const range = Array.from({ length: last - first + 1 }, (_, index) => first + index);
    if (range.some((line) => this.changed.has(line) || (line < last && this.gaps[line].length > 0))) return false;
    for (const line of range) {
      this.lines[line] = line === first ? content : [];
      this.changed.add(line);
      if (line < last) this.closedGaps.add(line);
    }
    return true;
  }

  all() {
    return this.lines.flatMap((lines, line) => [...lines, ...this.gaps[line]]);
  }
}

test("line numbers mean the original in any order of edits, and exactly the overlaps are refused", () => {
  fc.assert(
    fc.property(
      fc.array(edit, { maxLength: 10 }),
      fc.constantFrom("\n", "\r\n"),
      fc.boolean(),
      (edits, end, isOpen) => {
        const model = new Model();
        const saved = (lines: string[]) => lines.join(end) + (isOpen || lines.length === 0 ? "" : end);
        const cuts = edits.flatMap(({ line, more }) => [line - 1, line, Math.min(LINES, line + more)]);
        const file = new EditedText(
          "f",
          saved(model.all()),
          cuts.toSorted((a, b) => a - b),
        );
        for (const [index, { kind, line, more, size }] of edits.entries()) {
          file.edit = index + 1;
          const content = Array.from(
            { length: kind === "lines" ? size : size + 1 },
            (_, row) => `<new ${index}.${row}>`,
          );
          if (kind === "replace") {
            if (!model.replace(line, line, content)) continue;
            replaceRanges(file, locate(file, "old_str", `<old ${line}>`), `<old ${line}>`, content.join("\n"));
            continue;
          }
          const endLine = Math.min(LINES, line + more);
          const fits = kind === "lines" ? model.replace(line, endLine, content) : !model.closedGaps.has(line);
          if (fits && kind === "insert") model.gaps[line].push(...content);
          const apply = () =>
            kind === "lines"
              ? replaceLines(file, { startLine: line, endLine, content: content.join("\n") })
              : insertLines(file, line, content.join("\n"));
          if (fits) apply();
          else expect(apply).toThrow(/overlaps edit \d/);
        }
        // Deleting a last line that had no line break leaves that of the line before.
        const mayGainBreak = isOpen && model.lines[LINES].length === 0;
        expect(mayGainBreak ? file.toString().trimEnd() : file.toString()).toBe(saved(model.all()));
      },
    ),
    { ...SEEDED, numRuns: 1_500 },
  );
});
