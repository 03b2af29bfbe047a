import { fitting, pageBytes } from "../../base/budget.js";
import type { Call, Caller } from "../../base/caller.js";
import { foldName, identityOf, isSameAgent } from "../../base/identity.js";
import { LIMITS } from "../../base/limits.js";
import { withoutImpliedFolders } from "../../base/paths.js";
import { count } from "../../base/wording.js";
import { type Board, isOpen, type Task } from "../board.js";
import { type LeftBehind, leftBehindOn } from "../claims/task-work.js";
import { checkpointMismatches } from "../git/mismatches.js";
import { describeNewerPlan, newerPlan } from "../git/newer-plan.js";
import { authorsIn, byAuthor, pathsOf, statOf, statusIfAny } from "../git/uncommitted.js";
import { acknowledgeLoss } from "../isolation/routing.js";
import { eventsFor, namesOf, questionsFor } from "../news/audience.js";
import { focusOf, isOvertaken, nextStep, takeOverHint } from "../next-step.js";
import type { Project } from "../project.js";
import { describeProblem } from "../record/format.js";
import { numberOf } from "../record/ids.js";
import { isRecordFile } from "../record/record-files.js";
import type { Question, WholeTask } from "../views.js";
import { oneLine } from "../wording.js";
import { describeFolder } from "./describe-folder.js";
import { fitOverview, MOST_RECENT, MOST_TASKS, type Overview } from "./overview.js";

export interface TaskReport {
  readonly task: WholeTask;
  readonly leftBehind?: LeftBehind;
  readonly notes: readonly string[];
}

export interface Resumption extends Overview {
  readonly questions: readonly Question[];
}

/** The kinds of event that the same reply has among its questions or its news. */
const SHOWN_ELSEWHERE = new Set(["question", "answer", "task"]);
const GUIDES = ["AGENTS.md", "CLAUDE.md"];
const WITHOUT_A_PLAN = "Reading and editing files needs no plan: start with list_files or search_files.";

export async function resumeTask(project: Project, call: Call, taskId: string): Promise<TaskReport> {
  const { git } = project.workingCopy;
  const board = await project.board();
  const task = board.demand(taskId);
  const previous = board.lastClaimOn(task.id);
  const wasLeft = previous !== undefined && previous.state !== "live" && isOpen(task);
  const view = wasLeft ? await statusIfAny(git, call) : {};
  const recent = board.checkpointsOf(task.id).slice(-MOST_RECENT);
  return {
    task: board.whole(task),
    leftBehind: wasLeft ? await leftBehindOn(project, board, task, previous, view, call) : undefined,
    notes: await checkpointMismatches(git, call, recent, board.record.checkpoints.content.rows),
  };
}

export async function resume(project: Project, call: Call, since: number | undefined): Promise<Resumption> {
  const { caller } = call;
  const { git, changes } = project.workingCopy;
  const change = changes.position();
  const { board, position } = await project.snapshot();
  const { state, plan, checkpoints, decisions } = board.record;
  const rows = checkpoints.content.rows.toSorted((a, b) => numberOf(b.id) - numberOf(a.id));
  const [{ notes, ...view }, mismatches, guides, newer] = await Promise.all([
    statusIfAny(git, call, { withAuthors: true }),
    checkpointMismatches(git, call, rows.slice(0, MOST_RECENT), rows),
    guidesFor(project, caller),
    newerPlan(git, call, board),
  ]);

  const { status } = view;
  // To git, all in a folder with no repository is uncommitted work on a branch.
  const isPlainFolder = view.repository?.exists === false;
  const uncommitted = (await authorsIn(view)).filter(({ author }) => author !== undefined || !isPlainFolder);
  const last = project.agents.readPositionOf(caller);
  const from = since ?? last.event;
  const events = from === null ? [] : eventsFor(board, caller, project.events.between(from, position));
  const changedFiles = last.change === null ? [] : await changedByOthers(project, caller, last.change);
  project.store.ifRoom(() => project.agents.noteSeen(caller, { event: position, change }));

  const focus = newer && isOvertaken(board, caller, newer) ? undefined : focusOf(board, caller);
  const isToBuild = focus?.action === "claim" || focus?.action === "continue";
  const previous = focus?.action === "claim" ? board.lastClaimOn(focus.task.id) : undefined;
  if (newer !== undefined) notes.push(describeNewerPlan(newer));
  if (status?.operation !== undefined)
    notes.push(`A ${status.operation} is under way. Checkpoints fail until it ends.`);
  notes.push(...acknowledgeLoss(project, caller), ...project.landings.unheardFailures(board, caller));
  const isolated = board.worktrees.get(board.heldBy(caller)?.taskId ?? "");
  if (isolated)
    notes.push(
      `Your tools act in the worktree of ${isolated.taskId}, on ${isolated.branch}. git_status shows what is uncommitted there.`,
    );
  const { questions, cut } = questionsToShow(board, caller);
  const overview = fitOverview({
    goal: state.content.goal,
    phase: state.content.phase,
    branch: isPlainFolder ? null : (status?.branch ?? null),
    contents: isPlainFolder ? describeFolder(pathsOf(status).filter((path) => !board.isRecordFile(path))) : undefined,
    blueprint: plan.content.blueprint,
    guides,
    directives: board.directivesFor(caller, isToBuild ? focus.task : undefined).toReversed(),
    task: focus && board.whole(focus.task),
    leftBehind: focus && previous && (await leftBehindOn(project, board, focus.task, previous, view, call)),
    counts: board.counts,
    tasks: byRelevance(board, caller).map((task) => board.whole(task)),
    decisions: decisions.content.decisions.filter(({ supersededBy }) => supersededBy === null).toReversed(),
    checkpoints: rows,
    landings: project.landings.queue.list(),
    uncommitted: byAuthor(uncommitted, "outside Baton"),
    events: events.flatMap(({ event }) => (SHOWN_ELSEWHERE.has(event.kind) ? [] : event.text)).toReversed(),
    changedFiles,
    problems: [...board.problems.map(describeProblem), ...mismatches],
    next: [
      nextStep(board, caller, newer),
      takeOverHint(board, caller),
      isPlainFolder && board.tasks.length === 0 && WITHOUT_A_PLAN,
    ]
      .filter(Boolean)
      .join(" "),
    since: position,
    notes,
  });
  return { questions, ...overview, ...(cut && { truncated: true, notes: [...overview.notes, cut] }) };
}

/**
 * Whole: the questions that are put to the caller, and its own latest. Others' are cut to a line. They have room of their
 * own, so that they crowd out nothing and nothing shortens them.
 */
function questionsToShow(board: Board, caller: Caller): { questions: Question[]; cut?: string } {
  const names = namesOf(board, caller);
  const latest = [...board.questions.filter(({ answer }) => answer !== null), ...board.openQuestions].reverse();
  const own = latest.filter(({ from }) => names.has(foldName(from))).slice(0, MOST_RECENT);
  const whole = new Set([...questionsFor(board, caller), ...own]);
  const others = latest.filter((question) => !whole.has(question)).slice(0, MOST_RECENT);
  const brief = others.map(({ question, options, answer, ...rest }) => ({
    ...rest,
    question: oneLine(question, 200),
    options: options.map((option) => oneLine(option, 40)),
    answer: answer && oneLine(answer, 200),
  }));
  const questions = fitting([...whole, ...brief], pageBytes() - 2 * LIMITS.resumeCharacters);
  const missing = board.openQuestions.length - questions.filter(({ answer }) => answer === null).length;
  return {
    questions,
    cut: missing > 0 ? `Not shown: ${count(missing, "more open question")} (PROJECT_STATE.md).` : undefined,
  };
}

/** What the caller holds, what needs a review, what it could take, what others hold, and then the rest. */
function byRelevance(board: Board, caller: Caller): Task[] {
  const held = board.liveClaims.map(({ taskId }) => board.demand(taskId));
  const having = (status: string): Task[] => board.openTasks.filter((task) => task.status === status);
  const own = board.heldBy(caller);
  const groups = [
    own ? [board.demand(own.taskId)] : [],
    having("review"),
    board.readyFor(caller),
    held,
    having("blocked"),
    [...board.ready],
  ];
  // The first few of each kind come ahead of the rest, so that no kind crowds the others out.
  const ordered = [...groups.flatMap((group) => group.slice(0, 3)), ...held];
  const latest = board.tasks.slice(-MOST_TASKS).reverse();
  return [...new Set([...ordered, ...groups.flat(), ...board.openTasks, ...latest])].slice(0, MOST_TASKS);
}

async function guidesFor({ workingCopy }: Project, { principal }: Caller): Promise<string[]> {
  const workspace = workingCopy.workspace.as(principal);
  const found = await Promise.all(GUIDES.map((name) => statOf(workspace, name)));
  return GUIDES.filter((_, index) => found[index] !== undefined);
}

async function changedByOthers({ workingCopy }: Project, caller: Caller, after: number): Promise<string[]> {
  const workspace = workingCopy.workspace.as(caller.principal);
  const entries = (await workingCopy.changes.pathHistory.lastChanges({ after })).filter(
    (entry) => !isSameAgent(entry, identityOf(caller)),
  );
  const shown = withoutImpliedFolders(
    entries,
    ({ path }) => [path],
    ({ kind }) => kind === "folder",
  );
  const paths = new Set(shown.map(({ path }) => path).reverse());
  return [...paths].filter((path) => !isRecordFile(workspace.mounts, path) && workspace.allows(path, "read"));
}
