import type { Question } from "../views.js";
import { sectionsNamed } from "../markdown/sections.js";
import type { RecordFormat } from "./format.js";
import { tasksAmong } from "./plan-log.js";
import { readQuestions } from "./questions.js";
import type { TaskItem } from "./task-item.js";

/** What is left of earlier goals. A task that was reopened and archived again is in it twice, and the later one counts. */
export interface Archive {
  readonly tasks: ReadonlyMap<string | undefined, TaskItem>;
  readonly questions: readonly Question[];
}

/** Nobody works from these lines, so one that cannot be read needs no mending. */
const ignore = (): void => {};

export const PLAN_ARCHIVE: RecordFormat<Archive> = {
  file: "PLAN_LOG.archive.md",
  template: "# Plan Archive\n",
  read: (doc) => ({
    tasks: new Map(
      sectionsNamed(doc, "objectives")
        .flatMap(({ blocks }) => tasksAmong(doc, blocks, ignore))
        .map((item) => [item.line.id, item]),
    ),
    questions: readQuestions(doc, ignore).flatMap(({ properties }) => (properties.answer === null ? [] : properties)),
  }),
};
