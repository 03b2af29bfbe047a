import { type RequestHandler, Router } from "express";
import * as z from "zod";
import type { Principal } from "../../base/caller.js";
import { BatonError, describeError, type ErrorCode, invalid } from "../../base/errors.js";
import type { Project } from "../../project/project.js";
import { ClientWindow } from "../../project/own-tools/window.js";
import type { Pipeline } from "../../tools/calls/pipeline.js";
import { HOOKS } from "../../tools/own-tools.js";
import { principalOf } from "./guards/authenticate.js";
import { jsonBodyReader } from "./guards/body.js";
import { isLocal } from "./guards/host-and-origin.js";
import { Refusal } from "./refusal.js";

export interface HookReply {
  /** For a call of one of Baton's tools: the label that it is to carry. */
  readonly agent?: string | undefined;
  /** Why the edit or the command must not go ahead. */
  readonly refusal?: string;
  /** For the model. */
  readonly notes?: readonly string[] | undefined;
}

/** The errors that are a guard's verdict. Any other is a failure of the hook, which must not hold up the client. */
const VERDICTS: readonly ErrorCode[] = ["CLAIMED", "FORBIDDEN", "PROTECTED_PATH", "CONFLICT", "ALREADY_EXISTS"];

const HOOK_EVENT = z.looseObject({
  event: z.enum(["call", "edit", "shell", "done", "idle"]),
  session: z.string().min(1).max(200),
  agent: z.string().optional(),
  project: z.string().optional(),
});

/** Answers what `baton hook` makes of a client's events. They name paths of this machine, so it serves no other. */
export function hooksRoute(pipeline: Pipeline, authenticate: RequestHandler): Router {
  return Router().post("/hooks", authenticate, jsonBodyReader(), async (request, response) => {
    if (!isLocal(request))
      throw new Refusal(403, "FORBIDDEN: Hooks are served only on loopback, and through no proxy or tunnel.");
    const { data } = HOOK_EVENT.safeParse(request.body);
    if (!data) throw invalid("A hook's request needs an event and a session.", "Send it with `baton hook`.");
    const { router } = pipeline;
    // A client gives its project's root, which outlasts a change of name. Only one in the first project gives none.
    const entries = router.accessOf(principalOf(response)).map(({ entry }) => entry);
    const meant = data.project === undefined ? entries[0] : entries.find(({ root }) => root === data.project);
    const { entry, principal } = router.choose(principalOf(response), meant?.name ?? data.project);
    response.json(await router.projects.use(entry, (project) => answer(pipeline, project, principal, data)));
  });
}

async function answer(
  pipeline: Pipeline,
  project: Project,
  principal: Principal,
  { event, agent, project: _name, ...args }: z.output<typeof HOOK_EVENT>,
): Promise<HookReply> {
  const window = new ClientWindow(project, principal, args.session);
  if (event === "call") {
    const stated = agent?.trim() && !principal.run ? project.agents.labelFor(principal, agent) : undefined;
    return { agent: window.labelled(stated).agent };
  }
  const caller = event === "edit" ? window.labelled() : window.current();
  try {
    const { notes } = await pipeline.invoke(HOOKS[event], args, { caller, inOwnFolder: true });
    // Only the hook after a tool can pass text to the model.
    const listeners = event === "done" ? window.callers() : [];
    const news = (await Promise.all(listeners.map((listener) => project.news.take(listener)))).flat();
    return { notes: news.length === 0 ? notes : [...news, ...(notes ?? [])] };
  } catch (error) {
    const isBefore = event === "edit" || event === "shell";
    if (!isBefore || !(error instanceof BatonError) || !VERDICTS.includes(error.code)) throw error;
    return { refusal: describeError(error) };
  }
}
