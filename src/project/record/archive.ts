import type { Question } from "../views.js";
import { sectionsNamed } from "../markdown/sections.js";
import type { RecordFormat } from "./format.js";
import { highestNumber } from "./ids.js";
import { tasksAmong } from "./plan-log.js";
import { readQuestions } from "./questions.js";
import type { TaskItem } from "./task-item.js";

/** What is left of earlier goals. A task that was reopened and archived again is in it twice, and the later one counts. */
export interface PlanArchive {
  readonly tasks: ReadonlyMap<string | undefined, TaskItem>;
  readonly highestTask: number;
  readonly questions: readonly Question[];
}

/** Nobody works from these lines, so one that cannot be read needs no mending. */
const ignore = (): undefined => {};

export const PLAN_ARCHIVE: RecordFormat<PlanArchive> = {
  file: "PLAN_LOG.archive.md",
  template: "# Plan Archive\n",
  read(doc) {
    const items = sectionsNamed(doc, "objectives").flatMap(({ blocks }) => tasksAmong(doc, blocks, ignore));
    return {
      tasks: new Map(items.map((item) => [item.line.id, item])),
      highestTask: highestNumber(items.map(({ line }) => line.id)),
      questions: readQuestions(doc, ignore).flatMap(({ properties }) => (properties.answer === null ? [] : properties)),
    };
  },
};
