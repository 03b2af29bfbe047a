import type { Command } from "commander";
import { OWNER } from "../../base/caller.js";
import { messageOf } from "../../base/errors.js";
import { isOpen } from "../../project/board.js";
import { isForOwner } from "../../project/claims/agents.js";
import { describeNewerPlan, newerPlan } from "../../project/git/newer-plan.js";
import { describeProblem } from "../../project/record/format.js";
import type { Run } from "../../project/runs/run-table.js";
import { serverCall } from "../../project/server-call.js";
import type { BoardView, Question, QueuedLanding, TaskCounts, WholeTask } from "../../project/views.js";
import {
  describeCounts,
  describeLanding,
  describeQuestion,
  oneLine,
  shortCommit,
  statusWords,
} from "../../project/wording.js";
import { describeSummary, type ProjectSummary, summariesOf } from "../../tools/calls/many-projects.js";
import { describeRun } from "../build/display.js";
import { settingsOf, withBaton } from "../open.js";
import { locate, type Location } from "../projects/locate.js";
import { columns, ownCommand, print } from "../terminal.js";
import type { Server } from "../wiring/server.js";

const USUAL_TASKS = 30;
const USUAL_CHECKPOINTS = 5;
const USUAL_RUNS = 5;

export function addStatus(program: Command): void {
  const status = program
    .command("status")
    .description("show open questions, the goal, the tasks, who holds them and the latest checkpoints")
    .option("--all", "show every task, run and checkpoint")
    .option("--json", "print the whole board as JSON")
    .action(({ all = false, json }: { all?: boolean; json?: boolean }) => {
      const settings = settingsOf(status);
      const location = locate(settings);
      // A program that names the first project by WORKSPACE_ROOT goes on getting its board.
      const isNamed = json && settings.provenance.WORKSPACE_ROOT?.origin !== "default";
      if (location.isUndecided && !isNamed) return printProjects(status, location, json);
      return withBaton(
        status,
        async ({ project }) => {
          const runs = project.runs
            .all()
            .map((run) => ({ ...project.runs.settled(run), log: project.runs.logOf(run) }));
          const board = await project.board();
          const view = { ...board.view(), landings: project.landings.queue.list(), runs };
          if (json) return print(JSON.stringify(view, undefined, 2));
          const newer = await newerPlan(project.workingCopy.git, serverCall("resume"), board);
          if (project.pause.since !== undefined) print("The workspace is paused.\n");
          if (newer !== undefined) print(`${describeNewerPlan(newer)}\n`);
          print(describeBoard({ ...view, counts: board.counts }, all));
        },
        location,
      );
    });
}

async function printProjects(command: Command, location: Location, json = false): Promise<void> {
  const summarise = ({ pipeline: { router } }: Server): Promise<ProjectSummary[]> =>
    summariesOf(router.projects, router.accessOf(OWNER));
  const projects: ProjectSummary[] = [];
  for (const project of location.projects) {
    const broken = (error: unknown): ProjectSummary[] => [
      { name: project.name, goal: null, counts: null, problem: messageOf(error) },
    ];
    projects.push(...(await withBaton(command, summarise, { ...location, project }).catch(broken)));
  }
  if (json) return print(JSON.stringify({ projects }, undefined, 2));
  print(columns(projects.map((summary) => [summary.name, describeSummary(summary)])));
}

function describeBoard(
  board: BoardView & { landings: readonly QueuedLanding[]; runs: readonly Run[]; counts: TaskCounts },
  all: boolean,
): string {
  const { goal, phase, directives, problems } = board;
  const checkpoints = board.checkpoints
    .slice(all ? 0 : -USUAL_CHECKPOINTS)
    .map(({ id, commit, time, author, taskId = "", summary }) =>
      [id, shortCommit(commit), time, author, taskId, summary].map((cell) => oneLine(cell, 60)),
    );
  const sections = {
    Directives: directives.map(({ to, text }) => [to, oneLine(text, 100)]),
    Runs: board.runs
      .filter(({ outcome }, position) => all || outcome === undefined || position < USUAL_RUNS)
      .map((run) => describeRun(run, Date.now()))
      .reverse(),
    "Landing queue": board.landings.map((landing, position) => [describeLanding(landing, position)]),
    Checkpoints: checkpoints,
    Problems: problems.map((problem) => [describeProblem(problem)]),
  };
  return [
    ...describeQuestions(board.questions),
    columns([
      ["Goal", oneLine(goal ?? "none yet", 200)],
      ["Phase", oneLine(phase ?? "none", 100)],
    ]),
    describeTasks(board.tasks, board.counts, all),
    ...Object.entries(sections).flatMap(([name, rows]) => (rows.length > 0 ? `${name}\n${columns(rows, "  ")}` : [])),
  ].join("\n\n");
}

function describeQuestions(questions: readonly Question[]): string[] {
  const open = questions
    .filter(({ answer }) => answer === null)
    .toSorted((a, b) => Number(isForOwner(b.to)) - Number(isForOwner(a.to)));
  const [first] = open;
  if (first === undefined) return [];
  const lines = open.map((question) => `  ${describeQuestion(question).replaceAll("\n", "\n    ")}`);
  return [["Questions", ...lines, `  To answer: ${ownCommand()} answer ${first.id} "your answer"`].join("\n")];
}

function describeTasks(tasks: readonly WholeTask[], counts: TaskCounts, all: boolean): string {
  if (tasks.length === 0) return "There are no tasks yet.";
  const isActive = (task: WholeTask): boolean => isOpen(task) && task.status !== "todo";
  const wanted = [...tasks.filter(isActive), ...tasks.filter(({ ready }) => ready), ...tasks.filter(isOpen), ...tasks];
  const kept = new Set([...new Set(wanted)].slice(0, all ? undefined : USUAL_TASKS));
  const rows = tasks.filter((task) => kept.has(task)).map(describeTask);
  const rest = tasks.length > rows.length ? [`  and ${tasks.length - rows.length} more, which --all shows`] : [];
  return [describeCounts(counts), columns(rows, "  "), ...rest].join("\n");
}

function describeTask(task: WholeTask): string[] {
  const { id, title, status, ready, assignee, claim, waitingOn, verified, branch } = task;
  const question = task.questions.find(({ answer }) => answer === null);
  const remarks = [
    claim !== null && `held by ${claim.agent} until ${claim.expires}`,
    claim === null && isOpen(task) && assignee !== null && `for ${assignee}`,
    isOpen(task) && waitingOn.length > 0 && `waits on ${oneLine(waitingOn.join(", "), 40)}`,
    isOpen(task) && question !== undefined && `waits for the answer to ${question.id}`,
    branch !== undefined && `on ${branch}`,
    verified !== null && (verified ? "verified" : "unverified"),
  ];
  return [id, ready ? "ready" : statusWords(status), oneLine(title, 60), remarks.filter(Boolean).join("; ")];
}
