import { type BlockNode, isComment, linesOf, type Markdown } from "../markdown/document.js";
import { type DocSection, proseOf, sectionsNamed } from "../markdown/sections.js";
import { oncePerBlock, type RecordFormat, type ReportProblem } from "./format.js";
import { highestNumber } from "./ids.js";
import { readTaskItem, type TaskItem } from "./task-item.js";
import { parseTaskLine } from "./task-line.js";

const PLAN_FORMAT_VERSION = 1;

export interface PlanLog {
  readonly items: readonly TaskItem[];
  readonly blueprint: string;
  /** The lowest number that neither the marker nor a task shows to be used. */
  readonly nextNumber: number;
  readonly objectives: readonly DocSection[];
  readonly blueprintSection: DocSection | undefined;
  readonly markerLine: number | undefined;
  /**
   * Which Verification lines count although they name no commit: those in this blob of the plan, or with "" none.
   * Undefined in a plan that has never had a check, or was last written before marks named commits.
   */
  readonly earlierMarks: string | undefined;
}

const MARKER =
  /^\s*<!-- baton: format (\d+)(?:, next task (\d{1,9}))?(, marks by commit(?: after (\w{40,64}))?)?.*-->\s*$/i;
const LOOKS_LIKE_A_TASK = /^\s*(?:(?:[-*+•]|\d+[.)])\s*)?(?:\[.?\](?!\()|task \d+:)/i;
const NOT_A_TASK = 'This is not read as a task. Write it as "- [ ] title".';

export function markerFor(nextNumber: number, earlierMarks?: string): string {
  const marks = earlierMarks === undefined ? "" : `, marks by commit${earlierMarks && ` after ${earlierMarks}`}`;
  return `<!-- baton: format ${PLAN_FORMAT_VERSION}, next task ${nextNumber}${marks} -->`;
}

export const PLAN_LOG: RecordFormat<PlanLog> = {
  file: "PLAN_LOG.md",
  template: `# Plan Log\n\n## Objectives\n\n${markerFor(1)}\n\n## Architecture Blueprint\n`,
  read(doc, report) {
    const objectives = sectionsNamed(doc, "objectives");
    const found = tasksAmong(
      doc,
      objectives.flatMap(({ blocks }) => blocks),
      report,
    );
    const items = withoutRepeats(found, report);
    const [blueprintSection] = sectionsNamed(doc, "architecture blueprint");

    const marker = doc.blocks.find((block) => isComment(doc, block) && MARKER.test(doc.lines[block.start] ?? ""));
    const [, version = 0, next = 1, byCommit, blob = ""] = (marker && MARKER.exec(doc.lines[marker.start] ?? "")) ?? [];
    if (marker !== undefined && Number(version) > PLAN_FORMAT_VERSION) {
      report(marker.start, `A newer Baton wrote this file, in format ${version}. Upgrade this one.`, true);
    }
    return {
      items,
      blueprint: proseOf(doc, blueprintSection?.blocks ?? []),
      nextNumber: Math.max(Number(next), highestNumber(items.map(({ line }) => line.id)) + 1),
      objectives,
      blueprintSection,
      markerLine: marker?.start,
      earlierMarks: byCommit && blob,
    };
  },
};

export function tasksAmong(doc: Markdown, blocks: readonly BlockNode[], report: ReportProblem): TaskItem[] {
  const tasks: TaskItem[] = [];
  for (const block of blocks) for (const task of tasksIn(doc, block, report)) tasks.push(task);
  return tasks;
}

/** A plain bullet may group tasks below it. */
const tasksIn = oncePerBlock((doc, block, report): TaskItem[] => {
  if (block.kind === "paragraph" || block.kind === "code") {
    for (const [offset, line] of linesOf(doc, block).entries()) {
      if (LOOKS_LIKE_A_TASK.test(line)) report(block.start + offset, NOT_A_TASK);
    }
  }
  if (block.kind !== "item") return [];
  const line = parseTaskLine(doc.lines[block.start] ?? "");
  if (line !== undefined) return [readTaskItem(doc, block, line, report)];
  const below = block.children.filter((child) => child.start > block.start);
  const grouped = tasksAmong(doc, below, report);
  if (grouped.length === 0) report(block.start, NOT_A_TASK);
  return grouped;
});

const REPEATED_ID =
  "Take the id off a copy. If a merge brought both, undo it: an agent's git_branch keeps their commits apart.";

function withoutRepeats(items: readonly TaskItem[], report: ReportProblem): TaskItem[] {
  const firstLines = new Map<string, number>();
  return items.filter(({ line: { id }, block }) => {
    if (id === undefined) return true;
    const first = firstLines.get(id);
    if (first === undefined) firstLines.set(id, block.start);
    else report(block.start, `${id} is also the id of the task on line ${first + 1}. ${REPEATED_ID}`, true);
    return first === undefined;
  });
}
