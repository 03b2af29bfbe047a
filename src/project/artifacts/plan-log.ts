import { type Block, isComment, linesOf, type Page } from "../markdown/page.js";
import { proseOf, type Section, sectionsNamed } from "../markdown/sections.js";
import { type Format, highestNumber, type Report } from "./format.js";
import { readTaskItem, type TaskItem } from "./task-item.js";
import { parseTaskLine } from "./task-line.js";

const PLAN_FORMAT_VERSION = 1;

export interface PlanLog {
  readonly items: readonly TaskItem[];
  readonly blueprint: string;
  /** The lowest number that neither the marker nor a task shows to be used. */
  readonly nextNumber: number;
  readonly objectives: readonly Section[];
  readonly blueprintSection: Section | undefined;
  readonly markerLine: number | undefined;
}

const MARKER = /^\s*<!-- baton: format (\d+)(?:, next task (\d{1,9}))?.*-->\s*$/i;
const LOOKS_LIKE_A_TASK = /^\s*(?:(?:[-*+•]|\d+[.)])\s*)?(?:\[.?\](?!\()|task \d+:)/i;
const NOT_A_TASK = 'This is not read as a task. Write it as "- [ ] title".';

export function markerFor(nextNumber: number): string {
  return `<!-- baton: format ${PLAN_FORMAT_VERSION}, next task ${nextNumber} -->`;
}

export const PLAN_LOG: Format<PlanLog> = {
  file: "PLAN_LOG.md",
  template: `# Plan Log\n\n## Objectives\n\n${markerFor(1)}\n\n## Architecture Blueprint\n`,
  read(page, report) {
    const objectives = sectionsNamed(page, "objectives");
    const found = objectives.flatMap(({ blocks }) => tasksAmong(page, blocks, report));
    const items = withoutRepeats(found, report);
    const [blueprintSection] = sectionsNamed(page, "architecture blueprint");

    const marker = page.blocks.find((block) => isComment(page, block) && MARKER.test(page.lines[block.start] ?? ""));
    const [, version = 0, next = 1] = (marker && MARKER.exec(page.lines[marker.start] ?? "")) ?? [];
    if (marker !== undefined && Number(version) > PLAN_FORMAT_VERSION) {
      report(marker.start, `A newer Baton wrote this file, in format ${version}. Upgrade this one.`, true);
    }
    return {
      items,
      blueprint: proseOf(page, blueprintSection?.blocks ?? []),
      nextNumber: Math.max(Number(next), highestNumber(items.map(({ line }) => line.id)) + 1),
      objectives,
      blueprintSection,
      markerLine: marker?.start,
    };
  },
};

/** A plain bullet may group tasks below it. */
function tasksAmong(page: Page, blocks: readonly Block[], report: Report): TaskItem[] {
  return blocks.flatMap((block) => {
    if (block.kind === "paragraph" || block.kind === "code") {
      for (const [offset, line] of linesOf(page, block).entries()) {
        if (LOOKS_LIKE_A_TASK.test(line)) report(block.start + offset, NOT_A_TASK);
      }
    }
    if (block.kind !== "item") return [];
    const line = parseTaskLine(page.lines[block.start] ?? "");
    if (line !== undefined) return [readTaskItem(page, block, line, report)];
    const below = block.children.filter((child) => child.start > block.start);
    const grouped = tasksAmong(page, below, report);
    if (grouped.length === 0) report(block.start, NOT_A_TASK);
    return grouped;
  });
}

function withoutRepeats(items: readonly TaskItem[], report: Report): TaskItem[] {
  const firstLines = new Map<string, number>();
  return items.filter(({ line: { id }, block }) => {
    if (id === undefined) return true;
    const first = firstLines.get(id);
    if (first === undefined) firstLines.set(id, block.start);
    else report(block.start, `${id} is also the id of the task on line ${first + 1}. Take the id off one.`, true);
    return first === undefined;
  });
}
