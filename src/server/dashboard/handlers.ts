// How a view and an action of the dashboard are declared.

import * as z from "zod";
import { invalid } from "../../base/errors.js";
import type { Project } from "../../project/project.js";
import type { ProjectAccess } from "../../tools/calls/router.js";
import { defineTool, type Hints, type Reply, type Tool, type ToolContext } from "../../tools/tool.js";
import type { Actions } from "./api.js";
import type { Visitor } from "./guard.js";

/** A visitor, with the project that the router resolved for this request. */
export interface Viewer extends Visitor, ProjectAccess {
  readonly project: Project;
}

export type ViewHandler<Answer> = (query: unknown, viewer: Viewer) => Promise<Answer>;

export const whole = z.coerce.number().int().min(0);
export const text = z.string().max(1_000);

export function view<Shape extends z.ZodRawShape, Answer>(
  shape: Shape,
  answer: (query: z.output<z.ZodObject<Shape>>, viewer: Viewer) => Answer | Promise<Answer>,
): ViewHandler<Answer> {
  const schema = z.strictObject(shape);
  return async (query, viewer) => {
    await viewer.project.workingCopy.presence.check();
    const { data, error } = schema.safeParse(query);
    if (error === undefined) return answer(data, viewer);
    throw invalid(z.prettifyError(error), "Correct the query.");
  };
}

/** For actions that touch no file. They count as read-only, so they also work in a read-only workspace. */
export const CONTROLS_ACCESS: Hints = { readOnly: true, destructive: true, idempotent: true, openWorld: false };

/** A tool for the owner that no client is shown. */
export function action<Input extends z.ZodObject>(
  name: keyof Actions,
  hints: Hints,
  input: Input,
  run: (args: z.output<Input>, context: ToolContext) => Promise<Reply>,
): Tool {
  return defineTool({ name, title: name, description: "", returns: "", needs: "owner", hints, input, run });
}
