// What each of the record's files means to a merge.

import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../base/collections.js";
import { foldName } from "../../base/identity.js";
import { linesOf } from "../markdown/document.js";
import { Revision } from "../markdown/revision.js";
import { type PlanArchive, PLAN_ARCHIVE } from "../record/archive.js";
import { type CheckpointLog, CHECKPOINTS } from "../record/checkpoint-log.js";
import { type DecisionLog, DECISIONS } from "../record/decision-log.js";
import { type ParsedFile, parseRecordFile, type RecordFormat } from "../record/format.js";
import { markerFor, PLAN_LOG, type PlanLog } from "../record/plan-log.js";
import { PROJECT_STATE, type ProjectState, reviseState, type StateChange } from "../record/project-state.js";
import { addQuestionsSection, type QuestionItem, questionsSection } from "../record/questions.js";
import type { TaskItem } from "../record/task-item.js";

type KeyedValues = readonly (readonly [key: string, value: unknown])[];
export type Versions<Content> = readonly [
  base: ParsedFile<Content>,
  ours: ParsedFile<Content>,
  theirs: ParsedFile<Content>,
];

export interface MergeRules<Content> {
  readonly format: RecordFormat<Content>;
  /** The file's content as keyed values. Each may be changed by one side, or by both alike. */
  entriesOf(content: Content): KeyedValues;
  /** Sets the lines that the server maintains to their merged values in each version, so that those never conflict. */
  align?(version: ParsedFile<Content>, all: Versions<Content>): string | Promise<string>;
}

function entriesOfTask({ line, properties: { notes, ...fields } }: TaskItem): KeyedValues {
  const entries = [...Object.entries(fields), ...notes.map((note) => [JSON.stringify(note), true] as const)];
  return entries.map(([name, value]) => [`${line.id ?? line.title} ${name}`, value]);
}

export const PLAN_RULES: MergeRules<PlanLog> = {
  format: PLAN_LOG,
  entriesOf: ({ items, blueprint }) => [["blueprint", blueprint], ...items.flatMap(entriesOfTask)],
  align({ doc, content }, all) {
    const revision = new Revision(doc);
    const marks = all.map((version) => version.content.earlierMarks);
    const earlierMarks = marks.find(Boolean) ?? marks.find((one) => one !== undefined);
    const marker = markerFor(Math.max(...all.map((version) => version.content.nextNumber)), earlierMarks);
    if (content.markerLine !== undefined) revision.replaceLine(content.markerLine, marker);
    return revision.toText();
  },
};

export const ARCHIVE_RULES: MergeRules<PlanArchive> = {
  format: PLAN_ARCHIVE,
  entriesOf: ({ tasks, questions }) => [
    ...[...tasks.values()].flatMap(entriesOfTask),
    ...questions.map((question) => [JSON.stringify(question), true] as const),
  ],
};

// Two clones give the same ids to different checkpoints, decisions and questions, and both are kept.
export const CHECKPOINT_RULES: MergeRules<CheckpointLog> = {
  format: CHECKPOINTS,
  entriesOf: ({ rows }) => rows.map((row) => [JSON.stringify(row), true]),
};
export const DECISION_RULES: MergeRules<DecisionLog> = {
  format: DECISIONS,
  entriesOf: ({ decisions }) => decisions.map((one) => [`${one.id} ${one.title}`, one]),
};

/** @param change The status lines of the merged file. */
export function stateRules(change: StateChange): MergeRules<ProjectState> {
  return {
    format: PROJECT_STATE,
    entriesOf: ({ goal, directives, questions }) => [
      ["goal", goal],
      ...Array.from(
        groupBy(directives, ({ to, isPersonal, section }) => JSON.stringify([section && foldName(to), isPersonal])),
        ([key, some]) => [key, new Set(some.map(({ text }) => text))] as const,
      ),
      ...questions.map((question) => [keyOf(question), question.properties] as const),
    ],
    async align({ doc, content }, all) {
      const text = await reviseState(doc, content, { ...change, phase: newPhases(all)[0] });
      return alignQuestions(await parseRecordFile(PROJECT_STATE, text), all);
    },
  };
}

const keyOf = ({ section, properties }: QuestionItem): string => `${section.heading.title} ${properties.question}`;

/**
 * Every open question ends in the same line, so a merge by lines could give an answer to the wrong one. It would also keep
 * both sides' headings for their first questions. So each version gets the answers, and the heading, beforehand.
 */
function alignQuestions({ doc, content }: ParsedFile<ProjectState>, all: Versions<ProjectState>): string {
  const revision = new Revision(doc);
  const [base, ...sides] = all.map(
    (version) => new Map(version.content.questions.map((one) => [keyOf(one), linesOf(version.doc, one.section)])),
  );
  for (const question of content.questions) {
    const old = base?.get(keyOf(question));
    const changed = sides
      .map((side) => side.get(keyOf(question)))
      .find((lines) => lines && !isDeepStrictEqual(lines, old));
    if (old !== undefined && changed !== undefined) revision.replace(question.section, changed);
  }
  const [heading] = all.flatMap((version) => {
    const section = questionsSection(version.doc);
    return section ? [linesOf(version.doc, section.heading)] : [];
  });
  if (heading !== undefined && questionsSection(doc) === undefined)
    addQuestionsSection(revision, content.sections.directives, heading);
  return revision.toText();
}

/** The phases that the sides have set, ours first. A phase is only a status line, so it is not worth a conflict. */
export function newPhases([base, ...sides]: Versions<ProjectState>): string[] {
  return [...new Set(sides.flatMap(({ content }) => content.phase ?? []))].filter(
    (phase) => phase !== base.content.phase,
  );
}
