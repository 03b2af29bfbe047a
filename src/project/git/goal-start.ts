import { pace } from "../../base/pace.js";
import type { Rewriter } from "../../git/branches/rewrite.js";
import { trailersOf } from "../../git/commits/message.js";
import type { Board } from "../board.js";
import { parseRecordFile } from "../record/format.js";
import { PROJECT_STATE } from "../record/project-state.js";

export interface GoalSearch {
  readonly board: Board;
  readonly tip: string;
  /** The task of each commit that has no trailer to say so. */
  readonly adopted: ReadonlyMap<string, string>;
  /** False for a repository below the root, whose history says nothing of the goal. */
  readonly holdsRecord: boolean;
  readonly signal: AbortSignal;
}

/** The task that a commit's trailers name. A person's own `Task:` has no `Agent:` beside it. */
export function taskIn(message: string): string | undefined {
  const trailers = trailersOf(message);
  return "Agent" in trailers ? trailers.Task : undefined;
}

/**
 * The commit below the goal's first one: null if there is none below, and undefined if the goal has no commit.
 *
 * Planning commits nothing, so work can precede the first commit that holds the goal. The goal therefore begins with the
 * oldest commit, since another goal was last committed, that holds this one or belongs to a task in the plan.
 */
export async function goalStart(rewriter: Rewriter, search: GoalSearch): Promise<string | null | undefined> {
  const { board, tip, adopted } = search;
  const { first, former = null } = search.holdsRecord ? await goalChange(rewriter, search) : {};
  let start: string | null | undefined;
  for await (const { summary, parents, message } of rewriter.log({ base: former, tip: first ?? tip })) {
    const taskId = taskIn(message) ?? adopted.get(summary.commit);
    if (summary.commit === first || board.isInPlan(taskId ?? "")) start = parents[0] ?? null;
  }
  return start;
}

/** The commit since which PROJECT_STATE.md has held the present goal, and the one that changed the file before it. */
async function goalChange(
  rewriter: Rewriter,
  { board, tip, signal }: GoalSearch,
): Promise<{ first?: string | undefined; former?: string }> {
  let first: string | undefined;
  // Every checkpoint rewrites the status. A version that is the same down to there need not be parsed.
  let opening: string | undefined;
  for await (const { commit, text } of rewriter.versions(PROJECT_STATE.file, tip)) {
    await pace(signal);
    if (opening === undefined || !text.startsWith(opening)) {
      const { goal, sections } = (await parseRecordFile(PROJECT_STATE, text)).content;
      if (text === "" || goal !== board.record.state.content.goal) return { first, former: commit };
      const statusLine = sections.status?.heading.start ?? 0;
      if (sections.goal && sections.goal.end <= statusLine) opening = text.split("\n", statusLine + 1).join("\n");
    }
    first = commit;
  }
  return { first };
}
