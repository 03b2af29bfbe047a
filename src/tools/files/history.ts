import * as z from "zod";
import { LIMITS } from "../../base/limits.js";
import { count, formatBytes, showName } from "../../base/wording.js";
import type { ChangeSummary, HistoryEntry } from "../../files/changes/changes.js";
import { cursor, flag, lowered, pathArgument } from "../arguments.js";
import { Pager } from "../paging.js";
import { defineTool, READS, type Reply, type ToolContext } from "../tool.js";

const input = z.object({
  path: pathArgument.optional().describe("Only this file or folder"),
  by: z.string().optional().describe("Only this agent or principal"),
  changeId: z.string().optional().describe("Show this change's diff"),
  deleted: flag.describe("Only deleted files that undo can bring back"),
  limit: z.number().int().min(1).default(20),
  cursor,
});
type HistoryInput = z.output<typeof input>;

const offset = z.number().int().min(0);

export const history = defineTool({
  name: "history",
  title: "History of changes",
  description:
    "Lists who changed which files through Baton, newest first, committed or not. With changeId, shows that change's diff. For commits use git_log.",
  returns:
    "`changes: [{changeId, time, agent, principal, tool, paths, pathCount, undone, undoes?}]`; with `changeId` also `diff`, and else `space: {changes, bytes}`",
  needs: "reader",
  hints: READS,
  input,
  run: (args, context) => (args.changeId ? showOne(args.changeId, args, context) : list(args, context)),
});

async function list({ cursor: page, limit, ...query }: HistoryInput, { changes, call }: ToolContext): Promise<Reply> {
  const { principal } = call.caller;
  const most = lowered("limit", limit, LIMITS.historyEntries);
  const pager = new Pager(query, page, offset);
  const before = pager.start;
  const found = await changes.history(principal, { ...query, before, limit: most.value });
  // The totals would tell a narrowed credential about the rest of the workspace.
  const space = principal.paths === undefined && before === undefined ? changes.space() : undefined;
  const lines = found.changes.length === 0 ? ["No changes match."] : found.changes.map(describe);
  if (space) lines.push(`The history holds ${count(space.changes, "change")} in ${formatBytes(space.bytes)}.`);
  const data = { changes: found.changes.map(present), space };
  const notes = found.next === undefined ? most.notes : [...most.notes, "Older changes follow."];
  return pager.reply({ data, text: lines.join("\n"), notes }, found.next);
}

async function showOne(
  changeId: string,
  { path, cursor: page }: HistoryInput,
  { changes, call }: ToolContext,
): Promise<Reply> {
  const pager = new Pager({ changeId, path }, page, z.tuple([offset, offset]).readonly());
  const change = await changes.detail(call.caller.principal, changeId, { path, from: pager.start });
  const { diff, next } = change;
  const text = `${describe(change)}\n\n${diff.trimEnd()}`;
  return pager.reply(
    { data: { changes: [present(change)], diff }, text, notes: next && ["The rest of the diff follows."] },
    next,
  );
}

function present(entry: HistoryEntry): object {
  const { paths, pathCount, undone, undoes } = entry;
  return { ...changeFields(entry), paths, pathCount, undone, undoes };
}

/** Who made a change, when and how, as results show it. */
export function changeFields(entry: ChangeSummary): object {
  const { changeId, time, agent, principal, tool } = entry;
  return { changeId, time: new Date(time).toISOString(), agent: agent ?? principal, principal, tool };
}

function describe({ changeId, time, agent, principal, tool, paths, pathCount, undoes, undone }: HistoryEntry): string {
  const when = new Date(time).toISOString().replace(/\.\d+/, "");
  const who = agent === undefined ? principal : `${agent} (${principal})`;
  const rest = pathCount > paths.length ? ` and ${pathCount - paths.length} more` : "";
  return `${changeId}  ${when}  ${who}  ${tool}${undoes ? ` of ${undoes}` : ""}  ${paths.map(showName).join(", ")}${rest}${undone ? "  (undone)" : ""}`;
}
