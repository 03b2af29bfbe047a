import { type RequestHandler, Router } from "express";
import { lazyImport } from "../../base/lazy.js";
import { LIMITS } from "../../base/limits.js";
import type { Project } from "../../project/project.js";
import type { Connecting } from "../../server/dashboard/api.js";
import type { DashboardParts } from "../../server/dashboard/parts.js";
import { SignIns } from "../../server/dashboard/sign-ins.js";
import type { PublicAddress } from "../../server/http/address.js";
import { authenticate, everyoneIsOwner } from "../../server/http/guards/authenticate.js";
import { isLocal } from "../../server/http/guards/host-and-origin.js";
import { Refusal } from "../../server/http/refusal.js";
import { endpointsOf } from "../connect/endpoints.js";
import { RECIPES } from "../connect/recipes.js";
import { ownCommand } from "../terminal.js";
import { lastAddress } from "./last-address.js";
import type { Server } from "./server.js";

export interface Dashboard {
  readonly routes: readonly RequestHandler[];
  /** Rows for the start-up banner, as label and text. */
  readonly banner: () => readonly (readonly [string, string])[];
}

type Parts = Server &
  Omit<DashboardParts, "signIns" | "command" | "connecting" | "authenticate" | "refusal"> & {
    readonly address: PublicAddress;
  };

/** Only a browser asks for HTML by name. An MCP client still gets the error that names /mcp. */
const leadToDashboard: RequestHandler = (request, response, next) => {
  response.vary("Accept");
  if (request.headers.accept?.includes("text/html")) response.redirect("/dashboard");
  else next();
};

/** For the sign-in page, which anyone can open. A command that names a folder of this machine is told only here. */
const tellCommand: RequestHandler = (request, response) => {
  const command = ownCommand();
  const namesFolder = command !== "node dist/main.js" && /[/\\]/.test(command);
  response.set("Cache-Control", "no-store").json({ command: namesFolder && !isLocal(request) ? null : command });
};

function connecting({ settings, store, address, noAuth }: Parts, project: Project): Connecting {
  const served = { local: address.local, outside: address.outside, tunnel: lastAddress(store)?.tunnel };
  const code = "a pairing code from this page";
  const endpoints = endpointsOf(settings, project.workingCopy.workspace.root, served, code);
  const approve = noAuth ? "If it asks you to sign in, skip that: Baton runs with --no-auth." : endpoints.approve;
  return {
    localUrl: endpoints.localUrl,
    publicUrl: endpoints.publicUrl,
    clients: Object.entries(RECIPES).map(([name, recipe]) => ({
      name,
      title: recipe.title,
      steps: recipe.steps({ ...endpoints, approve }),
    })),
  };
}

export function wireDashboard(parts: Parts): Dashboard {
  const { address, noAuth, project, store } = parts;
  const signIns = new SignIns(parts);

  const load = lazyImport(async (): Promise<RequestHandler> => {
    const { dashboardRoutes } = await import("../../server/dashboard/routes.js");
    return dashboardRoutes({
      ...parts,
      signIns,
      command: ownCommand(),
      connecting: (each) => connecting(parts, each),
      authenticate: noAuth ? everyoneIsOwner : authenticate({ ...parts, challenge: () => ({}) }),
      refusal: (status, message) => new Refusal(status, message),
    });
  });
  const route = Router()
    .get("/", leadToDashboard)
    .get("/dashboard/api/command", tellCommand)
    .use("/dashboard", async (request, response, next) => {
      (await load())(request, response, next);
    });

  /** A link is shown to a person at a terminal, and never written to what may be a log. */
  function linkOrHint(): string {
    const page = `${address.origin}/dashboard`;
    if (noAuth) return page;
    const link = process.stdout.isTTY ? store.ifRoom(() => signIns.createLink(address.origin)) : undefined;
    if (link === undefined) return `${page} (run \`${ownCommand()} dashboard\` for a sign-in link)`;
    return `${link} (works once, for ${LIMITS.dashboardLinkMinutes} minutes)`;
  }
  const paused = ["Paused", "agents cannot write until you resume in the dashboard"] as const;
  return {
    routes: [route],
    banner: () => [["Dashboard", linkOrHint()], ...(project.pause.since === undefined ? [] : [paused])],
  };
}
