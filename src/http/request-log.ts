import type { RequestHandler } from "express";
import type { Logger } from "pino";

/**
 * One line for each request: refusals at `info`, and the rest at `debug`. Fields are picked, not filtered, so that no
 * header, cookie or query string can bring a credential into the log.
 */
export function logRequests(logger: Logger): RequestHandler {
  return (request, response, next) => {
    const started = performance.now();
    response.on("close", () => {
      const { statusCode, writableEnded } = response;
      const level = statusCode < 400 || statusCode === 405 ? "debug" : "info";
      if (!logger.isLevelEnabled(level)) return;
      const req = { method: request.method, route: request.originalUrl.split(/[/?]/, 2).join("/").slice(0, 100) };
      const fields = { req, res: { statusCode }, responseTime: Math.round(performance.now() - started) };
      logger[level](fields, writableEnded ? "request completed" : "request aborted");
    });
    next();
  };
}
