// Moves what belongs to a finished goal from the plan and the state to the archive. Lines move as they are.

import { isDashboardSignature } from "../../base/labels.js";
import { count, listSome } from "../../base/wording.js";
import { type Board, isOpen, type Task } from "../board.js";
import {
  type BlockNode,
  dedent,
  isBlank,
  isComment,
  linesOf,
  type LineSpan,
  type Markdown,
} from "../markdown/document.js";
import { Revision } from "../markdown/revision.js";
import { type DocSection, proseLines, replaceBody } from "../markdown/sections.js";
import { PLAN_ARCHIVE } from "../record/archive.js";
import type { Signature } from "../record/ids.js";
import { revise, type RevisedFiles } from "../record/record-files.js";
import { listIds } from "../wording.js";

export interface ClosedGoal {
  readonly files: RevisedFiles;
  readonly notes: readonly string[];
}

export const isArchivable = (board: Board, task: Task): boolean =>
  !isOpen(task) && (task.status === "dropped" || !board.hasUnlandedWork(task.id));

/**
 * @param board With every task's id in the file.
 * @param added The tasks that already belong to the new goal.
 */
export async function closeGoal(board: Board, added: ReadonlySet<string>, by: Signature): Promise<ClosedGoal> {
  const { plan, state, archive } = board.record;
  const old = board.tasks.filter(({ id }) => !added.has(id));
  const closed = new Set(old.filter((task) => isArchivable(board, task)));
  const carried = old.filter((task) => !closed.has(task));
  const { blueprint, blueprintSection } = plan.content;
  const taskSpans = spansToMove(board, closed, carried.length === 0);

  const staying = new Set(carried.map(({ id }) => id));
  const directives = state.content.directives.flatMap(({ isPersonal, section }) => (!isPersonal && section) || []);
  const answered = state.content.questions
    .filter(({ properties: { answer, taskId } }) => answer !== null && !staying.has(taskId ?? ""))
    .map(({ section }) => section);
  const parts = Object.entries({
    Goal: await proseLines(state.content.goal ?? ""),
    Objectives: textOf(plan.doc, taskSpans),
    "Architecture Blueprint": await proseLines(blueprint, 2),
    "Handoff Directives": directives.flatMap((section) => subsection(state.doc, section)).slice(1),
    Questions: answered.flatMap((section) => subsection(state.doc, section)).slice(1),
  }).flatMap(([name, lines]) => (lines.length === 0 ? [] : ["", `## ${name}`, "", ...lines]));
  if (parts.length === 0) return { files: {}, notes: [] };

  const files = {
    archive: await revise(archive, (doc) => {
      const revision = new Revision(doc);
      revision.append([`# Closed at ${by.time} by ${by.author}`, ...parts]);
      return revision.toText();
    }),
    plan: await revise(plan, (doc) => {
      const revision = without(doc, taskSpans);
      if (blueprintSection !== undefined && blueprint !== "") replaceBody(revision, blueprintSection, []);
      return revision.toText();
    }),
    state: await revise(state, (doc) => {
      const spans = [...directives, ...answered].map(({ heading, end }) => ({ start: heading.start, end }));
      return without(doc, spans).toText();
    }),
  };
  const personal = state.content.directives.filter(({ isPersonal }) => isPersonal).map(({ to }) => to);
  const notes = [
    `The old goal is in ${PLAN_ARCHIVE.file}, with its blueprint, directives and ${count(closed.size, "closed task")}. The decisions stay.`,
    carried.length > 0 &&
      `Still in the plan, since they are not finished: ${listIds(carried)}. Drop those that no longer matter.`,
    personal.length > 0 &&
      `A person's directives stay, for ${listSome(personal)}.${isDashboardSignature(by.author) ? "" : " Ask whether they still hold."}`,
  ];
  return { files, notes: notes.filter((note) => note !== false) };
}

/** @param withText Whether the headings and text between the tasks go too, since no task that they belong to stays. */
function spansToMove(board: Board, closed: ReadonlySet<Task>, withText: boolean): BlockNode[] {
  const { doc, content } = board.record.plan;
  const tasks = new Map(board.tasks.map((task) => [task.item.block, closed.has(task)]));
  const within = (block: BlockNode): BlockNode[] => (tasks.has(block) ? [block] : block.children.flatMap(within));
  return content.objectives
    .flatMap(({ blocks }) => blocks)
    .flatMap((block) => {
      const inside = within(block);
      if (inside.length === 0) return withText && !isComment(doc, block) ? [block] : [];
      return inside.every((task) => tasks.get(task)) ? [block] : inside.filter((task) => tasks.get(task));
    });
}

/** The lines of some spans, each from the margin, and apart where they were. */
function textOf(doc: Markdown, spans: readonly BlockNode[]): string[] {
  return spans.flatMap((span, index) => {
    // A higher heading would end the section.
    if (span.kind === "heading")
      return [...(index > 0 ? [""] : []), `${"#".repeat(Math.max(3, span.depth))} ${span.title}`];
    const indent = /^\s*/.exec(doc.lines[span.start] ?? "")?.[0].replaceAll("\t", "    ") ?? "";
    const gap = index > 0 && spans[index - 1]?.end !== span.start ? [""] : [];
    return [...gap, ...linesOf(doc, span).map((line) => dedent(line, indent))];
  });
}

function subsection(doc: Markdown, section: DocSection): string[] {
  return ["", `### ${section.heading.title}`, ...linesOf(doc, section)];
}

/** Takes spans out, each with the blank line above it unless something follows at once. */
function without(doc: Markdown, spans: readonly LineSpan[]): Revision {
  const revision = new Revision(doc);
  const joined: LineSpan[] = [];
  for (const span of spans)
    joined.push(joined.at(-1)?.end === span.start ? { ...span, start: joined.pop()?.start ?? 0 } : span);
  for (const { start, end } of joined) {
    const hasGaps = isBlank(doc.lines[start - 1]) && isBlank(doc.lines[end]);
    revision.replace({ start: hasGaps ? start - 1 : start, end }, []);
  }
  return revision;
}
