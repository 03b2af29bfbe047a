import { type RequestHandler, Router } from "express";
import { lazyImport } from "../../base/lazy.js";
import { LIMITS } from "../../base/limits.js";
import type { DashboardParts } from "../../server/dashboard/parts.js";
import { SignIns } from "../../server/dashboard/sign-ins.js";
import { authenticate, everyoneIsOwner } from "../../server/http/guards/authenticate.js";
import { Refusal } from "../../server/http/refusal.js";
import { ownCommand } from "../terminal.js";
import type { Server } from "./server.js";

export interface Dashboard {
  readonly routes: readonly RequestHandler[];
  /** Rows for the start-up banner, as label and text. */
  readonly banner: () => readonly (readonly [string, string])[];
}

export function wireDashboard(
  parts: Server & Omit<DashboardParts, "signIns" | "command" | "authenticate" | "refusal">,
): Dashboard {
  const { address, noAuth, project, store } = parts;
  const signIns = new SignIns(parts);

  const load = lazyImport(async (): Promise<RequestHandler> => {
    const { dashboardRoutes } = await import("../../server/dashboard/routes.js");
    return dashboardRoutes({
      ...parts,
      signIns,
      command: ownCommand(),
      authenticate: noAuth ? everyoneIsOwner : authenticate({ ...parts, challenge: () => ({}) }),
      refusal: (status, message) => new Refusal(status, message),
    });
  });
  const route = Router().use("/dashboard", async (request, response, next) => {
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
