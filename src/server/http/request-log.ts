import type { Request, RequestHandler, Response } from "express";
import type { LevelWithSilent, Logger } from "pino";
import { pinoHttp } from "pino-http";
import type { Clock } from "../../base/clock.js";
import { RateLimiter } from "../auth/rate-limiter.js";

declare global {
  namespace Express {
    interface Locals {
      /** Why the request was refused, in words that quote nothing of the request. */
      refusalReason?: string;
      /** Set by code that has logged the request's failure itself, so that the log does not have it twice. */
      isLogged?: boolean;
    }
  }
}

/** Lines at each level above `debug`, for each principal and for all anonymous callers together. */
const LINES_PER_MINUTE = 30;

/** A path's first segment, if it is a word that is too short to be a token. Some clients put their token in the path. */
const ROUTE = /^\/[a-z._-]{0,15}(?=[/?]|$)/i;

/**
 * Logs one line for each request: at `debug` for a success, and at a higher level for a refusal or failure. Fields are
 * picked, not filtered, so that no header, cookie or query string can bring a credential into the log.
 */
export function logRequests(logger: Logger, clock: Clock): RequestHandler {
  // pino-http does no work for a silent line, but builds a `debug` line even when the logger would drop it.
  const quiet = logger.isLevelEnabled("debug") ? "debug" : "silent";
  const lines = new RateLimiter(clock, LINES_PER_MINUTE);
  const floodNotices = new RateLimiter(clock, 1);

  function levelUnlessFlooded(_request: Request, response: Response): LevelWithSilent {
    const level = levelOf(response);
    if (level === "debug") return quiet;
    const principal = response.locals.principal?.name;
    const key = `${level} ${principal ?? ""}`;
    if (lines.take(key) === 0) return level;
    if (floodNotices.take(key) === 0) logger[level]({ principal }, "More such requests are left out for this minute");
    return quiet;
  }

  return pinoHttp<Request, Response>({
    logger,
    // pino-http serialises each request as it arrives. Binding nothing leaves that work to the lines that are written.
    customAttributeKeys: { req: "unbound" },
    serializers: { unbound: () => undefined },
    wrapSerializers: false,
    customLogLevel: levelUnlessFlooded,
    customSuccessObject: (request, response, timing: Timing) => fieldsOf(request, response, timing),
    customErrorObject: (request, response, _error, timing: Timing) => fieldsOf(request, response, timing),
    customSuccessMessage: messageOf,
    customErrorMessage: messageOf,
  });
}

interface Timing {
  readonly responseTime: number;
}

function levelOf({ err, statusCode, locals }: Response): "debug" | "info" | "warn" | "error" {
  if (err !== undefined) return "error";
  // Every MCP client tries GET, and gets 405.
  if (statusCode < 400 || statusCode === 405 || locals.isLogged) return "debug";
  return statusCode < 500 ? "info" : "warn";
}

function fieldsOf({ method, originalUrl }: Request, response: Response, { responseTime }: Timing): object {
  const { err, statusCode, locals } = response;
  const route = ROUTE.exec(originalUrl)?.[0] ?? "other";
  const refusal = statusCode >= 400 && { status: statusCode, route, reason: locals.refusalReason };
  return { req: { method, route }, res: { statusCode }, responseTime, ...refusal, err };
}

function messageOf(_request: Request, response: Response): string {
  if (response.err !== undefined) return "A request failed unexpectedly";
  if (levelOf(response) !== "debug") return "A request was refused";
  return response.writableEnded ? "request completed" : "request aborted";
}
