import type { Store } from "../base/store/store.js";
import { codeSpan } from "./markdown/escaping.js";
import type { TaskProperties } from "./record/task-item.js";

/** A task's check as last accepted. The title tells the task from one of a later plan with the same id. */
export interface KnownCheck {
  readonly title: string;
  readonly check: string;
}
export type KnownChecks = Readonly<Partial<Record<string, KnownCheck>>>;

const METADATA_KEY = "handoff.checks";
export const PROJECT_CHECK_KEY = "checks.project";
const CHANGED = "Changed the check from ";

/**
 * The note that `update_plan` adds when it changes a check. The note is in the plan, so a clone accepts the change too.
 */
export const changedCheckNote = (check: string): string => `${CHANGED}${codeSpan(check)}.`;

/**
 * The check that a task had, if an edit of the file has since removed or replaced it.
 * @param isSameTask Whether a new title is known to be a rename, and not a new task with the old id.
 */
export function formerCheckOf(
  task: TaskProperties,
  known: KnownCheck | undefined,
  isSameTask: boolean,
): string | undefined {
  if (known === undefined || known.check === task.check || !(isSameTask || known.title === task.title))
    return undefined;
  return task.notes.some(({ text }) => text === changedCheckNote(known.check)) ? undefined : known.check;
}

/** The check that every landing must pass. It is in the store, so that every process uses it. */
export class ProjectCheck {
  constructor(private readonly store: Store) {}

  get command(): string | undefined {
    return this.store.metadata(PROJECT_CHECK_KEY);
  }

  set command(command: string | undefined) {
    if (command !== this.command) this.store.setMetadata(PROJECT_CHECK_KEY, command);
  }
}

/** Remembers each task's check in the store, since whoever may edit PLAN_LOG.md can remove one without a trace. */
export class KnownCheckTable {
  private parsed: { readonly text: string; readonly checks: KnownChecks } = { text: "{}", checks: {} };
  /** The tasks that were last learnt from, and the result. Learning from the same again changes nothing. */
  private learnt: { readonly tasks: readonly unknown[]; readonly text: string } | undefined;

  constructor(private readonly store: Store) {}

  all(): KnownChecks {
    const text = this.store.metadata(METADATA_KEY) ?? "{}";
    if (text !== this.parsed.text) this.parsed = { text, checks: JSON.parse(text) as KnownChecks };
    return this.parsed.checks;
  }

  /**
   * Remembers the checks of tasks that are not yet done with a verification. Call it under the write lock.
   * @param isSameTask As in `formerCheckOf`, by id.
   */
  learn(tasks: readonly (TaskProperties & { readonly id: string })[], isSameTask: (id: string) => boolean): void {
    const known = this.all();
    if (tasks === this.learnt?.tasks && this.parsed.text === this.learnt.text) return;
    const next: Record<string, KnownCheck> = {};
    for (const task of tasks) {
      const { id, title, status, verification } = task;
      const former = formerCheckOf(task, known[id], isSameTask(id));
      const isSettled = status === "done" && verification !== null;
      const check = former ?? (isSettled ? null : task.check);
      if (check !== null) next[id] = { title, check };
    }
    this.learnt = { tasks, text: this.save(next) };
  }

  accept(id: string, check: KnownCheck): void {
    this.save({ ...this.all(), [id]: check });
  }

  private save(checks: KnownChecks): string {
    const text = JSON.stringify(checks);
    if (text !== this.parsed.text) this.store.setMetadata(METADATA_KEY, text);
    return text;
  }
}
