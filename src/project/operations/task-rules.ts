// What update_plan and checkpoint share: the check, the change of status, and how both reach the files.

import { isDeepStrictEqual } from "node:util";
import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { listSome } from "../../base/wording.js";
import type { CheckResult } from "../../execution/run/checks.js";
import { type Board, isOpen, requiresCheck } from "../board.js";
import { codeSpan, tidy } from "../markdown/escaping.js";
import type { Project } from "../project.js";
import { timestamp } from "../record/ids.js";
import type { PlanLog } from "../record/plan-log.js";
import { revisePlan, type WrittenTask } from "../record/plan-writing.js";
import { revise, type RevisedFile } from "../record/record-files.js";
import type { TaskStatus } from "../views.js";
import { nameTask, oneLine } from "../wording.js";

/** The Verification text for each check that a call ran, by its command. */
export type Verifications = ReadonlyMap<string, string>;

const NO_RUNNER: CheckResult = { state: "unverified", reason: "this server does not run commands" };

/** Runs the checks of tasks that are about to get these statuses. Never call it under the lock. */
export async function runChecks(project: Project, call: Call, tasks: readonly WrittenTask[]): Promise<Verifications> {
  const verifications = new Map<string, string>();
  for (const { id: taskId, check: command, status } of tasks) {
    if (command === null || !requiresCheck(status) || verifications.has(command)) continue;
    const outcome = (await project.checkRunner?.({ taskId, command }, call)) ?? NO_RUNNER;
    if (outcome.state === "failed") {
      const exit = outcome.exitCode === null ? "" : ` with exit code ${outcome.exitCode}`;
      throw new BatonError(
        "CHECK_FAILED",
        `The check of ${taskId} failed${exit}, so nothing was recorded: ${command}\n${outcome.output}`,
        "Fix the cause and call again. To save unfinished work, call checkpoint with status in_progress or blocked.",
        { details: { taskId, exitCode: outcome.exitCode } },
      );
    }
    if (outcome.state === "running") {
      throw new BatonError(
        "TIMEOUT",
        `The check of ${taskId} is still running, so nothing is recorded yet.${outcome.output ? `\n${outcome.output}` : ""}`,
        "Make the same call again to wait for it.",
      );
    }
    const passed = `verified: the check passed at ${timestamp(project.clock.now())}`;
    verifications.set(
      command,
      outcome.state === "passed" ? passed : oneLine(tidy(`unverified, because ${outcome.reason}`), 300),
    );
  }
  return verifications;
}

/** The text of a task's Verification field once the task has its new status. Null leaves the field out. */
export function verificationOf(board: Board, task: WrittenTask, verifications: Verifications): string | null {
  if (!requiresCheck(task.status)) return null;
  const former = board.formerCheck(task.id);
  if (former !== undefined && former !== task.check) {
    const edit = task.check === null ? "removed from" : "replaced in";
    return `unverified, because its check was ${edit} the file. It was ${codeSpan(oneLine(former, 200))}`;
  }
  if (task.check === null) return null;
  const verification = verifications.get(task.check);
  if (verification === undefined) {
    throw new BatonError("CONFLICT", `${task.id} was changed while its check ran.`, "Call again.", { retryable: true });
  }
  // A reviewer who cannot run the check does not undo the builder's proof.
  const old = task.item?.properties;
  const isProven = old?.status === "review" && old.check === task.check && old.verification?.startsWith("verified");
  return isProven && !verification.startsWith("verified") ? old.verification : verification;
}

/** A note for when a check is set or handed out, so that nobody counts on a server that cannot run it. */
export function noRunnerNote({ checkRunner }: Project, advice: string): string[] {
  return checkRunner === undefined ? [`This server does not run commands, so it runs no check. ${advice}`] : [];
}

export function unverifiedNote({ id, verification }: Pick<WrittenTask, "id" | "verification">): string[] {
  return verification?.startsWith("unverified") ? [`${id} is recorded as ${verification.replace(/\.$/, "")}.`] : [];
}

/** Work that is accepted after a review was done by whoever submitted it. */
export function completerOf(board: Board, task: WrittenTask, author: string): string | null {
  if (task.status !== "done") return null;
  const submitted = task.item?.properties.status === "review" ? board.checkpointsOf(task.id).at(-1)?.author : undefined;
  return submitted !== undefined && /^[^()]{1,64}$/.test(submitted) ? submitted : author;
}

/** The plan with these tasks in it. Tasks that had no id in the file now get theirs. */
export async function planWith(
  board: Board,
  tasks: readonly WrittenTask[],
  blueprint?: string,
): Promise<RevisedFile<PlanLog>> {
  const written = new Set(tasks.map(({ id }) => id));
  const unnamed = board.tasks.filter(({ id, item }) => item.line.id === undefined && !written.has(id));
  const nextNumber = board.nextNumber + tasks.filter(({ item }) => item === undefined).length;
  const change = { tasks: [...unnamed, ...tasks], blueprint, nextNumber };
  const plan = await revise(board.record.plan, (doc, content) => revisePlan(doc, content, change));

  // Odd Markdown around a task, such as a fence left open inside it, can swallow what is added.
  const readBack = new Map(plan.content.items.map(({ line, properties }) => [line.id, properties]));
  for (const { id, item, details: _details, ...properties } of change.tasks) {
    const { details: _read, ...found } = readBack.get(id) ?? {};
    if (isDeepStrictEqual(found, properties)) continue;
    const where = item === undefined ? "at the end of its Objectives" : `from line ${item.block.start + 1}`;
    throw new BatonError(
      "CONFLICT",
      `${id} would not read back as it was written, because of the Markdown in ${plan.format.file} ${where}.`,
      "Mend it with the file tools, for example by closing a code fence, then call again.",
    );
  }
  return plan;
}

/** Ends the claim on a task that is no longer in progress, and deletes the claim of a finished one. */
export function settleClaim(project: Project, { id, status }: { id: string; status: TaskStatus }): void {
  if (!isOpen({ status })) project.claims.forget(id);
  else if (status !== "in_progress") project.claims.end(id);
}

/** The value of Active Task in PROJECT_STATE.md. */
export function activeTaskOf(board: Board): string {
  const active = board.tasks.filter((task) => ["in_progress", "review"].includes(board.statusOf(task)));
  const shown = active.map((task) => nameTask(task) + (task.status === "review" ? " in review" : ""));
  if (active.length > 0) return listSome(shown, 3);
  const [next] = board.ready;
  if (next !== undefined) return `None. Next is ${nameTask(next)}`;
  return board.tasks.length > 0 && !board.tasks.some(isOpen) ? "None. Every task is finished" : "None";
}

export function newlyReady(before: Board, after: Board): string[] {
  const known = new Set([...before.ready].map(({ id }) => id));
  return [...after.ready].map(({ id }) => id).filter((id) => !known.has(id));
}
