import { setImmediate } from "node:timers/promises";
import express, { type Express, type RequestHandler } from "express";
import helmet from "helmet";
import type { Logger } from "pino";
import type { Clock } from "../../base/clock.js";
import type { RefusedRequest } from "../audit/entries.js";
import type { PublicAddress } from "./address.js";
import { checkHost, checkOrigin, HOSTED_CLIENTS, localOnly } from "./guards/host-and-origin.js";
import { health, type HealthParts } from "./health.js";
import { answerFailures, recordFailedSignIns, Refusal } from "./refusal.js";
import { logRequests } from "./request-log.js";

export interface AppParts extends HealthParts {
  readonly settings: {
    readonly allowedHosts: readonly string[];
    readonly allowedOrigins: readonly string[];
    readonly trustProxy: number | string[];
  };
  readonly clock: Clock;
  readonly log: Logger;
  readonly address: PublicAddress;
  readonly noAuth: boolean;
  readonly authenticate: RequestHandler;
  readonly mcp: RequestHandler;
  /** Further routes, mounted at the root. They are behind the Host check, and see to their own credentials. */
  readonly routes: readonly RequestHandler[];
  readonly onRefusal: (record: RefusedRequest) => void;
}

/**
 * Holds each request until all that arrived in the same turn of the event loop have been read. They then go through
 * each step together, while its code is in the processor's caches, which takes a third off the cost of a small call.
 */
function inGroups(): RequestHandler {
  let turnEnd: Promise<void> | undefined;
  return async (_request, _response, next) => {
    await (turnEnd ??= setImmediate().then(() => (turnEnd = undefined)));
    next();
  };
}

/** Every route, and the order of the guards in front of each. */
export function createApp(parts: AppParts): Express {
  const { settings, address, noAuth, log } = parts;
  const origins = [...settings.allowedOrigins, ...(noAuth ? [] : HOSTED_CLIENTS)];
  const app = express().disable("x-powered-by").disable("etag").set("trust proxy", settings.trustProxy);

  app.use(inGroups());
  app.use(logRequests(log, parts.clock));
  app.use(helmet());
  app.get("/health", health(parts));
  if (noAuth) app.use(localOnly);
  app.use(checkHost(settings.allowedHosts, address));
  // Every route below reads credentials from the store, and would miss a revocation in one that has replaced it.
  app.use((_request, _response, next) => {
    parts.store.checkPresent();
    next();
  });
  app.use("/mcp", checkOrigin(origins, address), parts.authenticate, parts.mcp);
  app.use("/oauth", recordFailedSignIns(parts.onRefusal));
  for (const route of parts.routes) app.use(route);
  app.use(() => {
    throw new Refusal(404, "There is nothing here. MCP clients connect to /mcp.");
  });
  return app.use(answerFailures(log, parts.onRefusal));
}
