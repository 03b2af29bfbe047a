import { bulletOf, indentWithin, isBlank, type Markdown } from "../markdown/document.js";
import { codeSpan, escapeInline, quote } from "../markdown/escaping.js";
import { labelFor, textField, withValue } from "../markdown/fields.js";
import { Revision } from "../markdown/revision.js";
import { proseLines, replaceBody } from "../markdown/sections.js";
import type { Note } from "../views.js";
import { markerFor, type PlanLog } from "./plan-log.js";
import { DEFAULT_PRIORITY, type TaskItem, type TaskProperties } from "./task-item.js";
import { writeTaskLine } from "./task-line.js";

/** A task as it is to be written. Notes can only be added. */
export interface WrittenTask extends TaskProperties {
  readonly id: string;
  /** The task's current lines in the file. Absent for a new task. */
  readonly item?: TaskItem;
}

export interface PlanChange {
  readonly tasks: readonly WrittenTask[];
  readonly blueprint?: string;
  readonly nextNumber: number;
  readonly earlierMarks: string | undefined;
}

/** The one-line fields, in the order that they are written. An empty value needs no line. */
const FIELDS: readonly (readonly [name: string, show: (task: TaskProperties) => string])[] = [
  ["Status", ({ status }) => (status === "todo" || status === "done" ? "" : status.replace("_", " "))],
  ["Priority", ({ priority }) => (priority === DEFAULT_PRIORITY ? "" : String(priority))],
  ["Depends on", ({ dependsOn }) => dependsOn.join(", ")],
  ["Files", ({ files }) => files.map(codeSpan).join(", ")],
  ["Check", ({ check }) => (check === null ? "" : codeSpan(check))],
  ["Needs review", ({ needsReview }) => (needsReview ? "yes" : "")],
  ["Verification", ({ verification }) => escapeInline(verification ?? "")],
  ["Accepted by", ({ acceptedBy }) => escapeInline(acceptedBy ?? "")],
];

export async function revisePlan(doc: Markdown, plan: PlanLog, change: PlanChange): Promise<string> {
  const revision = new Revision(doc);
  for (const task of change.tasks) if (task.item !== undefined) reviseTask(revision, task, task.item);
  const added = change.tasks.filter((task) => task.item === undefined);
  addTasks(revision, plan, added, markerFor(change.nextNumber, change.earlierMarks));

  const { blueprint } = change;
  if (blueprint !== undefined && blueprint !== plan.blueprint) {
    const section = plan.blueprintSection;
    const body = await proseLines(blueprint, Math.max(2, section?.heading.depth ?? 2));
    if (section === undefined) revision.append(["## Architecture Blueprint", "", ...body]);
    else replaceBody(revision, section, body);
  }
  return revision.toText();
}

function addTasks(revision: Revision, plan: PlanLog, tasks: readonly WrittenTask[], marker: string): void {
  const lastTask = plan.items.at(-1)?.block;
  const section = plan.objectives.findLast(({ start }) => start <= (lastTask?.start ?? Infinity));
  // The last task, or the bullet that groups it.
  const neighbour = lastTask && section?.blocks.findLast(({ start }) => start <= lastTask.start);
  const bullet = bulletOf(revision.doc.lines[neighbour?.start ?? -1] ?? "- ");
  const numbered = (index: number): string => bullet.replace(/\d+/, (number) => String(Number(number) + index + 1));
  const lines = tasks.flatMap((task, index) => newTask(task, numbered(index)));

  const { markerLine } = plan;
  if (markerLine !== undefined) revision.replaceLine(markerLine, marker);
  const opening = markerLine === undefined ? ["", marker] : [];
  if (section === undefined) {
    return revision.append(["## Objectives", ...opening, ...(lines.length > 0 ? ["", ...lines] : [])]);
  }
  revision.insert(section.start, opening);
  if (lines.length === 0) return;
  if (neighbour === undefined) revision.replaceApart({ start: section.end, end: section.end }, lines);
  else revision.insert(neighbour.end, lines);
}

function newTask(task: WrittenTask, bullet: string): string[] {
  const indent = indentWithin(bullet);
  const fields = FIELDS.filter(([, show]) => show(task) !== "");
  return [
    writeTaskLine({ ...task, ticked: task.status === "done" }, bullet),
    ...(task.details === "" ? [] : quote(task.details, indent)),
    ...fields.map(([name, show]) => labelFor(`${indent}- `, name) + show(task)),
    ...task.notes.flatMap((note) => noteField(`${indent}- `, note)),
  ];
}

function noteField(bullet: string, { author, time, text }: Note): string[] {
  return textField(labelFor(bullet, "Note", `${author}, ${time}`), text);
}

function reviseTask(revision: Revision, task: WrittenTask, item: TaskItem): void {
  const { block, properties: old, fields } = item;
  const { lines } = revision.doc;
  const indent = indentWithin(item.line.pieces.bullet);
  revision.replaceLine(block.start, writeTaskLine({ ...task, ticked: task.status === "done" }, item.line));
  if (task.details !== old.details) {
    if (task.details !== "") revision.insert(block.start + 1, quote(task.details, indent));
    for (const start of item.detailLines) revision.replace({ start, end: start + 1 }, []);
  }

  const bullet = fields[0] === undefined ? `${indent}- ` : bulletOf(fields[0].label);
  // Raw HTML runs on to the next blank line.
  let needsGap = block.children.at(-1)?.kind === "html" && !isBlank(lines[block.end - 1]);
  const add = (before: number, added: readonly string[]): void => {
    revision.insert(before, before === block.end && needsGap ? ["", ...added] : added);
    needsGap &&= before !== block.end;
  };
  for (const [position, [name, show]] of FIELDS.entries()) {
    const value = show(task);
    // A box that was ticked by hand may have left a status behind, which must not come back into force.
    if (value === show(old) && (name !== "Status" || task.status === old.status)) continue;
    const [first, ...repeats] = fields.filter((field) => field.name === name.toLowerCase());
    for (const repeat of repeats) revision.replace(repeat, []);
    if (first !== undefined) revision.replace(first, value === "" ? [] : [withValue(first, value)]);
    else if (value !== "") {
      const later = [...FIELDS.slice(position).map(([other]) => other.toLowerCase()), "note"];
      add(fields.find((field) => later.includes(field.name))?.start ?? block.end, [labelFor(bullet, name) + value]);
    }
  }
  for (const note of task.notes.slice(old.notes.length)) add(block.end, noteField(bullet, note));
}
