// What a call has to carry besides its own work, once a server has several projects.
import pMap from "p-map";
import { fitting } from "../../base/budget.js";
import { invalid, messageOf } from "../../base/errors.js";
import { type ProjectEntry, tagOf } from "../../base/project-rights.js";
import type { Board } from "../../project/board.js";
import { objectionToReadingRecord } from "../../project/path-limits.js";
import type { Project } from "../../project/project.js";
import type { TaskCounts } from "../../project/views.js";
import { describeCounts, oneLine } from "../../project/wording.js";
import type { Reply } from "../tool.js";
import type { ProjectAccess, Projects } from "./router.js";

export interface ProjectSummary {
  readonly name: string;
  readonly goal: string | null;
  /** Null if the plan is closed to the caller, or cannot be read. */
  readonly counts: TaskCounts | null;
  readonly problem?: string;
}

const OPENED_AT_ONCE = 4;
const LIST_BYTES = 20_000;
const ASK_WHICH = "Call resume with project, and send project with every call. If the user has not said which, ask.";

/** The argument `project`. Some models fill in null or "" for an argument that they do not mean. */
export function projectNameOf(stated: unknown): string | undefined {
  if (stated === undefined || stated === null) return undefined;
  if (typeof stated === "string" || typeof stated === "number") return String(stated).trim() || undefined;
  throw invalid("project must be a string.", "Send the name of one project. A call acts in only one.");
}

/** @param more Gives further fields for each project that can be read. */
export function summariesOf<More extends object>(
  projects: Projects,
  accesses: readonly ProjectAccess[],
  more?: (project: Project, board: Board) => More,
): Promise<(ProjectSummary | (ProjectSummary & More))[]> {
  const read = async (project: Project): Promise<Omit<ProjectSummary, "name">> => {
    const board = await project.board();
    const { goal } = board.record.state.content;
    return { goal: goal && oneLine(goal, 100), counts: board.counts, ...more?.(project, board) };
  };
  const summarise = async ({ entry, principal }: ProjectAccess): Promise<ProjectSummary> => {
    const unread = { name: entry.name, goal: null, counts: null };
    if (objectionToReadingRecord(principal) !== undefined) return unread;
    try {
      return { ...unread, ...(await projects.use(entry, read, true)) };
    } catch (error) {
      return { ...unread, problem: messageOf(error) };
    }
  };
  return pMap(accesses, summarise, { concurrency: OPENED_AT_ONCE });
}

export function describeSummary({ goal, counts, problem }: ProjectSummary): string {
  if (counts === null) return problem ?? "Its plan is outside your paths.";
  return `${goal ?? "No goal yet"}${counts.total === 0 ? "" : ` (${describeCounts(counts)})`}`;
}

/** @param reply What `resume` says of the first project, if the caller gets that. */
export function withSummaries(summaries: readonly ProjectSummary[], reply?: Reply): Reply {
  const projects = fitting(summaries, LIST_BYTES);
  const rest = summaries.slice(projects.length).map(({ name }) => name);
  const list = ["Projects:", ...projects.map((each) => `- ${each.name}: ${describeSummary(each)}`)].join("\n");
  const notes = [...(reply?.notes ?? []), ...(rest.length > 0 ? [`There are also: ${rest.join(", ")}.`] : [])];
  return reply === undefined
    ? { data: { projects, next: ASK_WHICH }, text: `${list}\n\nNext: ${ASK_WHICH}`, notes }
    : { data: { ...reply.data, projects }, text: `${list}\n\n${reply.text}`, notes };
}

/** Two projects may answer one query, and a position in the one would silently skip items in the other. */
export function withTaggedCursor(reply: Reply, entry: ProjectEntry): Reply {
  const { nextCursor } = reply.data as { nextCursor?: unknown };
  if (typeof nextCursor !== "string" || entry.isFirst) return reply;
  const tag = (text: string): string => text.replaceAll(nextCursor, nextCursor + tagOf(entry));
  const data = { ...reply.data, nextCursor: tag(nextCursor) };
  return { ...reply, data, text: tag(reply.text), notes: reply.notes?.map(tag) };
}

export function withoutCursorTag(args: Record<string, unknown>, entry: ProjectEntry): Record<string, unknown> {
  if (typeof args.cursor !== "string") return args;
  const [cursor = ""] = args.cursor.split(".", 1);
  if (args.cursor.trimEnd() === cursor.trimEnd() + tagOf(entry)) return { ...args, cursor };
  throw invalid(
    "The cursor is damaged, or belongs to another project.",
    "Pass nextCursor unchanged with the same arguments as before, or leave it out to start again.",
  );
}
