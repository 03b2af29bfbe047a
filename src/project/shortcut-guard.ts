// The file tools can edit the record, as when a line needs mending. That must be no way around what only others may do.

import { BatonError } from "../base/errors.js";
import { isDashboardSignature } from "../base/labels.js";
import { LIMITS } from "../base/limits.js";
import { decodeText } from "../base/text/encoding.js";
import { bytesOf } from "../files/changes/journal/content.js";
import type { Guard, PlannedFile } from "../files/changes/types.js";
import type { Project } from "./project.js";
import { parseRecordFile, type RecordFormat } from "./record/format.js";
import { PLAN_LOG, type PlanLog } from "./record/plan-log.js";
import { PROJECT_STATE, type ProjectState } from "./record/project-state.js";
import type { QuestionItem } from "./record/questions.js";
import type { TaskProperties } from "./record/task-item.js";

const FILE_TOOLS = ["write_file", "str_replace", "edit_files", "apply_patch", "move_file", "delete_file", "undo"];

export function shortcutGuard(project: Project): Guard {
  const { mounts } = project.workingCopy.workspace;
  /** Undefined if the change leaves the file alone. A content that is not known, as after a move, counts as empty. */
  const next = async <Content>(
    format: RecordFormat<Content>,
    files: readonly PlannedFile[],
  ): Promise<Content | undefined> => {
    const file = files.findLast(({ path }) => mounts.keyOf(path) === mounts.keyOf(format.file));
    if (file === undefined) return undefined;
    const { content } = file;
    const bytes = content && content.size <= LIMITS.recordFileBytes ? await bytesOf(content) : undefined;
    const text = bytes && decodeText(bytes, { fallback: project.settings.defaultEncoding })?.text;
    return (await parseRecordFile(format, text ?? "")).content;
  };
  return async ({ call, files }) => {
    if (call.caller.isPerson || !FILE_TOOLS.includes(call.tool)) return undefined;
    const [state, plan] = [await next(PROJECT_STATE, files), await next(PLAN_LOG, files)];
    const old = (state ?? plan) && (await project.recordFiles.read());
    // A merge marker hides what a file holds, and mending it must stay possible.
    if (old && state && !old.state.problems.some(({ blocking }) => blocking)) guardState(old.state.content, state);
    if (old && plan && !old.plan.problems.some(({ blocking }) => blocking)) guardPlan(old.plan.content, plan);
    return undefined;
  };
}

function guardState(old: ProjectState, next: ProjectState): void {
  const ownersOf = ({ directives }: ProjectState): string =>
    JSON.stringify(directives.flatMap(({ from, to, text }) => (isDashboardSignature(from) ? [to, text] : [])));
  if (ownersOf(old) !== ownersOf(next))
    throw forbidden("change a directive that the owner left at the dashboard", "Leave it as it is, or ask the owner.");

  const keyOf = ({ properties: { question, answer, answeredBy } }: QuestionItem): string =>
    JSON.stringify([question, answer, answeredBy]);
  const known = new Set(old.questions.map(keyOf));
  const asked = new Set(old.questions.map(({ properties }) => properties.id));
  const answered = next.questions.find(
    (item) => asked.has(item.properties.id) && item.properties.answer !== null && !known.has(keyOf(item)),
  );
  if (answered !== undefined)
    throw forbidden(
      `answer ${answered.properties.id} in the file, where that passes for a person`,
      "Use answers in update_plan.",
    );
}

function guardPlan(old: PlanLog, next: PlanLog): void {
  const pending = new Set(
    old.items.filter(({ properties }) => awaitsReview(properties)).map(({ line }) => line.id ?? line.title),
  );
  const passed = next.items.find(
    ({ line, properties }) => pending.has(line.id ?? line.title) && !awaitsReview(properties),
  );
  if (passed !== undefined)
    throw forbidden(
      `take ${passed.line.id ?? "a task"} past its review in the file`,
      "Use update_plan, which records who did.",
    );
}

const awaitsReview = ({ needsReview, status }: TaskProperties): boolean => needsReview && status !== "done";

function forbidden(act: string, suggestion: string): BatonError {
  return new BatonError("FORBIDDEN", `An agent may not ${act}. Nothing was written.`, suggestion);
}
