import type { Call } from "../../base/caller.js";
import { groupBy } from "../../base/collections.js";
import { BatonError, invalid } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { decodeText } from "../../base/text/encoding.js";
import { count, formatBytes, showName } from "../../base/wording.js";
import { withBytes } from "../../files/reading/bytes.js";
import type { Task } from "../board.js";
import { codeSpan } from "../markdown/escaping.js";
import { Revision } from "../markdown/revision.js";
import type { Project } from "../project.js";
import { parseRecordFile } from "../record/format.js";
import { PLAN_LOG } from "../record/plan-log.js";
import { type ImportedTask, readTaskList } from "../record/task-list.js";
import { oneLine } from "../wording.js";
import type { TaskEdit } from "./task-edits.js";

export interface TaskList {
  readonly path: string;
  readonly tasks: readonly ImportedTask[];
}

export interface Import {
  readonly edits: readonly TaskEdit[];
  readonly notes: readonly string[];
}

const MOST_WARNINGS = 5;
const SOURCE = "Imported from ";

export async function loadTaskList(project: Project, { caller }: Call, given: string): Promise<TaskList> {
  const workspace = project.workingCopy.workspace.as(caller.principal);
  const checked = await workspace.resolve(given, "read");
  const path = showName(checked.relative);
  const tooLarge = (what: string): BatonError => new BatonError("TOO_LARGE", `${path} ${what}.`, "Split it.");
  const bytes = await withBytes(workspace, checked, async (file) => {
    if (file.size > LIMITS.taskListBytes) throw tooLarge(`is over ${formatBytes(LIMITS.taskListBytes)}`);
    return file.read(0, file.size);
  });
  const text = decodeText(bytes, { fallback: project.settings.defaultEncoding })?.text;
  if (text === undefined) throw new BatonError("NOT_TEXT", `${path} is a binary file.`, "Name a Markdown task list.");
  const isPlan = workspace.mounts.keyOf(checked.realRelative) === workspace.mounts.keyOf(PLAN_LOG.file);
  const tasks = await readTaskList(isPlan ? await withoutObjectives(text) : text);
  if (tasks.length > LIMITS.tasksInOneCall) throw tooLarge(`has more than ${count(LIMITS.tasksInOneCall, "task")}`);
  if (tasks.length > 0) return { path, tasks };
  throw invalid(`${path} holds no task, such as a line "- [ ] title".`, "Read it, and pass what it plans as tasks.");
}

async function withoutObjectives(text: string): Promise<string> {
  const { doc, content } = await parseRecordFile(PLAN_LOG, text);
  const revision = new Revision(doc);
  for (const section of content.objectives) revision.replace(section, []);
  return revision.toText();
}

/** Adds the listed tasks that the plan lacks. It has those of the same title, unless another list says something else of them. */
export function importOf({ path, tasks }: TaskList, planned: readonly Task[]): Import {
  const source = `${SOURCE}${codeSpan(path)}.`;
  const texts = new Set(tasks.map(({ details }) => details).filter(Boolean));
  const isCandidate = ({ details }: Task): boolean =>
    details.startsWith(source) || !details.startsWith(SOURCE) || texts.has(details.slice(details.indexOf("`. ") + 3));
  const candidates = planned.filter(isCandidate);
  const byTitle = groupBy(candidates, ({ title }) => title);
  const existing = tasks.map(({ title }) => byTitle.get(title)?.shift()?.id);
  // No caller's name for a task has a line break.
  const names = existing.map((id, position) => id ?? `${path}\n${position}`);
  const added = tasks.flatMap((task, position) => (existing[position] ? [] : { ...task, id: names[position] }));
  const edits = added.map(({ id, title, details, status, dependsOn, notes }) => ({
    id,
    title,
    status,
    details: `${source} ${details}`,
    note: status === "blocked" ? notes.join(" ") : undefined,
    dependsOn: dependsOn.flatMap((position) => (tasks[position]?.status !== "dropped" && names[position]) || []),
  }));
  const skipped = tasks.length - added.length;
  const warnings = added.flatMap(({ title, notes }) => notes.map((note) => `${oneLine(title, 40)}: ${note}`));
  return {
    edits,
    notes: [
      `Imported ${count(added.length, "task")} from ${path}${skipped > 0 ? `, and left alone ${skipped} that the plan has` : ""}.`,
      ...(added.length > 0 ? ["They have no files or check yet. Add those, and look over their dependsOn."] : []),
      ...(added.some(({ details }) => /^\s*[-*+] \[.\]/m.test(details))
        ? ["The steps of a task are in its details."]
        : []),
      ...warnings.slice(0, MOST_WARNINGS),
      ...(warnings.length > MOST_WARNINGS
        ? [`${warnings.length - MOST_WARNINGS} more such warnings are not shown.`]
        : []),
    ],
  };
}
