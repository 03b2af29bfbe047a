import type { Caller } from "../../base/caller.js";
import { BatonError, invalid } from "../../base/errors.js";
import { checkName } from "../../base/identity.js";
import { showName } from "../../base/wording.js";
import { matcherFor } from "../../files/workspace/globs.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import { type Board, requiresCheck } from "../board.js";
import { changedCheckNote } from "../checks.js";
import { describeCycle, findCycle } from "../cycles.js";
import { tidy } from "../markdown/escaping.js";
import { demandReach, demandWithinPaths, pathsExclude } from "../path-limits.js";
import { outlineNumberIn, type Signature } from "../record/ids.js";
import { PLAN_LOG } from "../record/plan-log.js";
import type { WrittenTask } from "../record/plan-writing.js";
import { DEFAULT_PRIORITY, type TaskProperties } from "../record/task-item.js";
import type { TaskStatus } from "../views.js";
import { demandReviewer, hasWorkedOn, WAIVED } from "./review.js";

/** Omitted fields stay, lists replace, and an empty text clears. */
export interface TaskEdit {
  readonly id?: string;
  readonly title?: string;
  readonly details?: string;
  readonly assignee?: string;
  readonly priority?: number;
  readonly dependsOn?: readonly string[];
  readonly files?: readonly string[];
  readonly check?: string;
  readonly needsReview?: boolean;
  readonly status?: TaskStatus;
  readonly note?: string;
}

export interface EditedTasks {
  readonly tasks: readonly WrittenTask[];
  /** The ids that new tasks got, by the names that the call gave them. */
  readonly ids: Map<string, string>;
}

const BLANK: TaskProperties = {
  title: "",
  status: "todo",
  assignee: null,
  completedBy: null,
  details: "",
  priority: DEFAULT_PRIORITY,
  dependsOn: [],
  files: [],
  check: null,
  needsReview: false,
  verification: null,
  acceptedBy: null,
  notes: [],
};
const TASK_ID = /^T\d+$/i;
const HOW_TO_ADD =
  'To add a task, leave out its id, or give it a name such as "a" that dependsOn can use in the same call.';

/** The tasks as the edits leave them, or the first reason to refuse them all. */
export function applyEdits(board: Board, edits: readonly TaskEdit[], workspace: Workspace, by: Signature): EditedTasks {
  const ids = new Map<string, string>();
  let next = board.nextNumber;
  const targets = edits.map((edit) => {
    const name = edit.id?.trim() ?? "";
    // With a title, "1.2" is the name of a new task.
    const isNumbered = edit.title === undefined && outlineNumberIn(name) !== undefined;
    if (TASK_ID.test(name) || isNumbered) return { edit, id: board.demand(name, HOW_TO_ADD).id };
    if (ids.has(name)) throw invalid(`Two new tasks are named ${showName(name)}.`, "Give each its own name.");
    const id = `T${next++}`;
    if (name !== "") ids.set(name, id);
    return { edit, id };
  });

  const dependency = (name: string): string =>
    ids.get(name.trim()) ?? board.demand(name, "dependsOn takes task ids, and the names given as id in this call.").id;
  const tasks = new Map<string, WrittenTask>();
  for (const [index, { edit, id }] of targets.entries()) {
    const task = edited(tasks.get(id) ?? board.find(id) ?? { ...BLANK, id }, edit, by, board.formerCheck(id));
    if (task.title === "" && (task.item === undefined || edit.title !== undefined)) {
      throw invalid(`tasks[${index}] needs a title.`, 'To change a task instead, give its id in full, such as "T2".');
    }
    tasks.set(id, {
      ...task,
      dependsOn: edit.dependsOn ? [...new Set(edit.dependsOn.map(dependency))] : task.dependsOn,
      files: edit.files ? [...new Set(edit.files.map((entry) => checkFile(entry, workspace)))] : task.files,
    });
  }

  const rewired = targets.filter(({ edit }) => edit.dependsOn !== undefined).map(({ id }) => id);
  const cycle = findCycle(rewired, (id) => (tasks.get(id) ?? board.find(id))?.dependsOn ?? []);
  if (cycle !== undefined) {
    const names = new Map([...ids].map(([name, id]) => [id, showName(name)]));
    const shown = describeCycle(cycle.map((id) => names.get(id) ?? id));
    throw invalid(`These tasks would wait on each other: ${shown}.`, "Take one of those dependencies away.");
  }
  return { tasks: [...tasks.values()], ids };
}

function edited(old: WrittenTask, edit: TaskEdit, by: Signature, formerCheck: string | undefined): WrittenTask {
  const check = edit.check === undefined ? old.check : singleLine(edit.check, "A check") || null;
  const assignee = edit.assignee?.trim() ?? old.assignee;
  const accepted = edit.check === undefined ? null : (formerCheck ?? old.check);
  const replaced = accepted !== null && check !== accepted ? changedCheckNote(accepted) : "";
  const waived = old.needsReview && edit.needsReview === false ? WAIVED : "";
  const notes = [replaced, waived, tidy(edit.note ?? "")].filter(Boolean).map((text) => ({ ...by, text }));
  return {
    ...old,
    title: edit.title === undefined ? old.title : tidy(edit.title),
    details: edit.details === undefined ? old.details : tidy(edit.details),
    assignee: assignee && assignee !== old.assignee ? checkName(assignee, "assignee") : assignee || null,
    priority: edit.priority ?? old.priority,
    status: edit.status ?? old.status,
    check,
    needsReview: edit.needsReview ?? old.needsReview,
    verification: check === old.check ? old.verification : null,
    notes: [...old.notes, ...notes],
  };
}

function singleLine(text: string, what: string): string {
  const line = tidy(text);
  if (line.includes("\n")) throw invalid(`${what} must be one line.`, "Take the line breaks out.");
  return line;
}

function checkFile(entry: string, workspace: Workspace): string {
  const given = singleLine(entry, "A path in files");
  if (given === "") throw invalid("files holds an empty path.", 'Name a file, a folder or a glob such as "src/**".');
  const glob = workspace.normalize(given).trim();
  matcherFor([glob]);
  return glob;
}

const WORKER_FIELDS = new Set(["id", "status", "note"]);

/**
 * A credential whose paths exclude the plan may only set statuses and add notes. Otherwise it could have agents with
 * wider rights follow its text, run its check and commit its files.
 */
export function demandRightToPlan({ principal }: Caller, edits: readonly TaskEdit[]): void {
  const isWork = (edit: TaskEdit): boolean =>
    edit.status !== "dropped" &&
    Object.entries(edit).every(([name, value]) => value === undefined || WORKER_FIELDS.has(name));
  if (edits.every(isWork)) return;
  demandWithinPaths(principal, PLAN_LOG.file, "add or drop a task, or change more of one than its status and notes");
}

/** Refuses the edits to a task by which a caller would get past its path limits, the task's review or its check. */
export function demandRightToEdit(board: Board, caller: Caller, task: WrittenTask): void {
  const { check = null, notes = [], status, needsReview } = task.item?.properties ?? {};
  if (task.status !== status && pathsExclude(caller.principal, PLAN_LOG.file))
    demandReach(board, caller.principal, task);

  demandReviewer(board, caller, task);
  if (needsReview && !task.needsReview && (board.ownClaimOn(task.id, caller) || hasWorkedOn(board, task, caller))) {
    const message = `The review of ${task.id} cannot be waived by an agent that works on it.`;
    throw new BatonError("FORBIDDEN", message, "Finish with status review, or ask the owner.");
  }

  const accepted = board.formerCheck(task.id) ?? check;
  if (accepted === null || task.check === accepted) return;
  const signsChange = task.notes.slice(notes.length).some(({ text }) => text === changedCheckNote(accepted));
  if (!signsChange) return;
  if ((requiresCheck(task.status) && task.status !== status) || board.ownClaimOn(task.id, caller)) {
    throw new BatonError(
      "FORBIDDEN",
      `The check of ${task.id} cannot be changed by its holder, nor in the call that finishes it.`,
      "Make the check pass. If the check itself is wrong, call checkpoint with status blocked and say why.",
    );
  }
}
