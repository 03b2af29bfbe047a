import { basename } from "node:path";
import * as z from "zod";
import { HOUR } from "../../base/clock.js";
import { VERSION } from "../../base/installation.js";
import { ancestorsOf, isWithin } from "../../base/paths.js";
import { Tree } from "../../files/changes/planning/tree.js";
import { filterFor } from "../../files/workspace/filter.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import { EDITING_TOOLS } from "../../tools/toolsets.js";
import type { AccessSummary, Views } from "./api.js";
import { boardViews } from "./board/views.js";
import { connectView } from "./connect.js";
import { text, view, type ViewHandler, whole } from "./handlers.js";
import type { DashboardParts } from "./parts.js";

const PAGE_ITEMS = 50;
const CHART_STEPS = 60;
/** In place of a tool's name, it means the tools whose failures the figures count as failed edits. */
const ANY_EDIT = "edits";

function accessOf({ noAuth, credentials, sessions, signIns, tokens }: DashboardParts): AccessSummary {
  const browsers = signIns.list().flatMap(({ id, tokenId, userAgent, created }) => {
    const holder = tokens.holderOf(tokenId);
    return holder === undefined ? [] : [{ id, principal: holder.name, userAgent, created }];
  });
  return {
    noAuth,
    credentials: credentials.list(),
    sessions: { items: sessions.recent(PAGE_ITEMS), total: sessions.count() },
    browsers,
  };
}

/** Everything that the dashboard reads. Views bypass the pipeline, or polling would fill the audit that they show. */
export function viewsOf(parts: DashboardParts): { readonly [Name in keyof Views]: ViewHandler<Views[Name]> } {
  const { settings, audit, clock, address, pipeline } = parts;
  return {
    ...boardViews(parts),

    pulse: view({}, async (_query, { signInId, project }) => ({
      workspace: basename(project.workingCopy.workspace.root),
      version: VERSION,
      mcpUrl: `${address.origin}/mcp`,
      command: parts.command,
      readOnly: settings.readOnly,
      pausedAt: project.pause.since ?? null,
      signInId: signInId ?? null,
      now: clock.now(),
      lastCall: (await audit.recent({ limit: 1 })).position,
      lastChange: project.workingCopy.changes.position(),
    })),

    changes: view(
      {
        path: text.optional(),
        by: text.optional(),
        pathFilter: text.optional(),
        agentFilter: text.optional(),
        deleted: z.stringbool().optional(),
        before: whole.optional(),
      },
      async (query, { principal, project }) => {
        const { workspace, changes } = project.workingCopy;
        const page = {
          position: changes.position(),
          ...(await changes.history(principal, { ...query, limit: PAGE_ITEMS })),
        };
        if (!query.deleted) return page;
        const within = workspace.normalize(query.path ?? ".");
        const matches = filterFor(query.pathFilter);
        const isSought = (folder: string): boolean => isWithin(within, folder) && matches(folder);
        const deletions = page.changes.map(async (change) => ({
          ...change,
          goneFolders: change.pathCount > 1 ? await goneFolders(workspace, change.paths, isSought) : [],
        }));
        return { ...page, changes: await Promise.all(deletions) };
      },
    ),

    change: view({ id: text, file: whole.default(0), character: whole.default(0) }, (query, { principal, project }) =>
      project.workingCopy.changes.detail(principal, query.id, { from: [query.file, query.character] }),
    ),

    space: view({}, (_query, { project }) => project.workingCopy.changes.space()),

    calls: view(
      {
        agent: text.optional(),
        tool: text.optional(),
        outcome: text.optional(),
        since: whole.optional(),
        before: whole.optional(),
      },
      async (query) => {
        const tool = query.tool === ANY_EDIT ? EDITING_TOOLS.map(({ name }) => name) : query.tool;
        const { calls, truncated } = await audit.recent({ ...query, tool, limit: PAGE_ITEMS });
        const tools = new Set([
          ...pipeline.catalogue.entries.map((entry) => entry.tool.name),
          ...calls.map((call) => call.tool),
        ]);
        return { calls, next: truncated ? calls.at(-1)?.position : undefined, tools: [...tools].toSorted() };
      },
    ),

    access: view({}, () => accessOf(parts)),

    connect: connectView(parts),

    figures: view(
      {
        hours: whole
          .min(1)
          .max(24 * 365)
          .default(1),
      },
      ({ hours }) => {
        // Steps begin at round times, so that a bar keeps its calls from one refresh to the next.
        const step = (hours * HOUR) / CHART_STEPS;
        const to = Math.ceil(clock.now() / step) * step;
        return audit.figures({ from: to - hours * HOUR, to, steps: CHART_STEPS });
      },
    ),
  };
}

/**
 * The outermost folders that held some deleted files and are gone themselves. A folder that is still there is never
 * named, since purging it would take the history of the files that it still holds.
 */
async function goneFolders(
  workspace: Workspace,
  files: readonly string[],
  isSought: (folder: string) => boolean,
): Promise<string[]> {
  const tree = new Tree(workspace.mounts);
  const folders = [...new Set(files.flatMap(ancestorsOf))].filter(isSought);
  const gone: string[] = [];
  for (const folder of folders.toSorted()) {
    if (!gone.some((outer) => isWithin(outer, folder)) && (await tree.find(folder)) === undefined) gone.push(folder);
  }
  return gone;
}
