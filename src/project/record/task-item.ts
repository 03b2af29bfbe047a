import { messageOf } from "../../base/errors.js";
import { matcherFor } from "../../files/workspace/globs.js";
import {
  type BlockNode,
  bulletOf,
  dedent,
  indentWithin,
  isComment,
  linesOf,
  type LineSpan,
  type Markdown,
} from "../markdown/document.js";
import { listItems, unescapeHtml, unescapeInline, unquote, wholeCodeSpan } from "../markdown/escaping.js";
import { type Field, fieldsIn, textOf } from "../markdown/fields.js";
import { type Note, TASK_STATUSES, type TaskStatus } from "../views.js";
import type { ReportProblem } from "./format.js";
import { outlineNumberIn, taskIdIn } from "./ids.js";
import type { TaskLine } from "./task-line.js";

export const DEFAULT_PRIORITY = 3;

/** All that PLAN_LOG.md says of one task. */
export interface TaskProperties {
  readonly title: string;
  readonly status: TaskStatus;
  readonly assignee: string | null;
  readonly completedBy: string | null;
  readonly details: string;
  readonly priority: number;
  readonly dependsOn: readonly string[];
  readonly files: readonly string[];
  readonly check: string | null;
  readonly needsReview: boolean;
  readonly acceptedBy: string | null;
  /** `verified …` or `unverified …`. */
  readonly verification: string | null;
  readonly notes: readonly Note[];
}

export interface TaskItem {
  readonly properties: TaskProperties;
  readonly block: BlockNode;
  readonly line: TaskLine;
  readonly fields: readonly Field[];
  /** The positions of the lines that make up its details. */
  readonly detailLines: readonly number[];
}

const FIELD_NAMES = [
  "status",
  "priority",
  "depends on",
  "files",
  "check",
  "needs review",
  "verification",
  "accepted by",
  "note",
];
const STRUCK_OUT = /^~~.*~~\s*$/;
const NAMES_A_TASK = /^$|\b(t|tasks?\s)\d|^\d+\.\d+\s*($|[,;(]|and\b)/i;
const NO_DEPENDENCY = /^(no|none|nothing|n\/a)\b/i;
const NOTHING = /^(none|nothing|n\/a|[-–—])?$/i;

export function readTaskItem(doc: Markdown, block: BlockNode, line: TaskLine, report: ReportProblem): TaskItem {
  const items = block.children.filter((child) => child.kind === "item");
  const fields = fieldsIn(doc, items, FIELD_NAMES)
    // "Check: that it looks right" is advice, and must not be run as a command.
    .filter((field) => field.name !== "check" || /\*\*|__/.test(field.label) || wholeCodeSpan(field.value))
    // "Dependencies: lodash" is about no task.
    .filter((field) => field.name !== "depends on" || /\bon\b/i.test(field.label) || NAMES_A_TASK.test(field.value))
    // A person's own remarks under these names stay details.
    .filter((field) => field.name !== "needs review" || /^(yes|true)\W*$/i.test(field.value))
    .filter((field) => field.name !== "accepted by" || field.label.includes("**"))
    .map((field) => (spansLines(field) ? field : { ...field, end: field.start + 1 }));
  const named = (name: string): Field[] => fields.filter((field) => field.name === name);
  const [check] = named("check");
  const [verification] = named("verification");
  const { details, detailLines } = readDetails(doc, block, fields);
  const properties: TaskProperties = {
    title: line.title,
    status: line.ticked ? "done" : readStatus(named("status")[0], report),
    assignee: line.assignee,
    completedBy: line.completedBy,
    details,
    priority: readPriority(named("priority")[0], report),
    dependsOn: [...new Set(named("depends on").flatMap((field) => readDependencies(doc, field, report)))],
    files: named("files").flatMap((field) => valuesOf(doc, field).filter((glob) => isUsable(glob, field, report))),
    check: check === undefined || NOTHING.test(check.value) ? null : (wholeCodeSpan(check.value) ?? check.value),
    needsReview: named("needs review").length > 0,
    acceptedBy: unescapeInline(named("accepted by")[0]?.value ?? "") || null,
    verification: verification === undefined ? null : unescapeInline(verification.value),
    notes: named("note").map((field) => readNote(doc, field)),
  };
  if (properties.status === "todo" && STRUCK_OUT.test(line.pieces.id + line.pieces.title)) {
    report(block.start, 'This task is struck out but still open. Tick it, or add "- Status: dropped" below it.');
  }
  return { properties, block, line, fields, detailLines };
}

/** A note is prose, and a list may be written as bullets. What hangs below any other field counts as details. */
function spansLines({ name, value }: Field): boolean {
  return name === "note" || (value === "" && (name === "files" || name === "depends on"));
}

function valuesOf(doc: Markdown, field: Field): string[] {
  const below = linesOf(doc, { start: field.start + 1, end: field.end });
  return [field.value, ...below.map((line) => line.slice(bulletOf(line).length))]
    .filter((value) => !NOTHING.test(value))
    .flatMap(listItems);
}

function readDetails(
  doc: Markdown,
  block: BlockNode,
  fields: readonly Field[],
): { details: string; detailLines: number[] } {
  const positions = (spans: readonly LineSpan[]): Set<number> =>
    new Set(spans.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, offset) => start + offset)));
  const taken = positions([...fields, ...block.children.filter((child) => isComment(doc, child))]);
  const quoted = positions(block.children.filter((child) => child.kind === "quote"));
  const detailLines = [...positions([{ start: block.start + 1, end: block.end }])].filter((at) => !taken.has(at));
  const indent = indentWithin(doc.lines[block.start] ?? "");
  const text = detailLines.map((at) => (quoted.has(at) ? unquote : dedent)(doc.lines[at] ?? "", indent));
  return { details: unescapeHtml(text.join("\n").trim()), detailLines };
}

function readStatus(field: Field | undefined, report: ReportProblem): TaskStatus {
  if (field === undefined) return "todo";
  const letters = field.value.toLowerCase().replaceAll(/[^a-z]/g, "");
  const status = TASK_STATUSES.find((known) => [letters, letters.replace(/^in/, "")].includes(known.replace("_", "")));
  if (status === "done") report(field.start, "The status is done, but the box is not ticked. The box counts.");
  if (status === undefined) report(field.start, "The status is not todo, in progress, review, blocked or dropped.");
  return status === undefined || status === "done" ? "todo" : status;
}

function readPriority(field: Field | undefined, report: ReportProblem): number {
  if (field === undefined) return DEFAULT_PRIORITY;
  const digit = /^P?([1-5])(?![\d.,]?\d)/i.exec(field.value)?.[1];
  if (digit === undefined) report(field.start, `The priority is not 1 to 5, so it counts as ${DEFAULT_PRIORITY}.`);
  return Number(digit ?? DEFAULT_PRIORITY);
}

/** Ids and outline numbers. Words that are neither stay as a dependency that is never done, so that the task waits. */
function readDependencies(doc: Markdown, field: Field, report: ReportProblem): string[] {
  return valuesOf(doc, { ...field, value: field.value.replaceAll(/\([^()]*\)/g, "").trim() }).flatMap((value) => {
    const plain = value.replaceAll(/[*_]|\.(?=\s|$)/g, "");
    const words = NO_DEPENDENCY.test(plain)
      ? []
      : plain.split(/\s+/).filter((word) => !/^(tasks?|and|&|)$/i.test(word));
    const ids = words.map((word) => taskIdIn(word) ?? outlineNumberIn(word));
    const unread = words.filter((_, index) => ids[index] === undefined).join(" ");
    if (unread !== "") report(field.start, "Not all of these dependencies are task ids such as T2, so the task waits.");
    return [...ids.filter((id) => id !== undefined), ...(unread === "" ? [] : [unread])];
  });
}

function isUsable(glob: string, field: Field, report: ReportProblem): boolean {
  try {
    if (/[*{]/.test(glob) || glob.length > 1_000) matcherFor([glob]);
    return true;
  } catch (error) {
    report(field.start, messageOf(error));
    return false;
  }
}

function readNote(doc: Markdown, field: Field): Note {
  const [author = null, time = null] = field.remark?.split(", ") ?? [];
  return { author, time, text: textOf(doc, field) };
}
