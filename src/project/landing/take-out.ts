import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { listSome, showName } from "../../base/wording.js";
import type { ChangeResult } from "../../files/changes/types.js";
import { type Board, isOpen, type Task } from "../board.js";
import { enforceClaim } from "../claims/enforcement.js";
import { workAmong } from "../claims/task-work.js";
import { isIdOfTwoTasks } from "../git/renumbering.js";
import { standingCommits, TAKE_OUT_TRAILER } from "../git/task-commits.js";
import { proposeCheckpoint } from "../operations/checkpoint-commit.js";
import { demandReach } from "../path-limits.js";
import type { Project } from "../project.js";
import { RECORD_FILES } from "../record/record-files.js";
import { demandAsSeen, type Seen } from "../seen.js";
import { nameTask, oneLine, shortCommit, statusWords } from "../wording.js";
import { type Advance, advance, demandRightToChange, demandUndisturbed, draftOf } from "./advance.js";
import type { Work } from "./proposal.js";
import { requiredChecks } from "./required-checks.js";
import { whoChanged } from "./task-branch.js";

export interface TakeOutRequest {
  readonly taskId: string;
  readonly repo?: string | undefined;
  readonly dryRun?: boolean | undefined;
  readonly force?: boolean | undefined;
  readonly seen?: Seen | undefined;
}

export interface TakenOut {
  readonly change: ChangeResult;
  /** Null after a dry run, and when nothing was left to take out. */
  readonly commit: string | null;
  /** After a dry run that found something to take out. */
  readonly preview?: Pick<Removal, "commits" | "objections" | "notes">;
}

interface Removal {
  readonly task: Task;
  readonly landing: Advance | undefined;
  readonly commits: readonly { readonly commit: string; readonly subject: string }[];
  readonly objections: string[];
  readonly notes: string[];
}

const NO_CHANGE = { changeId: null, files: [], fileCount: 0, diff: "", dryRun: false, value: undefined };

const describeReverted = (commits: Removal["commits"]): string =>
  `This reverts ${listSome(
    commits.map(({ commit }) => shortCommit(commit)),
    10,
  )}.`;

/** Reverts a task's work with one commit, which passes the project's check like any landing. */
export async function takeOut(project: Project, call: Call, request: TakeOutRequest): Promise<TakenOut> {
  const board = await project.board();
  const { id } = board.demand(request.taskId);
  const action = "take out";
  if (
    request.dryRun ||
    !(project.workingCopy.changes.recall(call) || (await project.landings.knows(call, { taskId: id, action })))
  ) {
    const { landing, commits, objections, notes } = await planRemoval(project, board, call, request);
    if (landing === undefined)
      return { change: { ...NO_CHANGE, dryRun: request.dryRun === true, notes }, commit: null };
    if (request.dryRun) {
      const { commit: ref } = await draftOf(landing);
      const only = new Set(landing.files.map(({ path }) => path));
      const change = await landing.repository.restore(
        { ref, path: undefined, only, spared: { paths: [], why: "" } },
        { dryRun: true, force: true },
      );
      return {
        change: {
          ...change,
          notes: [
            ...objections.map((objection) => `${objection} That needs force.`),
            describeReverted(commits),
            ...notes,
            ...(change.diffTruncated ? [`The diff is cut. git_diff with taskId ${id} shows all its work.`] : []),
          ],
        },
        commit: null,
        preview: { commits, objections, notes },
      };
    }
  }

  const result = await project.landings.land(call, { taskId: id, action }, async (locked) => {
    await demandAsSeen(project, locked.board, locked.call, request.seen);
    const { task, landing, commits, objections, notes } = await planRemoval(
      project,
      locked.board,
      locked.call,
      request,
    );
    if (landing === undefined) throw new BatonError("CONFLICT", notes.join(" "), "Call resume with its taskId.");
    const work: Work = {
      repository: landing.repository,
      head: landing.status.commit,
      isNew: true,
      missing: [],
      absent: [],
      adopted: [],
      objections,
      notes: [describeReverted(commits), ...notes],
      draft: landing.repository.folder === "." ? () => draftOf(landing) : undefined,
      commit: ({ message, trailers }, expected) =>
        advance(
          locked.held,
          landing,
          { message, trailers: { ...trailers, Task: undefined, [TAKE_OUT_TRAILER]: id } },
          expected,
        ),
    };
    // In place, a check would see the files as they were before.
    const required = work.draft
      ? await requiredChecks(project, { check: null }, call.caller.principal)
      : { checks: [] };
    const status = task.status === "dropped" ? "dropped" : "blocked";
    return proposeCheckpoint(
      locked,
      { summary: `Take out ${nameTask(task)}`, status, force: request.force },
      { ...task, status },
      work,
      required,
    );
  });
  const recorded = call.caller.isPerson
    ? `Committed as ${shortCommit(result.commit ?? "")}, in ${result.id}. ${id} is ${result.status} until you reopen it.`
    : `Committed as ${result.commit}, in ${result.id}. ${id} is ${result.status} until someone sets it to todo.`;
  return { change: { ...NO_CHANGE, ...result.change, notes: [recorded, ...result.notes] }, commit: result.commit };
}

async function planRemoval(
  project: Project,
  board: Board,
  call: Call,
  { taskId, repo }: TakeOutRequest,
): Promise<Removal> {
  const task = board.demand(taskId);
  demandReach(board, call.caller.principal, task);
  const warnings = enforceClaim("This takes out", board.liveClaimOn(task.id), call.caller);
  const repository = await project.workingCopy.git.open(call, {
    repo: repo ?? board.checkpointsOf(task.id).at(-1)?.repo,
  });
  const [status, commits] = await Promise.all([
    repository.rawStatus(),
    standingCommits(project, board, repository, task),
  ]);

  const dependents = board.tasks.filter(
    ({ dependsOn, status: theirs }) => dependsOn.includes(task.id) && theirs !== "dropped",
  );
  const builtOn =
    dependents.length > 0
      ? [
          `These tasks depend on ${task.id}: ${listSome(
            dependents.map((other) => `${nameTask(other)}, ${statusWords(board.statusOf(other))}`),
            10,
          )}.`,
        ]
      : [];
  const uncommitted = isOpen(task)
    ? await workAmong(project, board, await repository.withAuthors(status.entries), { task })
    : [];
  const notes = [
    ...warnings,
    ...(uncommitted.length > 0
      ? [
          `Its uncommitted work stays: ${listSome(uncommitted.map(showName))}.${call.caller.isPerson ? "" : " undo with by takes back an agent's edits."}`,
        ]
      : []),
    ...(board.hasUnlandedWork(task.id)
      ? [`What is on ${board.worktrees.get(task.id)?.branch} has not landed, and stays there.`]
      : []),
  ];
  const nothing = {
    task,
    landing: undefined,
    commits: [],
    objections: [],
    notes: [
      `The branch holds no work of ${task.id} that is left to take out.${commits.length === 0 ? " If its commits were squashed into another, Baton cannot find them." : ""}`,
      ...notes,
    ],
  };
  const [first] = commits;
  if (status.commit === null || first === undefined) return nothing;

  const { tree, clashes } = await repository.revertedTree(status.commit, commits, RECORD_FILES);
  if (clashes.length > 0) {
    const files = clashes.filter((path) =>
      project.workingCopy.workspace.as(call.caller.principal).allows(path, "read"),
    );
    const others = await whoChanged(board, repository, `${first.commit}..HEAD`, clashes, task.id);
    throw new BatonError(
      "CONFLICT",
      [
        `${task.id} cannot be taken out: its lines in ${listSome(files.map(showName), 20) || "files that you cannot read"} were changed since by ${others}. Nothing was changed.`,
        ...builtOn,
      ].join(" "),
      `Take out the later changes to those files first, or edit the files yourself: git_diff with taskId ${task.id} shows its work, and with from ${shortCommit(first.commit)} what followed.`,
      { details: { files: files.slice(0, 100) } },
    );
  }
  const landing = {
    repository,
    status,
    tree,
    parents: [status.commit],
    files: await repository.changedFiles(status.commit, tree),
  };
  if (landing.files.length === 0) return nothing;
  demandRightToChange(project.workingCopy, call.caller, landing.files);
  demandUndisturbed(board, task.id, landing);
  const doubtful = commits
    .filter(({ isSure }) => !isSure)
    .map(({ commit, subject }) => `${shortCommit(commit)} (${oneLine(subject, 60)})`);
  const objections =
    doubtful.length > 0
      ? [`This also reverts ${listSome(doubtful)}, which is known only by its files and may be a person's.`]
      : [];
  const hashes = commits.map(({ commit }) => commit);
  if (await isIdOfTwoTasks(repository, task.id, hashes))
    objections.push(`Two clones or branches each added a ${task.id}, and this reverts the work of both.`);
  return {
    task,
    landing,
    commits: commits.map(({ commit, subject }) => ({ commit, subject })),
    objections,
    notes: [...builtOn, ...notes],
  };
}
