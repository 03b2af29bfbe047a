import { groupBy } from "../../base/collections.js";
import type { Board } from "../../project/board.js";
import { needsOf } from "../../project/needs.js";
import type { Project } from "../../project/project.js";
import { summariesOf } from "../../tools/calls/many-projects.js";
import type { ProjectOverview } from "./api.js";
import type { Visitor } from "./guard.js";
import type { DashboardParts } from "./parts.js";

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
