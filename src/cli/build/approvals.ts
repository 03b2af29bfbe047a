import { createInterface } from "node:readline";
import type { RunJob } from "../../base/caller.js";
import { isRunLabel } from "../../base/labels.js";
import type { Board, Task } from "../../project/board.js";
import { print } from "../terminal.js";
import { briefOf } from "./prompt.js";

/** What in a task could steer its builder. A change of any of it needs a new yes, while runs' own notes and checkpoints do not. */
function steeringOf(board: Board, task: Task, job: string): string {
  const { title, details, files, check, notes, commits, questions } = board.whole(task);
  const { state, plan, decisions } = board.record;
  const others = [...notes, ...commits].filter(({ author }) => !isRunLabel(author));
  const plans = [state.content.goal, plan.content.blueprint, board.directives, decisions.content.decisions];
  return JSON.stringify([job, title, details, files, check, others, questions, plans]);
}

/** `--ask`: shows one task at a time on the terminal, and remembers each answer for as long as the task stays the same. */
export class Approvals {
  isAsking = false;
  private readonly input = createInterface({ input: process.stdin });
  private readonly lines = this.input[Symbol.asyncIterator]();
  private readonly answers = new Map<string, { readonly steering: string; readonly isYes: boolean }>();

  /** Undefined while there is no answer yet, which the runs under way do not wait for. */
  of(project: string, board: Board, task: Task, job: RunJob): boolean | undefined {
    const key = `${project} ${task.id}`;
    const steering = steeringOf(board, task, job);
    const known = this.answers.get(key);
    if (known?.steering === steering) return known.isYes;
    if (!this.isAsking)
      void this.ask(
        `\nIn ${project}:\n${briefOf(board, task, job)}\n\nStart to ${job} ${task.id}? [y/N]`,
        key,
        steering,
      );
    return undefined;
  }

  close(): void {
    this.input.close();
  }

  private async ask(question: string, key: string, steering: string): Promise<void> {
    this.isAsking = true;
    print(question);
    const { value = "" } = (await this.lines.next()) as { value?: string };
    this.answers.set(key, { steering, isYes: /^y(es)?$/i.test(value.trim()) });
    this.isAsking = false;
  }
}
