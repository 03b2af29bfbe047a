import * as z from "zod";
import { NO_PROJECT } from "../../base/audit-event.js";
import type { Principal } from "../../base/caller.js";
import { HOUR } from "../../base/clock.js";
import { groupBy } from "../../base/collections.js";
import { VERSION } from "../../base/installation.js";
import { ancestorsOf, isWithin } from "../../base/paths.js";
import { labelOf, ownsServer } from "../../base/project-rights.js";
import { Tree } from "../../files/changes/planning/tree.js";
import { filterFor } from "../../files/workspace/filter.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { Board } from "../../project/board.js";
import { needsOf } from "../../project/needs.js";
import type { Project } from "../../project/project.js";
import { summariesOf } from "../../tools/calls/many-projects.js";
import { EDITING_TOOLS } from "../../tools/toolsets.js";
import { accessView } from "./access.js";
import type { ProjectOverview, Views } from "./api.js";
import { LastCalls } from "./board/agents.js";
import { boardViews } from "./board/views.js";
import { connectView } from "./connect.js";
import type { Visitor } from "./guard.js";
import { text, view, type Viewer, type ViewHandler, whole } from "./handlers.js";
import type { DashboardParts } from "./parts.js";

const PAGE_ITEMS = 50;
const CHART_STEPS = 60;
/** In place of a tool's name, it means the tools whose failures the figures count as failed edits. */
const ANY_EDIT = "edits";

/** The calls that a viewer's pages count. Those that reached no project go with the first, for the server's owner. */
function labelsFor({ entry, credential }: Viewer): (string | undefined)[] {
  return entry.isFirst && ownsServer(credential) ? [undefined, NO_PROJECT] : [labelOf(entry)];
}

/** Everything that the dashboard reads of one project. Views bypass the pipeline, or polling would fill the audit that they show. */
export function viewsOf(parts: DashboardParts): {
  readonly [Name in Exclude<keyof Views, "projects">]: ViewHandler<Views[Name]>;
} {
  const { settings, audit, clock, address, pipeline } = parts;
  const lastCalls = new LastCalls(audit);
  // The audit's position moves with the calls in every project.
  const lastCallFor = async (credential: Principal, owned: Viewer["owned"]): Promise<number> =>
    ownsServer(credential)
      ? (await audit.recent({ limit: 1 })).position
      : lastCalls.countIn(
          owned.map(({ entry }) => labelOf(entry)),
          clock.now(),
        );
  return {
    ...boardViews(parts, lastCalls),

    pulse: view({}, async (_query, { signInId, project, entry, credential, owned }) => ({
      workspace: entry.name,
      projects: owned.map((each) => each.entry.name),
      version: VERSION,
      mcpUrl: `${address.origin}/mcp`,
      command: parts.command,
      readOnly: settings.readOnly,
      pausedAt: project.pause.since ?? null,
      signInId: signInId ?? null,
      now: clock.now(),
      lastCall: await lastCallFor(credential, owned),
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
      async (query, viewer) => {
        const tool = query.tool === ANY_EDIT ? EDITING_TOOLS.map(({ name }) => name) : query.tool;
        const { calls, truncated } = await audit.recent({
          ...query,
          tool,
          projects: labelsFor(viewer),
          limit: PAGE_ITEMS,
        });
        const tools = new Set([
          ...pipeline.catalogue.entries.map((entry) => entry.tool.name),
          ...calls.map((call) => call.tool),
        ]);
        return { calls, next: truncated ? calls.at(-1)?.position : undefined, tools: [...tools].toSorted() };
      },
    ),

    access: accessView(parts),

    connect: connectView(parts),

    figures: view(
      {
        hours: whole
          .min(1)
          .max(24 * 365)
          .default(1),
      },
      ({ hours }, viewer) => {
        // Steps begin at round times, so that a bar keeps its calls from one refresh to the next.
        const step = (hours * HOUR) / CHART_STEPS;
        const to = Math.ceil(clock.now() / step) * step;
        return audit.figures({ from: to - hours * HOUR, to, steps: CHART_STEPS, projects: labelsFor(viewer) });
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

function attentionOf(project: Project, board: Board): Pick<ProjectOverview, "needs" | "isPaused"> {
  const byKind = groupBy(needsOf(project, board), ({ kind }) => kind);
  const needs = [...byKind].map(([kind, { length }]) => ({ kind, count: length }));
  return { needs, isPaused: project.pause.since !== undefined };
}

/** Each project that a visitor owns, with what needs them there. It works whichever of them are away. */
export async function overviewOf(
  { pipeline }: DashboardParts,
  { owned }: Visitor,
): Promise<{ projects: ProjectOverview[] }> {
  return { projects: await summariesOf(pipeline.router.projects, owned, attentionOf) };
}
