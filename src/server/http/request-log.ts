import type { IncomingMessage, ServerResponse } from "node:http";
import type { RequestHandler } from "express";
import type { Logger } from "pino";
import { pinoHttp } from "pino-http";

/** Only the first segment, since someone may have put a token in the rest. */
export function routeOf(url: string): string {
  return url.split(/[/?]/, 2).join("/").slice(0, 100);
}

/**
 * One line for each request, at `debug`. Fields are picked, not filtered, so that no header,
 * cookie or query string can bring a credential into the log.
 */
export function logRequests(logger: Logger): RequestHandler {
  return pinoHttp({
    logger,
    wrapSerializers: false,
    serializers: {
      req: ({ method, url = "", originalUrl = url }: IncomingMessage & { originalUrl?: string }) => ({
        method,
        route: routeOf(originalUrl),
      }),
      res: ({ statusCode }: ServerResponse) => ({ statusCode }),
    },
    useLevel: "debug",
  });
}
