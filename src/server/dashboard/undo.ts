import * as z from "zod";
import { digestOf } from "../../base/hash.js";
import { count, listSome } from "../../base/wording.js";
import type { UndonePath } from "../../files/changes/journal/journal.js";
import type { ChangeResult } from "../../files/changes/types.js";
import type { NamedCommit } from "../../git/history/holding.js";
import { describeBriefly } from "../../tools/describe-change.js";
import { COMMITS_UNKNOWN, commitsUndone, takeBackWork, undo } from "../../tools/files/undo.js";
import { OVERWRITES, READS, type Reply, type Tool, type ToolContext } from "../../tools/tool.js";
import type { UndoPreview } from "./api.js";
import { action } from "./handlers.js";

const MOST_COMMITS = 20;

const work = z.object({ by: z.string().min(1), since: z.string().optional() });

type Undone = ChangeResult<UndonePath[]>;

function warningsOf(commits: readonly NamedCommit[] | undefined): string[] {
  if (commits === undefined) return [COMMITS_UNKNOWN];
  if (commits.length === 0) return [];
  const names = listSome(commits.map(({ commit, subject }) => `${commit.slice(0, 7)} (${subject.slice(0, 80)})`));
  return [`The work is still in ${count(commits.length, "commit")}: ${names}. The undo is not committed yet.`];
}

async function replyTo(undone: Undone, context: ToolContext): Promise<Reply> {
  const commits = await commitsUndone(undone, context);
  const needsCommit = Boolean(commits?.length);
  return describeBriefly(undone, { fileCount: undone.fileCount, warnings: warningsOf(commits), needsCommit });
}

/** As the owner's `undo` with `force`, it passes claims, and leaves the files in which later work clashes. */
function takeBack(
  request: z.output<typeof work> & { dryRun?: true; expected?: string },
  context: ToolContext,
): Promise<Undone> {
  return takeBackWork({ ...request, force: true }, { ...context, call: { ...context.call, tool: undo.name } });
}

export const undoActions = {
  undo: {
    ...undo,
    async run(args, context) {
      const { changeId, path, ...others } = args as { changeId?: string; path?: string };
      if (!changeId || Object.values(others).some(Boolean)) return undo.run(args, context);
      return replyTo(await context.changes.undo(context.call, { changeId, path }), context);
    },
  },

  preview_undo_by: action("preview_undo_by", READS, work, async (request, context) => {
    const planned = await takeBack({ ...request, dryRun: true }, context);
    const commits = await commitsUndone(planned, context);
    const data: UndoPreview = {
      digest: digestOf(planned.value),
      files: { items: planned.files, total: planned.fileCount },
      commits: { items: commits?.slice(0, MOST_COMMITS) ?? [], total: commits?.length ?? 0 },
    };
    const notes = [...planned.notes, ...(commits === undefined ? [COMMITS_UNKNOWN] : [])];
    return { data, text: `It would change ${count(planned.fileCount, "path")}.`, notes };
  }),

  undo_by: action("undo_by", OVERWRITES, work.extend({ expected: z.string().min(1) }), async (request, context) => {
    const reply = await replyTo(await takeBack(request, context), context);
    // The preview has shown the notes.
    return { ...reply, notes: [] };
  }),
} satisfies Record<string, Tool>;
