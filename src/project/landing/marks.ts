// Anyone can write "verified" into the plan. These are the lines that count.

import { BatonError } from "../../base/errors.js";
import { memoize } from "../../base/lazy.js";
import { LIMITS } from "../../base/limits.js";
import type { Store } from "../../base/store/store.js";
import { decodeText } from "../../base/text/encoding.js";
import type { Git } from "../../git/git.js";
import type { Repository } from "../../git/repository.js";
import { repositoryFor } from "../git/uncommitted.js";
import { codeSpan } from "../markdown/escaping.js";
import type { PlanArchive } from "../record/archive.js";
import { parseRecordFile } from "../record/format.js";
import { PLAN_LOG, type PlanLog } from "../record/plan-log.js";
import type { TaskItem } from "../record/task-item.js";
import { serverCall } from "../server-call.js";
import { oneLine } from "../wording.js";

export interface ConfirmedMarks {
  /** By task. */
  readonly lines: ReadonlyMap<string, string>;
  /** The plan's `earlierMarks` from its next write on. */
  readonly earlierMarks: string;
}

const FIRST_OPENED = "marks.since";
const REMEMBERED = "marks.remembered";

/** The commit that a Verification line names. */
export const commitIn = (line: string | null): string | undefined =>
  /^verified\b.* commit ([\da-f]{40,64})$/.exec(line ?? "")?.[1];

/** How the trailer `Verified` names a task's check. */
export const nameOfCheck = (command: string): string => codeSpan(oneLine(command, 200));

interface ClaimedMark {
  readonly id: string;
  readonly line: string;
  readonly commit: string | undefined;
  /** The name of the task's check. */
  readonly check: string | undefined;
}

const markOf = memoize(({ line: { id }, properties: { verification: line, check } }: TaskItem): ClaimedMark | null =>
  id && line && /^verified\b/i.test(line)
    ? { id, line, commit: commitIn(line), check: check === null ? undefined : nameOfCheck(check) }
    : null,
);

const claimedMarks = (items: readonly TaskItem[]): ClaimedMark[] =>
  items
    .filter(({ properties }) => properties.verification !== null)
    .map(markOf)
    .filter((mark) => mark !== null);

const linesOf = (marks: readonly ClaimedMark[]): Map<string, string> =>
  new Map(marks.map(({ id, line }) => [id, line]));

/**
 * A line that names a commit counts if that commit has the trailers for this task and check. One that names none counts
 * if it was committed before marks named commits, or if the store remembers it because there was no commit to name.
 */
export class Marks {
  private readonly byPlan = new WeakMap<PlanLog, { archive: PlanArchive; marks: Promise<ConfirmedMarks> }>();
  /** The trailers of the commits that were found. */
  private readonly trailers = new Map<string, Record<string, string>>();
  private earlier: { readonly blob: string; readonly lines: Map<string, string> } | undefined;

  constructor(
    private readonly store: Store,
    private readonly git: Git,
  ) {
    store.ifRoom(() => store.ensureMetadata(FIRST_OPENED, () => String(Date.now())));
  }

  /** Git is asked once for each version of the plan and the archive. While it cannot answer, no line counts. */
  confirm(plan: PlanLog, archive: PlanArchive): Promise<ConfirmedMarks> {
    const known = this.byPlan.get(plan);
    if (known?.archive === archive) return known.marks;
    const confirming = this.examine(plan, archive).catch((error: unknown) => {
      this.byPlan.delete(plan);
      if (!(error instanceof BatonError) || error.retryable) throw error;
      return { lines: new Map<string, string>(), earlierMarks: plan.earlierMarks ?? "" };
    });
    this.byPlan.set(plan, { archive, marks: confirming });
    return confirming;
  }

  /** For a check that ran in place. Call it before the line is written. */
  remember(taskId: string, line: string): void {
    this.store.setMetadata(REMEMBERED, JSON.stringify({ ...this.remembered(), [taskId]: line }));
  }

  private async examine(plan: PlanLog, archive: PlanArchive): Promise<ConfirmedMarks> {
    const claimed = claimedMarks([...archive.tasks.values(), ...plan.items]);
    const repository = claimed.length > 0 ? await repositoryFor(this.git, serverCall("resume")) : undefined;
    const commits = claimed.map(({ commit }) => commit);
    const unknown = commits.filter((commit) => commit !== undefined).filter((commit) => !this.trailers.has(commit));
    for (const [commit, trailers] of (unknown.length > 0 && (await repository?.trailersOfCommits(unknown))) || [])
      this.trailers.set(commit, trailers);

    const since = Number(this.store.metadata(FIRST_OPENED) ?? Date.now());
    const blob = plan.earlierMarks ?? (await repository?.blobBefore(PLAN_LOG.file, since));
    // A record that git does not hold can only be taken as it is found, once.
    const found = blob === undefined ? Object.fromEntries(linesOf(claimed)) : {};
    this.store.ifRoom(() => this.store.ensureMetadata(REMEMBERED, () => JSON.stringify(found)));
    const earlier =
      blob && repository && commits.includes(undefined) ? await this.linesIn(repository, blob) : undefined;
    const remembered = this.remembered();

    const counts = ({ id, line, commit, check }: ClaimedMark): boolean => {
      if (commit === undefined) return (earlier?.get(id) === line && check !== undefined) || remembered[id] === line;
      const { Task, Verified } = this.trailers.get(commit) ?? {};
      return Task === id && Verified !== undefined && (check === undefined || Verified.includes(check));
    };
    const lines = new Map<string, string>();
    // A task that has come back from the archive is there twice, and the plan has the last word.
    for (const mark of claimed) {
      if (counts(mark)) lines.set(mark.id, mark.line);
      else lines.delete(mark.id);
    }
    return { lines, earlierMarks: plan.earlierMarks ?? ((earlier?.size && blob) || "") };
  }

  private remembered(): Partial<Record<string, string>> {
    return JSON.parse(this.store.metadata(REMEMBERED) ?? "{}") as Record<string, string>;
  }

  private async linesIn(repository: Repository, blob: string): Promise<Map<string, string>> {
    if (this.earlier?.blob === blob) return this.earlier.lines;
    const bytes = await repository.readBlob(blob, LIMITS.recordFileBytes);
    const { content } = await parseRecordFile(PLAN_LOG, (bytes && decodeText(bytes, {})?.text) ?? "");
    this.earlier = { blob, lines: linesOf(claimedMarks(content.items)) };
    return this.earlier.lines;
  }
}
