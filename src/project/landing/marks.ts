// Anyone can write "verified" into the plan. These are the lines that count.

import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import type { Store } from "../../base/store/store.js";
import { decodeText } from "../../base/text/encoding.js";
import type { Git } from "../../git/git.js";
import type { Repository } from "../../git/repository.js";
import { repositoryFor } from "../git/uncommitted.js";
import { codeSpan } from "../markdown/escaping.js";
import type { Archive } from "../record/archive.js";
import { parseRecordFile } from "../record/format.js";
import { PLAN_LOG, type PlanLog } from "../record/plan-log.js";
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

function claimedMarks({ items }: PlanLog): Map<string, string> {
  return new Map(
    items.flatMap(({ line: { id }, properties: { verification } }) =>
      id && verification && /^verified\b/i.test(verification) ? [[id, verification]] : [],
    ),
  );
}

/**
 * A line that names a commit counts if that commit has the trailers for this task and check. One that names none counts
 * if it was committed before marks named commits, or if the store remembers it because there was no commit to name.
 */
export class Marks {
  private readonly byPlan = new WeakMap<PlanLog, Promise<ConfirmedMarks>>();
  /** The trailers of the commits that were found. */
  private readonly trailers = new Map<string, Record<string, string>>();
  private earlier: { readonly blob: string; readonly lines: Map<string, string> } | undefined;

  constructor(
    private readonly store: Store,
    private readonly git: Git,
  ) {
    store.ifRoom(() => store.ensureMetadata(FIRST_OPENED, () => String(Date.now())));
  }

  /** Git is asked once for each version of the plan. While it cannot answer, no line counts. */
  confirm(plan: PlanLog, archive: Archive): Promise<ConfirmedMarks> {
    const known = this.byPlan.get(plan);
    if (known !== undefined) return known;
    const confirming = this.examine({ ...plan, items: [...archive.tasks.values(), ...plan.items] }).catch(
      (error: unknown) => {
        this.byPlan.delete(plan);
        if (!(error instanceof BatonError) || error.retryable) throw error;
        return { lines: new Map<string, string>(), earlierMarks: plan.earlierMarks ?? "" };
      },
    );
    this.byPlan.set(plan, confirming);
    return confirming;
  }

  /** For a check that ran in place. Call it before the line is written. */
  remember(taskId: string, line: string): void {
    this.store.setMetadata(REMEMBERED, JSON.stringify({ ...this.remembered(), [taskId]: line }));
  }

  private async examine(plan: PlanLog): Promise<ConfirmedMarks> {
    const claimed = claimedMarks(plan);
    const repository = claimed.size > 0 ? await repositoryFor(this.git, serverCall("resume")) : undefined;
    const commits = [...claimed.values()].map(commitIn);
    const unknown = commits.filter((commit) => commit !== undefined).filter((commit) => !this.trailers.has(commit));
    for (const [commit, trailers] of (unknown.length > 0 && (await repository?.trailersOfCommits(unknown))) || [])
      this.trailers.set(commit, trailers);

    const since = Number(this.store.metadata(FIRST_OPENED) ?? Date.now());
    const blob = plan.earlierMarks ?? (await repository?.blobBefore(PLAN_LOG.file, since));
    // A record that git does not hold can only be taken as it is found, once.
    const found = blob === undefined ? Object.fromEntries(claimed) : {};
    this.store.ifRoom(() => this.store.ensureMetadata(REMEMBERED, () => JSON.stringify(found)));
    const earlier =
      blob && repository && commits.includes(undefined) ? await this.linesIn(repository, blob) : undefined;
    const remembered = this.remembered();

    const checks = new Map(plan.items.map(({ line, properties }) => [line.id, properties.check]));
    const counts = ([id, line]: [string, string]): boolean => {
      const commit = commitIn(line);
      if (commit === undefined)
        return (earlier?.get(id) === line && checks.get(id) !== null) || remembered[id] === line;
      const { Task, Verified } = this.trailers.get(commit) ?? {};
      const check = checks.get(id);
      return Task === id && Verified !== undefined && (!check || Verified.includes(nameOfCheck(check)));
    };
    return {
      lines: new Map([...claimed].filter(counts)),
      earlierMarks: plan.earlierMarks ?? ((earlier?.size && blob) || ""),
    };
  }

  private remembered(): Partial<Record<string, string>> {
    return JSON.parse(this.store.metadata(REMEMBERED) ?? "{}") as Record<string, string>;
  }

  private async linesIn(repository: Repository, blob: string): Promise<Map<string, string>> {
    if (this.earlier?.blob === blob) return this.earlier.lines;
    const bytes = await repository.readBlob(blob, LIMITS.recordFileBytes);
    const { content } = await parseRecordFile(PLAN_LOG, (bytes && decodeText(bytes, {})?.text) ?? "");
    this.earlier = { blob, lines: claimedMarks(content) };
    return this.earlier.lines;
  }
}
