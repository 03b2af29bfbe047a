import { BatonError } from "../../base/errors.js";
import { pacedForEach } from "../../base/pace.js";
import { showName } from "../../base/wording.js";
import type { NewCommit, Span } from "../../git/branches/rewrite.js";
import { trailersOf } from "../../git/commits/message.js";
import type { Repository } from "../../git/repository.js";
import type { Board } from "../board.js";
import type { CallScope } from "../project.js";
import { RECORD_FILES } from "../record/record-files.js";
import { shortCommit } from "../wording.js";
import { adoptedCommits, type Adoption } from "./adoptions.js";
import {
  describeGroup,
  type Description,
  commitMessageOf,
  type CommitGroup,
  squashedMessage,
} from "./export-messages.js";
import { goalStart, taskIn } from "./goal-start.js";
import { CHECKPOINT_NAME } from "./history.js";
import { renumberingIn } from "./renumbering.js";
import { TAKE_OUT_TRAILER } from "./task-commits.js";

export interface ExportRequest {
  readonly name: string;
  /** By default, where the goal began. */
  readonly from?: string | undefined;
  readonly squash?: boolean | undefined;
}

export interface Exported {
  readonly commit: string;
  /** What the branch is to be compared with. Null when it begins with the first commit. */
  readonly from: string | null;
  readonly commits: number;
  readonly notes: readonly string[];
}

interface History {
  /** The commit on which the first group stands. */
  readonly fork: string | null;
  readonly groups: readonly CommitGroup[];
  /** The four files, under each spelling that git has for them. */
  readonly recordFiles: readonly string[];
}

const tasksByCommit = (adoptions: readonly Adoption[]): Map<string, string> =>
  new Map(adoptions.map(({ commit, taskId }) => [commit, taskId]));

/** Makes a branch for a pull request: the current branch's work, without the record. */
export async function exportBranch(
  { project, call: { signal } }: CallScope,
  repository: Repository,
  { name, from, squash }: ExportRequest,
): Promise<Exported> {
  const { rewriter } = repository;
  await rewriter.check(name, CHECKPOINT_NAME);
  const board = await project.board();
  const tip = await rewriter.resolve("HEAD");
  const adoptions = await adoptedCommits(project, repository);
  const holdsRecord = repository.folder === ".";

  const named = from === undefined ? undefined : await rewriter.resolve(from);
  const base =
    named === undefined
      ? await goalStart(rewriter, { board, tip, adopted: tasksByCommit(adoptions), holdsRecord, signal })
      : await repository.mergeBase(named, tip);
  if (base === undefined) throw nothingToExport("no commit belongs to the present goal");

  const span = { base, tip };
  const adopted = tasksByCommit(adoptions.filter(({ paths, isSure }) => isSure && paths === undefined));
  const { fork, groups, recordFiles } = await readHistory(repository, board, span, adopted, holdsRecord);
  const last = groups.at(-1)?.commits.at(-1);
  if (last === undefined || !(await rewriter.differs(span, recordFiles))) {
    const since = base === null ? "" : ` since ${shortCommit(base)}`;
    throw nothingToExport(`apart from the handoff files, the commits${since} change nothing`);
  }

  const parts: Description[] = [];
  const commits: NewCommit[] = [];
  await pacedForEach(groups, signal, (group) => {
    const part = describeGroup(board, group);
    const { tree, time } = group.commits.at(-1) ?? last;
    const merges = group.commits.find((commit) => commit.merges)?.merges;
    parts.push(part);
    commits.push({ tree, time, merges, author: part.person, message: commitMessageOf(part) });
  });
  if (squash) {
    const message = squashedMessage(board.record.state.content.goal ?? name, parts);
    commits.splice(0, Infinity, { tree: last.tree, time: last.time, message });
  }
  const { commit, notes } = await rewriter.write(squash ? base : fork, commits, recordFiles);
  await repository.createBranch(name, CHECKPOINT_NAME, commit);
  if (from !== undefined && named !== base) {
    notes.push(`${showName(from)} has commits that this branch lacks, so the export starts where the two parted.`);
  }
  return { commit, from: base, commits: commits.length, notes };
}

/** Drops the commits that change only the record, and joins those of one task that are then adjacent. */
async function readHistory(
  repository: Repository,
  board: Board,
  span: Span,
  adopted: ReadonlyMap<string, string>,
  holdsRecord: boolean,
): Promise<History> {
  const recordFiles = new Set(holdsRecord ? RECORD_FILES : []);
  const groups: CommitGroup[] = [];
  const renumbered = await renumberingIn(repository);
  let fork: string | null | undefined;
  for await (const [commit, files] of repository.rewriter.commits(span)) {
    if (fork === undefined) fork = commit.parent;
    const ofRecord = files.filter((file): file is string => file !== undefined && board.isRecordFile(file));
    for (const file of ofRecord) recordFiles.add(file);
    const trailers = trailersOf(commit.message);
    const isPersonsEmptyCommit = files.length === 0 && !("Agent" in trailers);
    if (ofRecord.length === files.length && !isPersonsEmptyCommit && commit.merges === undefined) continue;

    // Beside a served subfolder there may be another project, whose tasks have the same ids.
    const mayBeWork = files.some((file) => file !== undefined) && !(TAKE_OUT_TRAILER in trailers);
    const named = mayBeWork ? (taskIn(commit.message) ?? adopted.get(commit.commit)) : undefined;
    const taskId = renumbered?.(named, commit.commit) ?? named;
    const group = groups.at(-1);
    if (taskId !== undefined && group?.taskId === taskId) group.commits.push(commit);
    else groups.push({ taskId, commits: [commit] });
  }
  return { fork: fork ?? null, groups, recordFiles: [...recordFiles] };
}

function nothingToExport(reason: string): BatonError {
  return new BatonError(
    "NOT_FOUND",
    `There is nothing to export: ${reason}.`,
    "Commit the work first, or name an earlier commit as from.",
  );
}
