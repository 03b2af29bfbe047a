import express, { type Response, Router } from "express";
import { BatonError } from "../../base/errors.js";
import { builtFile } from "../../base/installation.js";
import { demandProject } from "../../base/project-rights.js";
import { inPerson } from "../../project/pause.js";
import type { ProjectAccess } from "../../tools/calls/router.js";
import { verifyBody as verify } from "../request-body.js";
import { actionsOf, forPerson } from "./actions.js";
import { DashboardGuard, type Visitor } from "./guard.js";
import type { ViewHandler } from "./handlers.js";
import type { DashboardParts } from "./parts.js";
import { overviewOf, viewsOf } from "./views.js";

/** It replaces helmet's policy, whose upgrade-insecure-requests would break the page over plain HTTP on a LAN. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

const HEADERS = { "Content-Security-Policy": POLICY, "X-Frame-Options": "DENY", "Cache-Control": "no-cache" };

const STATUS_OF: Partial<Record<BatonError["code"], number>> = {
  INVALID_ARGUMENT: 400,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  INTERNAL: 500,
};

/** Answers a known failure as a tool does, since the page needs its code and details. */
async function answer(response: Response, work: () => Promise<unknown>): Promise<void> {
  try {
    response.json(await work());
  } catch (error) {
    if (!(error instanceof BatonError)) throw error;
    const { code, message, suggestion, details } = error;
    // The pipeline has logged the cause of an internal error.
    response.locals.isLogged = code === "INTERNAL";
    response.status(STATUS_OF[code] ?? 409).json({ error: { code, message, suggestion, details } });
  }
}

/** The project that a request's `project` names, or else the first that the visitor owns. */
function accessFor({ owned }: Visitor, name: unknown): ProjectAccess {
  const entries = owned.map(({ entry }) => entry);
  return owned[typeof name === "string" ? entries.indexOf(demandProject(entries, name)) : 0] as ProjectAccess;
}

function api(parts: DashboardParts): Router {
  const guard = new DashboardGuard(parts);
  const router = Router().use(guard.refuseOtherPages, (_request, response, next) => {
    response.set("Cache-Control", "no-store");
    next();
  });
  router.post("/sign-in", express.json({ limit: "8kb", verify }), guard.signIn);

  router.get("/projects", async (request, response) => {
    const visitor = await guard.admit(request, response);
    await answer(response, () => overviewOf(parts, visitor));
  });
  for (const [name, view] of Object.entries<ViewHandler<unknown>>(viewsOf(parts))) {
    router.get(`/${name}`, async (request, response) => {
      const visitor = await guard.admit(request, response);
      const { project: named, ...query } = request.query;
      await answer(response, () => {
        const access = accessFor(visitor, named);
        return parts.pipeline.router.projects.use(access.entry, (project) =>
          view(query, { ...visitor, ...access, project }),
        );
      });
    });
  }
  for (const [name, entry] of actionsOf(parts)) {
    router.post(`/actions/${name}`, express.json({ limit: "1mb", verify }), async (request, response) => {
      const visitor = await guard.admit(request, response);
      await answer(response, async () => {
        const caller = inPerson(accessFor(visitor, request.query.project).principal);
        const { data, notes = [] } = await parts.pipeline.invoke(entry, request.body, { caller });
        return { ...data, notes: forPerson(notes) };
      });
    });
  }
  return router;
}

/** All below /dashboard. The page's files are the same for everyone and hold nothing of the workspace. */
export function dashboardRoutes(parts: DashboardParts): Router {
  const root = builtFile("server/dashboard/page");
  return Router()
    .use((_request, response, next) => {
      response.set(HEADERS);
      next();
    })
    .get("/", (_request, response) => response.sendFile("index.html", { root, cacheControl: false }))
    .use("/assets", express.static(root, { index: false, redirect: false, cacheControl: false }))
    .use("/api", api(parts));
}
