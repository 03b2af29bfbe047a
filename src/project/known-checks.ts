import type { Store } from "../base/store/store.js";
import type { TaskFacts } from "./artifacts/task-item.js";
import { codeSpan } from "./markdown/escaping.js";

/** A task's check as the server last accepted it. The title tells the task from one of a later plan with the same id. */
export interface KnownCheck {
  readonly title: string;
  readonly check: string;
}
export type KnownChecks = Readonly<Partial<Record<string, KnownCheck>>>;

const FACT = "handoff.checks";
const CHANGED = "Changed the check from ";

/** What `update_plan` notes. It travels with the file, so a change made on another machine is accepted here too. */
export const changedCheckNote = (check: string): string => `${CHANGED}${codeSpan(check)}.`;

/** The check that a task had, if an edit of the file has since removed or replaced it. */
export function formerCheckOf(task: TaskFacts, known: KnownCheck | undefined): string | undefined {
  if (known === undefined || known.title !== task.title || known.check === task.check) return undefined;
  return task.notes.some(({ text }) => text === changedCheckNote(known.check)) ? undefined : known.check;
}

/** Whoever may edit PLAN_LOG.md can take a check out of it, so the file alone cannot tell that there was one. */
export class CheckMemory {
  private parsed: { readonly text: string; readonly checks: KnownChecks } = { text: "{}", checks: {} };

  constructor(private readonly store: Store) {}

  all(): KnownChecks {
    const text = this.store.metadata(FACT) ?? "{}";
    if (text !== this.parsed.text) this.parsed = { text, checks: JSON.parse(text) as KnownChecks };
    return this.parsed.checks;
  }

  /**
   * Remembers the checks that still await a verdict. Call it under the write lock.
   * @param followsTool Whether a handoff tool made the latest changes, so that a new title means no new task.
   */
  learn(tasks: readonly (TaskFacts & { readonly id: string })[], followsTool: boolean): void {
    const known = this.all();
    const next: Record<string, KnownCheck> = {};
    for (const task of tasks) {
      const { id, title, status, verification } = task;
      const old = known[id];
      const former = formerCheckOf(task, old && followsTool ? { ...old, title } : old);
      const isSettled = status === "done" && verification !== null;
      const check = former ?? (isSettled ? null : task.check);
      if (check !== null) next[id] = { title, check };
    }
    this.save(next);
  }

  accept(id: string, check: KnownCheck): void {
    this.save({ ...this.all(), [id]: check });
  }

  private save(checks: KnownChecks): void {
    const text = JSON.stringify(checks);
    if (text !== this.parsed.text) this.store.setMetadata(FACT, text);
  }
}
