import type { IncomingMessage, ServerResponse } from "node:http";
import type { RequestHandler } from "express";
import type { Logger } from "pino";
import { pinoHttp } from "pino-http";

/**
 * One line for each request: refusals at `info`, and the rest at `debug`. Fields are picked, not filtered, so that no
 * header, cookie or query string can bring a credential into the log.
 */
export function logRequests(logger: Logger): RequestHandler {
  return pinoHttp({
    logger,
    wrapSerializers: false,
    serializers: {
      req: ({ method, url = "", originalUrl = url }: IncomingMessage & { originalUrl?: string }) => ({
        method,
        route: originalUrl.split(/[/?]/, 2).join("/").slice(0, 100),
      }),
      res: ({ statusCode }: ServerResponse) => ({ statusCode }),
    },
    customLogLevel: (_request, { statusCode }) => (statusCode < 400 || statusCode === 405 ? "debug" : "info"),
  });
}
