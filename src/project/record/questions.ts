import { linesOf, type Markdown } from "../markdown/document.js";
import { type Field, fieldsIn, labelFor, textField, textOf } from "../markdown/fields.js";
import type { Revision } from "../markdown/revision.js";
import { type DocSection, proseOf, sectionsWhere } from "../markdown/sections.js";
import type { Question } from "../views.js";
import type { ReportProblem } from "./format.js";
import { type Signature, taskIdIn } from "./ids.js";

export interface QuestionItem {
  readonly properties: Question;
  readonly section: DocSection;
  readonly answerField: Field | undefined;
}

export interface QuestionChange {
  readonly question?: Omit<Question, "from" | "answer" | "answeredBy">;
  readonly answers?: readonly { readonly item: QuestionItem; readonly text: string }[];
}

/** Who gave an answer that has no signature. */
export const BY_HAND = "someone outside Baton";

const HEADING = /^Q(\d{1,9})\sfor\s(.{1,100}?)\s\(from\s(.{1,100}?)(?:,\s[\dTZ:-]+)?\)$/i;
const FIELD_NAMES = ["task", "question", "option", "answer"];

export function readQuestions(doc: Markdown, report: ReportProblem): QuestionItem[] {
  const ids = new Set<string>();
  return sectionsWhere(doc.blocks, ({ title }) => HEADING.test(title)).map((section) => {
    const item = readQuestion(doc, section);
    const { id } = item.properties;
    if (ids.has(id)) report(section.heading.start, `${id} is also the id of an earlier question.`);
    ids.add(id);
    return item;
  });
}

function readQuestion(doc: Markdown, section: DocSection): QuestionItem {
  const [, number, to = "", from = ""] = HEADING.exec(section.heading.title) ?? [];
  const fields = fieldsIn(doc, section.blocks, FIELD_NAMES);
  const texts = (name: string): string[] =>
    fields.filter((field) => field.name === name).map((field) => textOf(doc, field));
  const answerField = fields.findLast(({ name }) => name === "answer");
  // People also answer below the field, or in its place.
  const below = section.blocks.filter(
    ({ kind, start }) => kind !== "rule" && start > (fields.at(-1)?.start ?? Infinity),
  );
  const answer = [...texts("answer"), proseOf(doc, below)].filter(Boolean).join("\n\n") || null;
  const properties: Question = {
    id: `Q${Number(number)}`,
    from,
    to,
    taskId: taskIdIn(texts("task")[0] ?? "") ?? null,
    question: texts("question")[0] ?? linesOf(doc, section).join("\n").trim(),
    options: texts("option"),
    answer,
    answeredBy: answer && (answerField?.remark?.split(", ")[0] ?? BY_HAND),
  };
  return { properties, section, answerField };
}

/** Where new questions go. */
export function questionsSection(doc: Markdown): DocSection | undefined {
  return sectionsWhere(doc.blocks, ({ title }) => /^questions$/i.test(title)).at(-1);
}

export function reviseQuestions(
  revision: Revision,
  directives: DocSection | undefined,
  change: QuestionChange,
  by: Signature,
): void {
  const signature = `${by.author}, ${by.time}`;
  for (const { item, text } of change.answers ?? []) {
    const { answerField: field, section } = item;
    const lines = textField(labelFor("- ", "Answer", signature), text);
    if (field === undefined) revision.replaceApart({ start: section.end, end: section.end }, lines);
    else revision.replace(field, lines);
  }
  if (change.question === undefined) return;

  const { id, to, taskId, question, options } = change.question;
  const parent = questionsSection(revision.doc);
  const depth = directives?.heading.depth ?? 2;
  const lines = [
    `${"#".repeat(Math.min(6, (parent?.heading.depth ?? depth) + 1))} ${id} for ${to} (from ${signature})`,
    "",
    ...(taskId === null ? [] : [labelFor("- ", "Task") + taskId]),
    ...textField(labelFor("- ", "Question"), question),
    ...options.flatMap((option) => textField(labelFor("- ", "Option"), option)),
    labelFor("- ", "Answer").trimEnd(),
  ];
  if (parent === undefined) addQuestionsSection(revision, directives, [`${"#".repeat(depth)} Questions`, "", ...lines]);
  else revision.replaceApart({ start: parent.end, end: parent.end }, lines);
}

/** It goes above the directives, which people add to at the end of the file. */
export function addQuestionsSection(
  revision: Revision,
  directives: DocSection | undefined,
  lines: readonly string[],
): void {
  const start = directives?.heading.start;
  if (start === undefined) revision.append(lines);
  else revision.replaceApart({ start, end: start }, lines);
}
