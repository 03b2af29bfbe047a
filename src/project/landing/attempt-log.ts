import type { Store } from "../../base/store/store.js";
import { shorten } from "../wording.js";

export interface CheckRun {
  readonly command: string;
  /** Null when it was stopped. */
  readonly exitCode: number | null;
  readonly output: string;
}

/** A task's last way through the landing queue. */
export interface LandingAttempt {
  readonly taskId: string;
  readonly agent: string;
  readonly time: number;
  /** Where the task stood, as `taskVersionOf` gives it. */
  readonly taskVersion: string;
  /** The first line of the error, unless it landed. */
  readonly failure?: string | undefined;
}

const ATTEMPTS = "landings.attempts";
const MOST_TASKS = 100;
const LONGEST_FAILURE = 400;

const checksKey = (taskId: string): string => `landings.checks.${taskId}`;

/** The last landing of each of the tasks that landed or failed to lately, with what its checks printed. For the owner only. */
export class AttemptLog {
  constructor(private readonly store: Store) {}

  /** The oldest first. */
  all(): LandingAttempt[] {
    return JSON.parse(this.store.metadata(ATTEMPTS) ?? "[]") as LandingAttempt[];
  }

  checksOf(taskId: string): CheckRun[] {
    return JSON.parse(this.store.metadata(checksKey(taskId)) ?? "[]") as CheckRun[];
  }

  add(attempt: LandingAttempt, checks: readonly CheckRun[]): void {
    const { store } = this;
    const failure = attempt.failure && shorten(attempt.failure.split("\n", 1)[0] ?? "", LONGEST_FAILURE);
    const write = (): void => {
      const all = [...this.all().filter(({ taskId }) => taskId !== attempt.taskId), { ...attempt, failure }];
      for (const { taskId } of all.slice(0, -MOST_TASKS)) store.setMetadata(checksKey(taskId), undefined);
      store.setMetadata(ATTEMPTS, JSON.stringify(all.slice(-MOST_TASKS)));
      store.setMetadata(checksKey(attempt.taskId), JSON.stringify(checks));
    };
    store.ifRoom(() => store.transaction(write));
  }
}
