import type { RunJob } from "../../base/caller.js";
import type { Board, Task } from "../../project/board.js";
import { callerOf, type Run } from "../../project/runs/run-table.js";
import { shorten } from "../../project/wording.js";
import { bullets, directivesText, fitTask, hanging, joinBlocks, wholeTaskText } from "../../tools/handoff/task-text.js";
import { inFull } from "./ending.js";

const LONGEST_BLUEPRINT = 8_000;
const MOST_DECISIONS = 50;

export interface PromptParts {
  readonly job: RunJob;
  readonly check: string | undefined;
  /** Whether a reviewer is started for what is submitted. */
  readonly hasReviewer: boolean;
  /** The task's earlier runs, the latest first. */
  readonly earlier: readonly Run[];
}

/** All that the plan tells a run. */
export function briefOf(board: Board, task: Task, job: RunJob): string {
  const { state, plan, decisions } = board.record;
  const { goal } = state.content;
  const { blueprint } = plan.content;
  const inForce = decisions.content.decisions.filter(({ supersededBy }) => supersededBy === null);
  const fitted = fitTask({ ...board.whole(task), claim: null, claimedBy: null, ready: false });
  const caller = callerOf({ id: 0, job, taskId: task.id, agent: job });
  return joinBlocks([
    goal && hanging("Goal:", goal),
    blueprint && hanging("Blueprint:", shorten(blueprint, LONGEST_BLUEPRINT)),
    directivesText(board.directivesFor(caller, job === "build" ? task : undefined)),
    bullets(
      inForce.length > MOST_DECISIONS ? "Decisions (the latest; DECISIONS.md has the rest):" : "Decisions:",
      inForce.slice(-MOST_DECISIONS).map(({ id, title, decision }) => `${id} ${title}: ${shorten(decision, 1_000)}`),
    ),
    `Task: ${wholeTaskText(fitted.task)}`,
    ...fitted.notes,
  ]);
}

export function promptFor(task: Task, brief: string, parts: PromptParts): string {
  const { job, earlier } = parts;
  const setback = earlier.find(({ outcome }) => outcome === "failed" || outcome === "sent back" || outcome === "done");
  const lastTime = setback && setback.outcome !== "done" ? inFull(setback) : undefined;
  const who = job === "build" ? "a builder" : "a reviewer";
  return `${joinBlocks([
    `You are ${who} in a Baton project, started for the task ${task.id} alone. Nobody reads your replies: only what you do through Baton's tools counts.`,
    brief,
    lastTime && hanging("What went wrong last time:", lastTime),
    job === "build" ? builderSteps(task, parts) : reviewerSteps(task),
  ])}\n`;
}

function builderSteps({ id, needsReview }: Task, { check, hasReviewer, earlier }: PromptParts): string {
  return `${id} is claimed for you, and this folder is its own git worktree.${earlier.length > 0 ? ` Earlier work is in it: read git_diff with taskId ${id} first.` : ""}
1. Do this task and no more. Follow AGENTS.md or CLAUDE.md if there is one, and act on any news from Baton.${check === undefined ? "" : ` You may run the project's check: ${check}`}
2. Call checkpoint with a summary and status ${needsReview || hasReviewer ? "review" : "done"}. It commits for you, so do not commit with git. If it reports a conflict or a failed check, mend that and call it again. After TIMEOUT, repeat the call. If the landing steps aside, end your turn.
3. For a decision that is not yours, call ask and end your turn. You are started again with the answer. If the task cannot be done, call checkpoint with status blocked and the reason.
4. Add other work that you find as tasks, with update_plan.`;
}

function reviewerSteps({ id }: Task): string {
  return `1. Call git_diff with taskId ${id}, and read what else you need. Judge the diff against the task, not the summary. You cannot edit.
2. Call update_plan with tasks: [{id: "${id}", status: "done"}] to accept it. Otherwise set todo, with a note that says exactly what to change. After TIMEOUT, repeat the call. If its check fails, send it back.`;
}
